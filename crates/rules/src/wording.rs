//! Small pieces of English that findings share.

use std::fmt::Display;

use eksplain_iam::Truth;
use eksplain_source::Verdict;

/// `a`, `a and b`, `a, b and c`.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// `1 call`, `2 calls`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A statement or a policy, to paste.
pub fn pretty(json: &serde_json::Value) -> String {
    format!("{json:#}")
}

pub fn verdict(truth: &Truth) -> Verdict {
    match truth {
        Truth::Yes => Verdict::Holds,
        Truth::No => Verdict::Broken,
        Truth::Unknown(_) => Verdict::Undecided,
    }
}
