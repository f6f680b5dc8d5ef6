//! Writes block YAML.

use eksplain_iam::text::has_holes;
use eksplain_source::parse::{self, Origins};
use eksplain_source::{Origin, Value};
use serde_json::Value as Json;

/// `{"Ref": x}` and `{"Fn::Sub": x}` with a string become short tags.
pub fn write(tree: &Json) -> String {
    lines(tree).join("\n")
}

fn lines(tree: &Json) -> Vec<String> {
    if let Some(line) = one_line(tree) {
        return vec![line];
    }
    let indented = |lines: Vec<String>| lines.into_iter().map(|line| format!("  {line}"));
    let item = |item| {
        let mut lines: Vec<_> = indented(lines(item)).collect();
        lines[0].replace_range(..1, "-");
        lines
    };
    let entry = |(key, value): (&String, _)| match one_line(value) {
        Some(line) => vec![format!("{}: {line}", string(key))],
        None => [format!("{}:", string(key))].into_iter().chain(indented(lines(value))).collect(),
    };
    match tree {
        Json::Array(items) => items.iter().flat_map(item).collect(),
        _ => tree.as_object().into_iter().flatten().flat_map(entry).collect(),
    }
}

fn one_line(tree: &Json) -> Option<String> {
    match tree {
        Json::String(text) => Some(string(text)),
        Json::Array(items) => items.is_empty().then(|| "[]".to_owned()),
        Json::Object(entries) => match entries.iter().next() {
            None => Some("{}".to_owned()),
            Some((key, Json::String(argument))) if entries.len() == 1 && (key == "Ref" || key.starts_with("Fn::")) => {
                Some(format!("!{} {}", key.trim_start_matches("Fn::"), string(argument)))
            }
            Some(_) => None,
        },
        scalar => Some(scalar.to_string()),
    }
}

/// Quoted unless it reads back as the same string. Dates are quoted for the parsers that have such a type.
fn string(text: &str) -> String {
    let read_back = parse::yaml(text, Origins::Fixed(&Origin::default())).map(|parsed| parsed.into_first().value);
    let is_plain = read_back.is_ok_and(|value| value == Value::String(text.into()))
        && !text.starts_with(|c: char| c.is_ascii_digit())
        && !has_holes(text);
    if is_plain { text.to_owned() } else { Json::from(text).to_string() }
}
