//! Condition operators: their names, and how each compares two values.

use std::cmp::Ordering;
use std::net::IpAddr;

use base64::Engine;
use ipnet::IpNet;
use jiff::{Timestamp, civil, tz::Offset};

use crate::{Arn, Truth, glob, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operator {
    pub set: Option<SetOperator>,
    pub test: Test,
    pub negated: bool,
    pub if_exists: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SetOperator {
    ForAllValues,
    ForAnyValue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    StringEquals,
    StringEqualsIgnoreCase,
    StringLike,
    /// Holds when the request's value compares to the policy's in one of the two ways.
    Numeric(Ordering, Ordering),
    Date(Ordering, Ordering),
    Bool,
    Binary,
    IpAddress,
    /// `ArnEquals` is another name for it.
    ArnLike,
    Null,
}

/// Each name, its test, and whether it negates that test.
const NAMES: [(&str, Test, bool); 27] = {
    use Ordering::{Equal, Greater, Less};
    [
        ("StringEquals", Test::StringEquals, false),
        ("StringNotEquals", Test::StringEquals, true),
        ("StringEqualsIgnoreCase", Test::StringEqualsIgnoreCase, false),
        ("StringNotEqualsIgnoreCase", Test::StringEqualsIgnoreCase, true),
        ("StringLike", Test::StringLike, false),
        ("StringNotLike", Test::StringLike, true),
        ("NumericEquals", Test::Numeric(Equal, Equal), false),
        ("NumericNotEquals", Test::Numeric(Equal, Equal), true),
        ("NumericLessThan", Test::Numeric(Less, Less), false),
        ("NumericLessThanEquals", Test::Numeric(Less, Equal), false),
        ("NumericGreaterThan", Test::Numeric(Greater, Greater), false),
        ("NumericGreaterThanEquals", Test::Numeric(Greater, Equal), false),
        ("DateEquals", Test::Date(Equal, Equal), false),
        ("DateNotEquals", Test::Date(Equal, Equal), true),
        ("DateLessThan", Test::Date(Less, Less), false),
        ("DateLessThanEquals", Test::Date(Less, Equal), false),
        ("DateGreaterThan", Test::Date(Greater, Greater), false),
        ("DateGreaterThanEquals", Test::Date(Greater, Equal), false),
        ("Bool", Test::Bool, false),
        ("BinaryEquals", Test::Binary, false),
        ("IpAddress", Test::IpAddress, false),
        ("NotIpAddress", Test::IpAddress, true),
        ("ArnLike", Test::ArnLike, false),
        ("ArnNotLike", Test::ArnLike, true),
        ("ArnEquals", Test::ArnLike, false),
        ("ArnNotEquals", Test::ArnLike, true),
        ("Null", Test::Null, false),
    ]
};

impl Operator {
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let (set, name) = match name.split_once(':') {
            Some(("forallvalues", rest)) => (Some(SetOperator::ForAllValues), rest),
            Some(("foranyvalue", rest)) => (Some(SetOperator::ForAnyValue), rest),
            _ => (None, name.as_str()),
        };
        let (name, if_exists) = name.strip_suffix("ifexists").map_or((name, false), |name| (name, true));
        let &(_, test, negated) = NAMES.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name))?;
        (test != Test::Null || !if_exists).then_some(Self { set, test, negated, if_exists })
    }

    pub(super) fn nearest_name(name: &str) -> Option<&'static str> {
        let bare = name.rsplit(':').next()?.trim_end_matches("IfExists");
        let distances = NAMES.iter().map(|(known, ..)| (strsim::levenshtein(known, bare), *known));
        distances.min().filter(|(distance, _)| *distance <= 3).map(|(_, known)| known)
    }
}

impl Test {
    pub(crate) fn has_wildcards(self) -> bool {
        matches!(self, Self::StringLike | Self::ArnLike)
    }

    pub(crate) fn is_textual(self) -> bool {
        matches!(self, Self::StringEquals | Self::StringEqualsIgnoreCase | Self::StringLike | Self::ArnLike)
    }

    /// A value that is not of the test's type matches nothing.
    pub(crate) fn compare(self, wanted: &str, actual: &str) -> Truth {
        if !self.is_textual()
            && let Some(hole) = text::holes(wanted).chain(text::holes(actual)).next()
        {
            return Truth::Unknown(hole);
        }
        let either = |order: Option<Ordering>, a, b| order.is_some_and(|order| order == a || order == b).into();
        match self {
            Self::StringEquals => text::equal(wanted, actual),
            Self::StringEqualsIgnoreCase => text::equal(&wanted.to_lowercase(), &actual.to_lowercase()),
            Self::StringLike => glob::matches(wanted, actual),
            Self::ArnLike => Arn::like(wanted, actual),
            Self::Numeric(a, b) => either(compare_numbers(actual, wanted), a, b),
            Self::Date(a, b) => either(instant(actual).zip(instant(wanted)).map(|(x, y)| x.cmp(&y)), a, b),
            Self::Bool | Self::Null => (boolean(wanted).is_some() && boolean(wanted) == boolean(actual)).into(),
            Self::Binary => (wanted == actual || bytes(wanted).is_some_and(|b| Some(b) == bytes(actual))).into(),
            Self::IpAddress => network(wanted).zip(network(actual)).is_some_and(|(net, ip)| net.contains(&ip)).into(),
        }
    }
}

fn compare_numbers(left: &str, right: &str) -> Option<Ordering> {
    match (left.parse::<i128>(), right.parse::<i128>()) {
        (Ok(left), Ok(right)) => Some(left.cmp(&right)),
        _ => number(left)?.partial_cmp(&number(right)?),
    }
}

pub(crate) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Epoch seconds, or an ISO 8601 month, date or time. Without a zone it is UTC.
pub(crate) fn instant(text: &str) -> Option<Timestamp> {
    if let Ok(seconds) = text.parse() {
        return Timestamp::from_second(seconds).ok();
    }
    text.parse().ok().or_else(|| {
        let civil: civil::DateTime = text.parse().or_else(|_| format!("{text}-01").parse()).ok()?;
        Offset::UTC.to_timestamp(civil).ok()
    })
}

fn boolean(text: &str) -> Option<bool> {
    text.to_ascii_lowercase().parse().ok()
}

fn bytes(text: &str) -> Option<Vec<u8>> {
    base64::engine::general_purpose::STANDARD.decode(text).ok()
}

pub(crate) fn network(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}
