//! A set of paths into a JSON value, which keeps those and drops all else.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

#[derive(Default)]
pub struct Shape {
    keep: Keep,
    /// `*` stands for every entry. The items of a list are looked through, with or without one.
    children: BTreeMap<String, Shape>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    #[default]
    OnlyChildren,
    /// That something is set here, but not what.
    Presence,
    Whole,
}

impl Shape {
    pub fn add<'a>(&mut self, path: impl IntoIterator<Item = &'a str>, keep: Keep) {
        // The CSI drivers take their parameters in any case.
        let end =
            path.into_iter().fold(self, |shape, step| shape.children.entry(step.to_ascii_lowercase()).or_default());
        end.keep = end.keep.max(keep);
    }

    pub fn add_dotted(&mut self, paths: &[&str]) {
        paths.iter().for_each(|path| self.add(path.split('.'), Keep::Whole));
    }

    /// Absent when nothing is left.
    pub fn prune(&self, value: &Value) -> Option<Value> {
        let every = self.children.get("*");
        let kept = match value {
            Value::Null => return None,
            _ if self.keep == Keep::Whole => return Some(value.clone()),
            Value::Array(items) => {
                let kept: Vec<_> = items.iter().filter_map(|item| every.unwrap_or(self).prune(item)).collect();
                (!kept.is_empty()).then(|| kept.into())
            }
            Value::Object(entries) => {
                let entry = |(key, value): (&String, &Value)| {
                    Some((key.clone(), self.children.get(&key.to_ascii_lowercase()).or(every)?.prune(value)?))
                };
                let kept: Map<_, _> = entries.iter().filter_map(entry).collect();
                (!kept.is_empty()).then(|| kept.into())
            }
            _ => None,
        };
        kept.or_else(|| (self.keep == Keep::Presence).then(|| Map::new().into()))
    }
}
