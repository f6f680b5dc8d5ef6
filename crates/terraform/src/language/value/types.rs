//! Type constraints, and conversion to them.

use super::{Bound, Data, Entries, Invalid, ListKind, MapKind, Outcome, Rest, Str, Value, holes};
use crate::language::syntax::{Expr, Kind};

#[derive(Debug)]
pub enum Type {
    Any,
    String,
    Number,
    Bool,
    List(ListKind, Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(Vec<Field>),
}

#[derive(Debug)]
pub struct Field {
    name: Str,
    of: Type,
    /// Present for an optional attribute, and null when it has no default.
    default: Option<Value>,
}

impl Type {
    /// What is not understood constrains nothing. `constant` evaluates the defaults of optional attributes.
    pub fn read(expression: &Expr, constant: &dyn Fn(&Expr) -> Value) -> Self {
        let (name, argument) = match &expression.kind {
            Kind::Variable(name) | Kind::String(name) => (&**name, None),
            Kind::Call(call) => (&*call.name, call.arguments.first()),
            _ => return Self::Any,
        };
        let element = || Box::new(argument.map_or(Self::Any, |argument| Self::read(argument, constant)));
        match (name, argument) {
            ("string", _) => Self::String,
            ("number", _) => Self::Number,
            ("bool", _) => Self::Bool,
            ("list", _) => Self::List(ListKind::List, element()),
            ("set", _) => Self::List(ListKind::Set, element()),
            ("map", _) => Self::Map(element()),
            ("optional", _) => *element(),
            ("tuple", Some(types)) => Self::Tuple(types.items().iter().map(|of| Self::read(of, constant)).collect()),
            ("object", Some(fields)) => {
                let fields = fields.entries().iter().filter_map(|(name, of)| {
                    let default = match &of.kind {
                        Kind::Call(call) if &*call.name == "optional" => {
                            Some(call.arguments.get(1).map_or(Value::NULL, constant))
                        }
                        _ => None,
                    };
                    Some(Field { name: name.literal()?.clone(), of: Self::read(of, constant), default })
                });
                Self::Object(fields.collect())
            }
            _ => Self::Any,
        }
    }

    /// Whether `--var` and `TF_VAR_` give the value as an expression, and not as its plain text.
    pub fn is_structured(&self) -> bool {
        !matches!(self, Self::String | Self::Number | Self::Bool)
    }

    /// An unknown value of this type that is not null, with as much shape as the type gives it.
    pub fn unknown(&self, hole: Str) -> Value {
        match self {
            Self::Any | Self::Number | Self::Bool => Data::Unknown(hole, Bound::NotNull).into(),
            Self::String => hole.into(),
            Self::List(kind, _) => Value::list(*kind, vec![Value::spread(hole, None)]),
            Self::Map(_) => Value::map(MapKind::Map, Entries::new(), Some(Rest::open(hole))),
            Self::Tuple(types) => {
                let items = types.iter().enumerate().map(|(at, of)| of.unknown(holes::part(&hole, &format!("[{at}]"))));
                Value::list(ListKind::Tuple, items.collect())
            }
            Self::Object(fields) => Value::object(fields.iter().map(|field| {
                let hole = holes::entry(&hole, &field.name);
                let may_be_null = field.default.as_ref().is_some_and(Value::is_null);
                (field.name.clone(), if may_be_null { Value::unknown(hole) } else { field.of.unknown(hole) })
            })),
        }
    }

    /// Lazy objects must have been resolved, unless the type is `Any`.
    pub fn convert(&self, value: &Value) -> Outcome {
        let converted = match (self, &value.data) {
            (Self::Any, _) | (_, Data::Null | Data::Unknown(_, Bound::None)) => return Ok(value.clone()),
            (Self::Number, Data::Unknown(..)) => return Ok(value.clone()),
            (_, Data::Unknown(hole, _)) => self.unknown(hole.clone()),
            (Self::String, _) => value.text()?.into(),
            (Self::Number, _) => value.number()?.map_or_else(|| holes::result("tonumber", &[value]), Value::from),
            (Self::Bool, _) => value.flag()?.map_or_else(|| holes::result("tobool", &[value]), Value::from),
            // An unknown value that was encoded and decoded is a string of one hole.
            (_, Data::String(hole)) if holes::is_wholly_open(hole) => self.unknown(hole.clone()),
            (Self::List(kind, element), Data::List(_)) => retyped(&element.convert_items(value)?, *kind),
            (Self::Map(element), Data::Map(_)) => retyped(&element.convert_items(value)?, ListKind::List),
            (Self::Tuple(_), Data::List(list)) if list.open_from.is_some() => value.clone(),
            (Self::Tuple(types), Data::List(list)) if types.len() == list.items.len() => {
                let items = types.iter().zip(&list.items).map(|(of, item)| of.convert(item));
                Value::list(ListKind::Tuple, items.collect::<Result<_, _>>()?)
            }
            (Self::Object(fields), Data::Map(map)) => {
                let entries = fields.iter().map(|field| {
                    let open = || Some(Value::unknown(holes::entry(&map.rest.as_ref()?.hole, &field.name)));
                    let given = map.entries.get(&field.name).cloned().or_else(open);
                    let chosen = match (given, &field.default) {
                        (Some(given), Some(default)) => or_default(given, default),
                        (Some(given), None) => given,
                        (None, Some(default)) => default.clone(),
                        (None, None) => return Err(Invalid::new(format!("attribute `{}` is required", field.name))),
                    };
                    Ok((field.name.clone(), field.of.convert(&chosen)?))
                });
                Value::map(MapKind::Object, entries.collect::<Result<_, _>>()?, None)
            }
            (Self::List(..), _) => return Err(value.is_not("a list")),
            (Self::Tuple(types), _) => return Err(value.is_not(&format!("a tuple of {} items", types.len()))),
            (Self::Map(_) | Self::Object(_), _) => return Err(value.is_not("an object")),
        };
        Ok(converted.in_place_of(value))
    }

    /// Converts a collection's items to this type. Under `any` they must still share one type.
    fn convert_items(&self, collection: &Value) -> Outcome {
        if !matches!(self, Self::Any) {
            return collection.map_items(|item| self.convert(item));
        }
        let items: Vec<&Value> = match &collection.data {
            Data::List(list) => list.items.iter().collect(),
            Data::Map(map) => map.entries.values().collect(),
            _ => vec![],
        };
        let any = |test: fn(&Data) -> bool| items.iter().any(|item| test(&item.data));
        let has_string = any(|data| matches!(data, Data::String(_)));
        let has_other_scalar = any(|data| matches!(data, Data::Number(_) | Data::Bool(_)));
        if (has_string || has_other_scalar) && items.iter().any(|item| item.is_collection()) {
            return Err(Invalid::new("all items must have the same type"));
        }
        if has_string && has_other_scalar { Self::String.convert_items(collection) } else { Ok(collection.clone()) }
    }
}

/// `default` in place of null.
pub fn or_default(given: Value, default: &Value) -> Value {
    match given.data {
        Data::Null => default.clone(),
        Data::Unknown(_, Bound::None) if !default.is_null() => {
            holes::result("a default", &[&given, default]).at(given.span)
        }
        _ => given,
    }
}

/// A tuple as a list or set, or an object as a map.
fn retyped(collection: &Value, kind: ListKind) -> Value {
    match &collection.data {
        Data::List(list) if list.kind == kind => collection.clone(),
        Data::List(list) if kind == ListKind::Set => Value::list(kind, list.items.clone()),
        Data::List(list) => Value::loose_list(kind, list.items.clone(), list.is_loose),
        Data::Map(map) if map.kind != MapKind::Map => Value::map(MapKind::Map, map.entries.clone(), map.rest.clone()),
        _ => collection.clone(),
    }
}
