//! The comparison as JSON: one entry for each action of each change.

use eksplain_iam::Text;
use eksplain_iam::diff::{Change, Example, Reason};
use eksplain_rules::breakage::Broken;
use serde::Serialize;
use serde_json::{Map, Value};

use super::Difference;

#[derive(Serialize)]
struct Output<'a> {
    schema: u32,
    complete: bool,
    gains: Vec<Entry<'a>>,
    losses: Vec<Entry<'a>>,
    undecided: Vec<String>,
    assumptions: &'a [String],
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    principal: Option<String>,
    action: &'a str,
    resource: String,
    context: Map<String, Value>,
    /// What stops the request on the side that lacks it.
    reason: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    breaks: Option<Breaks<'a>>,
}

#[derive(Serialize)]
struct Breaks<'a> {
    severity: &'static str,
    consequence: &'a str,
    trigger: Option<&'a str>,
}

pub fn render(difference: &Difference) -> serde_json::Result<String> {
    let comparison = &difference.comparison;
    let output = Output {
        schema: 1,
        complete: comparison.is_complete(),
        gains: examples(&comparison.gains).map(|(gain, example)| Entry::of(gain, example, None)).collect(),
        losses: examples(&comparison.losses)
            .map(|(loss, example)| Entry::of(loss, example, difference.broken(loss, &example.action)))
            .collect(),
        undecided: difference.open_questions(),
        assumptions: &difference.assumptions,
    };
    Ok(serde_json::to_string_pretty(&output)? + "\n")
}

fn examples(changes: &[Change]) -> impl Iterator<Item = (&Change, &Example)> {
    changes.iter().flat_map(|change| change.examples.iter().map(move |example| (change, example)))
}

impl<'a> Entry<'a> {
    fn of(change: &Change, example: &'a Example, broken: Option<&'a Broken>) -> Self {
        let value = |values: &[Text]| match values {
            [one] => Value::from(one.to_string()),
            several => several.iter().map(Text::to_string).collect(),
        };
        Self {
            principal: example.principal.as_ref().map(Text::to_string),
            action: &example.action,
            resource: example.resource.to_string(),
            context: example.context.iter().map(|(key, values)| (key.to_string(), value(values))).collect(),
            reason: match change.reason {
                Reason::Action => "action",
                Reason::Principal => "principal",
                Reason::Resource(_) | Reason::Region(_) | Reason::Account(_) => "resource",
                Reason::Conditions(_) => "condition",
                Reason::Deny(_) => "deny",
                Reason::Boundary => "boundary",
            },
            breaks: broken.map(|call| Breaks {
                severity: eksplain_report::severity_name(call.severity),
                consequence: &call.consequence,
                trigger: call.trigger.as_deref(),
            }),
        }
    }
}
