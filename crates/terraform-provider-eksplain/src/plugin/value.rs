//! Terraform's values, which travel as MessagePack.

use serde_json::{Map, Value};

use super::messages::DynamicValue;
use crate::diagnostic::Place;

/// Well above the four levels that the schema allows.
const MAX_DEPTH: usize = 64;

/// A block's arguments.
pub struct Arguments {
    /// What is known, without null and empty attributes: the aws provider takes an empty string as not set.
    /// An unknown element of a list is null.
    pub known: Value,
    /// Where the values that are not known until apply stand.
    pub unknown: Vec<Place>,
}

impl Arguments {
    pub fn decode(value: Option<&DynamicValue>) -> Option<Self> {
        let packed = rmpv::decode::read_value_with_max_depth(&mut value?.msgpack.as_slice(), MAX_DEPTH).ok()?;
        let mut unknown = Vec::new();
        let known = unpack(&packed, &Place::default(), &mut unknown)?;
        Some(Self { known, unknown })
    }

    pub fn get(&self, place: &Place) -> Option<&Value> {
        place.find(&self.known)
    }

    /// Whether the argument is not set, and will not turn out to be.
    pub fn lacks(&self, place: &Place) -> bool {
        self.get(place).is_none() && !self.unknown.iter().any(|unknown| place.is_within(unknown))
    }
}

fn unpack(packed: &rmpv::Value, place: &Place, unknown: &mut Vec<Place>) -> Option<Value> {
    Some(match packed {
        rmpv::Value::Nil => Value::Null,
        // Every extension type stands for an unknown value.
        rmpv::Value::Ext(..) => {
            unknown.push(place.clone());
            Value::Null
        }
        rmpv::Value::Boolean(flag) => Value::Bool(*flag),
        rmpv::Value::String(text) => text.as_str()?.into(),
        rmpv::Value::Array(items) => {
            let items = items.iter().enumerate().map(|(index, item)| unpack(item, &place.index(index), unknown));
            Value::Array(items.collect::<Option<_>>()?)
        }
        rmpv::Value::Map(entries) => {
            // A tag's value, unlike an argument, may be empty.
            let keeps_empty = place.last_name() == Some("tags");
            let mut known = Map::new();
            for (name, value) in entries {
                let name = name.as_str()?;
                let value = unpack(value, &place.attribute(name), unknown)?;
                let is_empty = value == "" || value.as_array().is_some_and(Vec::is_empty);
                if !value.is_null() && (keeps_empty || !is_empty) {
                    known.insert(name.to_owned(), value);
                }
            }
            Value::Object(known)
        }
        _ => return None,
    })
}

pub fn encode(value: &Value) -> DynamicValue {
    let mut msgpack = Vec::new();
    // Writing to memory cannot fail.
    let _ = rmpv::encode::write_value(&mut msgpack, &pack(value));
    DynamicValue { msgpack }
}

fn pack(value: &Value) -> rmpv::Value {
    match value {
        Value::Null => rmpv::Value::Nil,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_f64().map_or(rmpv::Value::Nil, Into::into),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(pack).collect(),
        Value::Object(entries) => {
            rmpv::Value::Map(entries.iter().map(|(name, value)| (name.as_str().into(), pack(value))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn empty_arguments_are_not_set_but_empty_tags_are() {
        let block = json!({"profile": "", "region": null, "endpoints": [], "assume_role": [{"tags": {"team": ""}}]});
        let arguments = Arguments::decode(Some(&encode(&block))).unwrap();
        assert_eq!(arguments.known, json!({"assume_role": [{"tags": {"team": ""}}]}));
        assert!(arguments.lacks(&Place::named("profile")));
    }

    #[test]
    fn nothing_inside_an_unknown_block_is_lacking() {
        // {"assume_role": unknown}
        let msgpack = [&[0x81, 0xab][..], b"assume_role", &[0xd4, 0, 0]].concat();
        let arguments = Arguments::decode(Some(&DynamicValue { msgpack })).unwrap();
        assert_eq!(arguments.unknown, [Place::named("assume_role")]);
        assert!(!arguments.lacks(&Place::named("assume_role").index(0).attribute("role_arn")));
        assert!(arguments.lacks(&Place::named("region")));
    }

    #[test]
    fn damaged_values_are_refused() {
        let too_deep = vec![0x91; 100_000];
        let overlong = vec![0xdd, 0xff, 0xff, 0xff, 0xff];
        let not_utf8 = vec![0xa1, 0xff];
        for msgpack in [vec![], too_deep, overlong, not_utf8] {
            assert!(Arguments::decode(Some(&DynamicValue { msgpack })).is_none());
        }
    }
}
