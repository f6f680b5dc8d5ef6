//! A token in each form that the AWS CLI and aws-iam-authenticator print.

use eksplain_aws::{ApiVersion, Environment, Token, exec_credential};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::args::{Format, Output};
use super::{Dialect, Request};
use crate::outcome::{Failure, tell};

pub fn render(token: &Token, request: &Request, env: &Environment) -> Result<String, Failure> {
    let args = &request.args;
    if args.format == Format::Token || args.token_only == Some(true) {
        return Ok(format!("{}\n", token.value.expose()));
    }
    let (version, warning) = ApiVersion::requested(env.get("KUBERNETES_EXEC_INFO"));
    let mut credential = exec_credential(token, version);
    if request.dialect == Dialect::Authenticator {
        credential["spec"] = json!({"interactive": false});
        return Ok(format!("{credential}\n"));
    }
    if let Some(warning) = warning {
        tell(&format!("warning: {warning}"));
    }
    let value = args.query.as_deref().map_or(Ok(&credential), |query| select(&credential, query))?;
    format(value, args.output.unwrap_or(Output::Json))
}

/// Writes maps of scalars as the AWS CLI does.
pub fn format(value: &Value, output: Output) -> Result<String, Failure> {
    Ok(match output {
        Output::Json => {
            let mut bytes = Vec::new();
            let mut serializer = Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(b"    "));
            value.serialize(&mut serializer).map_err(Failure::new)?;
            format!("{}\n", String::from_utf8_lossy(&bytes))
        }
        Output::Text => text(value, None),
        Output::Yaml if value.is_object() => yaml(value, ""),
        Output::Yaml => format!("{value}\n"),
    })
}

/// The part of JMESPath that is of use on so small an object: names joined by dots.
fn select<'a>(credential: &'a Value, query: &str) -> Result<&'a Value, Failure> {
    let field = query.trim().split('.').try_fold(credential, |value, name| value.get(name.trim_matches('"')));
    field.ok_or_else(|| {
        Failure::new("--query names no field; give a path such as status.token, or pipe the output to jq")
    })
}

fn text(value: &Value, label: Option<String>) -> String {
    let scalar = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    if !value.is_object() {
        return format!("{}\n", scalar(value));
    }
    let (maps, scalars): (Vec<_>, Vec<_>) = sorted(value).into_iter().partition(|(_, value)| value.is_object());
    let row: Vec<_> = label.into_iter().chain(scalars.iter().map(|(_, value)| scalar(value))).collect();
    let own = (!scalars.is_empty()).then(|| format!("{}\n", row.join("\t")));
    own.into_iter().chain(maps.into_iter().map(|(key, map)| text(map, Some(key.to_uppercase())))).collect()
}

/// JSON's scalars and empty maps are YAML as they stand.
fn yaml(map: &Value, indent: &str) -> String {
    let entry = |(key, value): (&String, &Value)| match value.as_object() {
        Some(inner) if !inner.is_empty() => format!("{indent}{key}:\n{}", yaml(value, &format!("{indent}  "))),
        _ => format!("{indent}{key}: {value}\n"),
    };
    sorted(map).into_iter().map(entry).collect()
}

fn sorted(map: &Value) -> Vec<(&String, &Value)> {
    let mut entries: Vec<_> = map.as_object().into_iter().flatten().collect();
    entries.sort_by_key(|(key, _)| *key);
    entries
}
