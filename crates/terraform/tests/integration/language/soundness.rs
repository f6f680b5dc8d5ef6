//! Filling a hole never changes what was known: every pair of operations, under several fillings.

use eksplain_iam::text::{Piece, has_holes, pieces};
use eksplain_source::{Node, Value};
use eksplain_terraform::VariableInput;

use super::{Cloud, Stack, brief};

const DECLARATIONS: &str = r#"
variable "text" { type = string }
variable "flag" { type = bool }
variable "list" { type = list(string) }
variable "map" { type = map(string) }
data "cloud" "c" {}
"#;

const TEXTS: [&str; 4] = [
    "var.text",
    r#""a/${var.text}/b""#,
    r#""https://a.${data.cloud.c.region}.com/${data.cloud.c.generated}""#,
    r#""a:${data.cloud.c.partition}:${data.cloud.c.account}:b/${data.cloud.c.label}""#,
];

/// Each makes a string of the string `X`.
const CHANGES: [&str; 13] = [
    "X",
    r#"replace(X, "https://", "")"#,
    r#"replace(X, "-", "/")"#,
    r#"replace(X, "/^(.*b/)/", "")"#,
    r#"trimprefix(X, "a")"#,
    r#"trimsuffix(X, "b")"#,
    r#"trim(X, "ab/")"#,
    "upper(X)",
    "basename(X)",
    "substr(X, 2, -1)",
    r#"try(split("/", X)[1], "b")"#,
    r#"(var.flag ? X : "b")"#,
    r#"try(coalesce(X, "a"), "")"#,
];

const QUESTIONS: [&str; 24] = [
    "X",
    r#"X == """#,
    r#"X == "a/b/b""#,
    r#"startswith(X, "a/b")"#,
    r#"endswith(X, "-b")"#,
    r#"strcontains(X, "gov")"#,
    r#"strcontains(X, "b/a")"#,
    r#"can(regex("[.:](cn|aws)-", X))"#,
    "length(X) > 3",
    r#"split(":", X)"#,
    r#"length(split("/", X)) > 2"#,
    r#"compact([X, "a"])"#,
    r#"length(distinct([X, "b"]))"#,
    r#"length(toset([X, "b"])) > 1"#,
    r#"tolist(toset([X, "b"]))[0]"#,
    r#"sort([X, "b"])[0]"#,
    r#"contains(concat(var.list, ["b"]), X)"#,
    r#"lookup({ b = "one" }, X, "none")"#,
    r#"lookup({ (X) = "one" }, "b", "none")"#,
    r#"lookup(merge({ b = X }, var.map), "b", "none")"#,
    r#"values(merge(var.map, { b = X }))[0]"#,
    r#"[for item in concat([X], var.list) : item if item != "b"]"#,
    r#"try((var.flag ? [X] : [])[0], "none")"#,
    r#"length({ for item in [X] : item => 1 if var.flag })"#,
];

/// The variables text, flag, list and map, and what the provider computes.
const FILLINGS: [([&str; 4], [&str; 5]); 4] = [
    (["", "true", "[]", "{}"], ["us-east-1", "111122223333", "aws", "ABC", "b"]),
    (["b", "false", r#"["b"]"#, r#"{ b = "x" }"#], ["us-gov-west-1", "000000000000", "aws-us-gov", "a-b", "gov"]),
    (
        ["https://a:b/a-b", "true", r#"["", "a"]"#, r#"{ a = "x" }"#],
        ["cn-north-1", "111122223333", "aws-cn", "b", "a-b"],
    ),
    (["z", "true", r#"["z"]"#, "{}"], ["eu-west-1", "111122223333", "aws", "a", "a"]),
];

#[test]
fn filling_holes_never_changes_what_was_known() {
    let texts = TEXTS.iter().flat_map(|text| CHANGES.map(|change| change.replace('X', text)));
    let cases: Vec<String> = texts.flat_map(|text| QUESTIONS.map(|question| question.replace('X', &text))).collect();
    let mut stack = Stack::of(&format!("{DECLARATIONS}output \"x\" {{ value = [{}] }}", cases.join(",\n")));
    let partial = stack.with(|evaluator, _| evaluator.output("x"));
    let decided = partial.items().iter().filter(|item| !has_holes(&item.to_json().to_string())).count();
    assert!(decided > cases.len() / 8, "only {decided} of {} are decided", cases.len());
    let mut wrong = Vec::new();
    for (variables, computed) in FILLINGS {
        let flags = ["text", "flag", "list", "map"].into_iter().zip(variables);
        stack.options.variables =
            flags.map(|(name, value)| VariableInput::Flag { name: name.into(), value: value.into() }).collect();
        stack.cloud = Cloud(Some(computed));
        let filled = stack.with(|evaluator, _| evaluator.output("x"));
        assert_eq!(filled.items().len(), cases.len(), "{}", brief(&filled));
        let answers = cases.iter().zip(partial.items()).zip(filled.items());
        let flipped = answers.filter(|((_, partial), filled)| !allows(partial, filled));
        wrong.extend(
            flipped.map(|((case, partial), filled)| format!("{case}: {} became {}", brief(partial), brief(filled))),
        );
    }
    assert!(wrong.is_empty(), "{} flipped:\n{}", wrong.len(), wrong[..wrong.len().min(40)].join("\n"));
}

fn allows(partial: &Node, filled: &Node) -> bool {
    match (&partial.value, &filled.value) {
        (Value::Unknown(_), _) => true,
        (Value::String(partial), Value::String(filled)) => text_allows(&pieces(partial).collect::<Vec<_>>(), filled),
        (Value::List(partial), Value::List(filled)) => items_allow(partial, filled),
        (partial, filled) => partial == filled,
    }
}

fn text_allows(partial: &[Piece], filled: &str) -> bool {
    match partial.split_first() {
        None => filled.is_empty(),
        Some((Piece::Literal(literal), rest)) => {
            filled.strip_prefix(literal).is_some_and(|filled| text_allows(rest, filled))
        }
        Some((Piece::Hole(_), rest)) => (0..=filled.len()).any(|at| text_allows(rest, &filled[at..])),
    }
}

fn items_allow(partial: &[Node], filled: &[Node]) -> bool {
    match partial.split_first() {
        None => filled.is_empty(),
        Some((first, rest)) if first.is_unknown() => (0..=filled.len()).any(|at| items_allow(rest, &filled[at..])),
        Some((first, rest)) => {
            filled.split_first().is_some_and(|(item, filled)| allows(first, item) && items_allow(rest, filled))
        }
    }
}
