//! The condition keys of a request, and what is known of each.

use crate::{Hole, Text, Truth, glob, text};

/// What is known of one condition key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    Absent,
    /// Present, with these values. A value may hold holes.
    Values(Vec<Text>),
    /// Absent, or present with these values.
    Maybe(Vec<Text>, Hole),
    /// Present, with these values and perhaps others.
    AtLeast(Vec<Text>, Hole),
    /// Absent, or present with any values.
    Unknown(Hole),
}

/// Key names ignore case and may hold holes. A key that is not set is absent, unless it is a global key that every
/// real request carries, such as `aws:PrincipalArn`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Context {
    entries: Vec<Entry>,
    /// Patterns for the keys of which nothing is known.
    unknown: Vec<(String, Hole)>,
    exhaustive: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Entry {
    key: Text,
    folded: String,
    fact: Fact,
}

impl Context {
    /// A context to which no global key is added: what is not set is absent.
    pub fn exhaustive() -> Self {
        Self { exhaustive: true, ..Self::default() }
    }

    pub fn set(&mut self, key: &str, value: impl Into<Text>) -> &mut Self {
        self.set_fact(key, Fact::Values(vec![value.into()]))
    }

    pub fn set_all(&mut self, key: &str, values: impl IntoIterator<Item = impl Into<Text>>) -> &mut Self {
        self.set_fact(key, Fact::Values(values.into_iter().map(Into::into).collect()))
    }

    /// Replaces what was known of the key.
    pub fn set_fact(&mut self, key: &str, fact: Fact) -> &mut Self {
        let folded = key.to_lowercase();
        match self.entries.iter_mut().find(|entry| entry.folded == folded) {
            Some(entry) => entry.fact = fact,
            None => self.entries.push(Entry { key: key.into(), folded, fact }),
        }
        self
    }

    /// Says that nothing is known of the keys that start with `prefix`, but for those that are set.
    pub fn set_unknown_prefix(&mut self, prefix: &str, hole: Hole) -> &mut Self {
        self.unknown.push((format!("{}*", glob::escape(&prefix.to_lowercase())), hole));
        self
    }

    /// What was set for exactly this key.
    pub fn get(&self, key: &str) -> Option<&Fact> {
        self.get_folded(&key.to_lowercase())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Text, &Fact)> {
        self.entries.iter().map(|entry| (&entry.key, &entry.fact))
    }

    pub(crate) fn is_exhaustive(&self) -> bool {
        self.exhaustive
    }

    pub(crate) fn get_folded(&self, folded: &str) -> Option<&Fact> {
        self.entries.iter().find(|entry| entry.folded == folded).map(|entry| &entry.fact)
    }

    /// The entries that are this key under some filling of the holes, each with the hole that decides it.
    pub(crate) fn lookalikes<'a>(&'a self, folded: &'a str) -> impl Iterator<Item = (Hole, &'a Fact)> {
        self.entries.iter().filter_map(move |entry| match text::equal(folded, &entry.folded) {
            Truth::Unknown(hole) => Some((hole, &entry.fact)),
            _ => None,
        })
    }

    pub(crate) fn unknown_under_prefix(&self, folded: &str) -> Option<&Hole> {
        self.unknown.iter().find(|(pattern, _)| !glob::matches(pattern, folded).is_no()).map(|(_, hole)| hole)
    }
}
