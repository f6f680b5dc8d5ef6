//! Functions on lists and sets, and conversions.

use std::collections::HashSet;

use eksplain_iam::text::has_holes;
use unicode_segmentation::UnicodeSegmentation;

use super::{Answer, Call, Function, Gives, MANY, Stop, as_list, decided, fits, invalid, strings};
use crate::language::eval::{is_sensitive, join};
use crate::language::limits::ITEM_BYTES;
use crate::language::value::types::Type;
use crate::language::value::{
    Bound, Data, List, ListKind, Str, Value, distinct, equal, holes, identical, is_surely_ascending, search, set_order,
};

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "length" => (1, 1, Gives::Something, length),
        "concat" => (1, MANY, Gives::List, concat),
        "coalesce" => (1, MANY, Gives::Something, coalesce),
        "coalescelist" => (1, MANY, Gives::List, coalescelist),
        "compact" => (1, 1, Gives::List, compact),
        "contains" => (2, 2, Gives::Something, contains),
        "distinct" => (1, 1, Gives::List, without_repeats),
        "element" => (2, 2, Gives::Anything, element),
        "flatten" => (1, 1, Gives::List, flatten),
        "index" => (2, 2, Gives::Something, index),
        "one" => (1, 1, Gives::Anything, one),
        "reverse" => (1, 1, Gives::List, reverse),
        "slice" => (3, 3, Gives::List, slice),
        "sort" => (1, 1, Gives::List, sort),
        "chunklist" => (2, 2, Gives::List, chunklist),
        "matchkeys" => (3, 3, Gives::List, matchkeys),
        "alltrue" => (1, 1, Gives::Something, |call| any_is(call, false).map(|found| (!found).into())),
        "anytrue" => (1, 1, Gives::Something, |call| any_is(call, true).map(Value::from)),
        "setunion" => (1, MANY, Gives::Set, |call| to_set(all_items(call)?)),
        "setintersection" => (1, MANY, Gives::Set, |call| filter_set(call, true)),
        "setsubtract" => (2, 2, Gives::Set, |call| filter_set(call, false)),
        "setproduct" => (2, MANY, Gives::List, setproduct),
        "tolist" => (1, 1, Gives::List, |call| convert(call, list_of(ListKind::List))),
        "toset" => (1, 1, Gives::Set, |call| convert(call, list_of(ListKind::Set))),
        "tomap" => (1, 1, Gives::Something, |call| convert(call, Type::Map(Type::Any.into()))),
        "tostring" => (1, 1, Gives::Text, |call| convert(call, Type::String)),
        "tonumber" => (1, 1, Gives::Something, |call| convert(call, Type::Number)),
        "tobool" => (1, 1, Gives::Something, |call| convert(call, Type::Bool)),
        "sensitive" => (1, 1, Gives::Anything, sensitive),
        "nonsensitive" => (1, 1, Gives::Anything, |call| Ok(call.evaluator.reveal(&call.arguments[0]))),
        "issensitive" => (1, 1, Gives::Something, |call| {
            if is_sensitive(&call.arguments[0]) { Ok(true.into()) } else { call.known(0).map(|_| false.into()) }
        }),
        "ephemeralasnull" => (1, 1, Gives::Anything, |call| call.known(0).cloned()),
        _ => return None,
    })
}

fn list_of(kind: ListKind) -> Type {
    Type::List(kind, Type::Any.into())
}

fn convert(call: &Call, to: Type) -> Answer {
    let value = call.evaluator.open(&call.arguments[0]);
    let converted = match &value.data {
        Data::Unknown(hole, _) if matches!(to, Type::List(..)) => to.unknown(hole.clone()).at(value.span),
        _ => to.convert(&value)?,
    };
    if let (Data::String(text), Data::Unknown(..)) = (&value.data, &converted.data) {
        call.evaluator.doubt(text);
    }
    Ok(converted)
}

fn sensitive(call: &Call) -> Answer {
    let address = format!("the expression at {}", call.evaluator.sources.line_of(call.span));
    Ok(call.evaluator.conceal(&call.arguments[0], &address, call.place()))
}

fn length(call: &Call) -> Answer {
    let value = call.evaluator.open(&call.arguments[0]);
    let least = match &value.data {
        Data::String(text) if has_holes(text) => search::least_length(text),
        Data::String(text) => return Ok(text.graphemes(true).count().into()),
        Data::List(list) => {
            let certain: Vec<&Value> = list.items.iter().filter(|item| !item.is_spread()).collect();
            match list.is_loose && !surely_differ(&certain) {
                true => 1,
                false if list.open_from.is_none() => return Ok(certain.len().into()),
                false => certain.len(),
            }
        }
        Data::Map(map) if map.rest.is_none() => return Ok(map.entries.len().into()),
        Data::Map(map) => map.entries.len(),
        Data::Unknown(..) => 0,
        _ => return Err(value.is_not("a string or a collection").into()),
    };
    Ok(Data::Unknown(call.hole(), Bound::Between(u32::try_from(least).unwrap_or(0), u32::MAX)).into())
}

/// Each pair is compared, so a long list is given up on.
fn surely_differ(items: &[&Value]) -> bool {
    const MOST_ITEMS: usize = 100;
    let differs = |(at, item): (usize, &&Value)| items[..at].iter().all(|other| equal(item, other) == Some(false));
    items.iter().all(|item| item.is_known()) || (items.len() <= MOST_ITEMS && items.iter().enumerate().all(differs))
}

fn without_repeats(call: &Call) -> Answer {
    let items = distinct(as_list(&convert(call, list_of(ListKind::List))?)?.items.clone());
    let is_loose = !surely_differ(&items.iter().filter(|item| !item.is_spread()).collect::<Vec<_>>());
    Ok(Value::loose_list(ListKind::List, items, is_loose))
}

fn all_items(call: &Call) -> Answer<Vec<Value>> {
    fits(call.arguments.iter().map(|argument| argument.measure().bytes).sum())?;
    let mut items = Vec::new();
    for at in 0..call.arguments.len() {
        items.extend(call.list(at)?.items.iter().cloned());
    }
    Ok(items)
}

fn concat(call: &Call) -> Answer {
    let lists = (0..call.arguments.len()).map(|at| call.sequence(at)).collect::<Answer<Vec<_>>>()?;
    let kind = if lists.iter().all(|list| list.kind == ListKind::List) { ListKind::List } else { ListKind::Tuple };
    Ok(Value::list(kind, all_items(call)?))
}

/// The first argument that `is_filled` holds for. With one candidate left it must be that, or Terraform would fail.
fn first_filled(call: &Call, is_filled: impl Fn(&Value) -> Option<bool>) -> Answer {
    let mut candidates = call.arguments.iter().filter(|argument| is_filled(argument) != Some(false));
    let Some(first) = candidates.next() else { return invalid("every argument is null or empty") };
    if is_filled(first).is_none() {
        if candidates.next().is_some() {
            return Err(Stop::Unknown);
        }
        call.evaluator.doubt(&call.hole());
    }
    Ok(first.clone())
}

fn is_filled_text(value: &Value) -> Option<bool> {
    match &value.data {
        Data::Null => Some(false),
        Data::String(text) => search::equal(text, "").map(|is_empty| !is_empty),
        Data::Unknown(_, Bound::Between(..)) => Some(true),
        Data::Unknown(..) | Data::Spread(_) => None,
        _ => Some(true),
    }
}

fn coalesce(call: &Call) -> Answer {
    let chosen = first_filled(call, is_filled_text)?;
    let has_string = call.arguments.iter().any(|argument| matches!(argument.data, Data::String(_)));
    Ok(if has_string && !chosen.is_collection() { Value::from(chosen.text()?).in_place_of(&chosen) } else { chosen })
}

fn coalescelist(call: &Call) -> Answer {
    for (at, _) in call.arguments.iter().enumerate().filter(|(_, argument)| !argument.is_null()) {
        call.sequence(at)?;
    }
    first_filled(call, |value| match &value.data {
        Data::List(list) if list.items.iter().any(|item| !item.is_spread()) => Some(true),
        Data::List(list) if !list.items.is_empty() => None,
        Data::Unknown(..) => None,
        _ => Some(false),
    })
}

fn compact(call: &Call) -> Answer {
    let mut kept = Vec::new();
    for item in &call.list(0)?.items {
        let text = || item.text().map(|text| Value::from(text).in_place_of(item));
        match is_filled_text(item) {
            Some(false) => {}
            Some(true) => kept.push(text()?),
            None if item.is_spread() => kept.push(item.clone()),
            // Either this very string or nothing, so the hole keeps its name.
            None => kept.push(Value::spread(single_hole(item)?, Some(text()?)).at(item.span)),
        }
    }
    Ok(strings(kept))
}

fn single_hole(item: &Value) -> Answer<Str> {
    let text = item.text()?;
    Ok(if holes::is_wholly_open(&text) { text } else { holes::derived("compact", &[item]) })
}

fn contains(call: &Call) -> Answer {
    let wanted = &call.arguments[1];
    if wanted.is_null() {
        invalid("the value is null")
    } else {
        decided(holds(&*call.list(0)?, wanted)).map(Value::from)
    }
}

/// Whether a list holds a value.
fn holds(list: &List, wanted: &Value) -> Option<bool> {
    let mut answer = Some(false);
    for item in &list.items {
        let is_it = match &item.data {
            Data::Spread(spread) => {
                spread.sample.as_ref().and_then(|sample| equal(sample, wanted)).filter(|is_it| !is_it)
            }
            _ => equal(item, wanted),
        };
        match is_it {
            Some(true) => return Some(true),
            Some(false) => {}
            None => answer = None,
        }
    }
    answer
}

fn element(call: &Call) -> Answer {
    let (list, at) = (call.sequence(0)?, call.integer(1)?);
    if !list.is_placed() {
        let is_placed = usize::try_from(at).is_ok_and(|at| at == 0 || at < list.placed().len());
        return Ok(call.evaluator.index(&call.arguments[0], decided(is_placed.then_some(&call.arguments[1]))?)?);
    }
    let Some(at) = at.checked_rem_euclid(list.items.len() as i64) else { return invalid("the list is empty") };
    Ok(list.items[at as usize].clone())
}

fn flatten(call: &Call) -> Answer {
    fn gather(item: &Value, into: &mut Vec<Value>) {
        match &item.data {
            Data::List(list) => list.items.iter().for_each(|item| gather(item, into)),
            Data::Unknown(hole, Bound::None | Bound::NotNull) => {
                into.push(Value::spread(hole.clone(), None).at(item.span))
            }
            Data::Spread(spread)
                if spread.sample.as_ref().is_some_and(|sample| matches!(sample.data, Data::List(_))) =>
            {
                let mut inner = Vec::new();
                spread.sample.iter().for_each(|sample| gather(sample, &mut inner));
                into.extend(inner.into_iter().map(|part| {
                    let hole = holes::derived("flatten", &[item, &part]);
                    let sample = if let Data::Spread(spread) = &part.data { spread.sample.clone() } else { Some(part) };
                    Value::spread(hole, sample)
                }));
            }
            Data::Spread(spread)
                if spread.sample.as_ref().is_some_and(|sample| matches!(sample.data, Data::Unknown(..))) =>
            {
                into.push(Value::spread(holes::derived("flatten", &[item]), None));
            }
            _ => into.push(item.clone()),
        }
    }
    let mut items = Vec::new();
    call.list(0)?.items.iter().for_each(|item| gather(item, &mut items));
    Ok(Value::list(ListKind::Tuple, items))
}

fn index(call: &Call) -> Answer {
    let list = call.sequence(0)?;
    for (at, item) in list.placed().iter().enumerate() {
        if decided(equal(item, &call.arguments[1]))? {
            return Ok(at.into());
        }
    }
    if list.is_placed() { invalid("the list does not hold the value") } else { Err(Stop::Unknown) }
}

fn one(call: &Call) -> Answer {
    let list = call.list(0)?;
    match &list.items[..] {
        [] => Ok(Value::NULL),
        [item @ Value { data: Data::Spread(spread), .. }] => {
            Ok(join(item, decided(spread.sample.as_ref())?, &Value::NULL))
        }
        [only] => Ok(only.clone()),
        _ if !list.is_placed() => Err(Stop::Unknown),
        _ => invalid("the list has more than one item"),
    }
}

fn reverse(call: &Call) -> Answer {
    let list = call.closed_list(0)?;
    let kind = if list.kind == ListKind::Tuple { ListKind::Tuple } else { ListKind::List };
    Ok(Value::loose_list(kind, list.items.iter().rev().cloned().collect(), list.is_loose))
}

fn slice(call: &Call) -> Answer {
    let (list, start, end) = (call.sequence(0)?, call.size(1)?, call.size(2)?);
    match list.placed().get(start..end) {
        Some(items) => Ok(Value::list(list.kind, items.to_vec())),
        None if !list.is_placed() => Err(Stop::Unknown),
        None => invalid("the range is not within the list"),
    }
}

fn sort(call: &Call) -> Answer {
    let list = call.closed_list(0)?;
    let items = list.items.iter().map(|item| Ok(Value::from(item.text()?).in_place_of(item)));
    let mut items = items.collect::<Answer<Vec<_>>>()?;
    items.sort_by(set_order);
    let is_loose = !is_surely_ascending(&distinct(items.clone()));
    Ok(Value::loose_list(ListKind::List, items, is_loose))
}

fn chunklist(call: &Call) -> Answer {
    let (list, size) = (call.closed_list(0)?, call.size(1)?);
    Ok(strings(list.items.chunks(if size == 0 { usize::MAX } else { size }).map(|chunk| strings(chunk.to_vec()))))
}

fn matchkeys(call: &Call) -> Answer {
    let (values, keys, wanted) = (call.closed_list(0)?, call.closed_list(1)?, call.list(2)?);
    if values.items.len() != keys.items.len() {
        return invalid("there must be as many keys as values");
    }
    let plain = prepare_search(call, &keys.items, &wanted)?;
    let mut kept = Vec::new();
    for (value, key) in values.items.iter().zip(&keys.items) {
        kept.extend(decided(looked_up(&plain, key).or_else(|| holds(&wanted, key)))?.then(|| value.clone()));
    }
    Ok(strings(kept))
}

/// Pays for seeking each of these items in a list. Where both hold only known strings, it gives a set to look them up in.
fn prepare_search<'v>(call: &Call, items: &[Value], list: &'v List) -> Answer<Option<HashSet<&'v str>>> {
    let is_plain = items.iter().all(|item| known_string(item).is_some());
    let plain = list.items.iter().map(known_string).collect::<Option<HashSet<_>>>().filter(|_| is_plain);
    let steps = if plain.is_some() { items.len() + list.items.len() } else { items.len() * list.items.len() / 4 };
    decided(call.evaluator.spend(steps).then_some(plain))
}

fn looked_up(plain: &Option<HashSet<&str>>, item: &Value) -> Option<bool> {
    Some(plain.as_ref()?.contains(known_string(item)?))
}

fn known_string(value: &Value) -> Option<&str> {
    match &value.data {
        Data::String(text) if !has_holes(text) => Some(text),
        _ => None,
    }
}

/// Null counts as false.
fn any_is(call: &Call, wanted: bool) -> Answer<bool> {
    let mut answer = Some(false);
    for item in &call.list(0)?.items {
        let flag = match &item.data {
            Data::Null => Some(false),
            Data::Spread(_) => None,
            _ => item.flag()?,
        };
        match flag {
            Some(flag) if flag == wanted => return Ok(true),
            Some(_) => {}
            None => answer = None,
        }
    }
    decided(answer)
}

fn to_set(items: Vec<Value>) -> Answer {
    Ok(list_of(ListKind::Set).convert(&Value::list(ListKind::Tuple, items))?)
}

/// The items of the first set that are, or are not, in each of the others.
fn filter_set(call: &Call, keeps_shared: bool) -> Answer {
    let mut items = call.closed_list(0)?.items.clone();
    for at in 1..call.arguments.len() {
        let other = call.list(at)?;
        let plain = prepare_search(call, &items, &other)?;
        let mut kept = Vec::new();
        for item in items {
            let is_shared = match looked_up(&plain, &item) {
                Some(is_shared) => is_shared,
                None => other.items.iter().any(|other| identical(other, &item)) || decided(holds(&other, &item))?,
            };
            kept.extend((is_shared == keeps_shared).then_some(item));
        }
        items = kept;
    }
    to_set(items)
}

fn setproduct(call: &Call) -> Answer {
    let lists = (0..call.arguments.len()).map(|at| call.closed_list(at)).collect::<Answer<Vec<_>>>()?;
    let count = lists.iter().fold(1usize, |count, list| count.saturating_mul(list.items.len()));
    fits(count.saturating_mul(lists.len() * ITEM_BYTES))?;
    let rows = (0..count).map(|mut number| {
        let mut row = Vec::with_capacity(lists.len());
        for list in lists.iter().rev() {
            row.push(list.items[number % list.items.len()].clone());
            number /= list.items.len();
        }
        row.reverse();
        Value::list(ListKind::Tuple, row)
    });
    let kind = if lists.iter().any(|list| list.kind == ListKind::Set) { ListKind::Set } else { ListKind::List };
    Ok(Value::list(kind, rows.collect()))
}
