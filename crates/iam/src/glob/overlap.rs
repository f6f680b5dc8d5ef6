//! Whether any filling of the holes could make a pattern match a value.
//!
//! Each side becomes a chain of character classes, and the two chains are walked together. The answer errs only
//! towards "it could".

use super::Token;
use crate::{Hole, HoleKind};

/// Past this many pairs of positions the walk is not tried, and a match counts as possible.
const MOST_PAIRS: usize = 1 << 22;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Char(char),
    /// A bit for each ASCII character. The last bit stands for all other characters too.
    Set(u128),
}

const fn range(first: u8, last: u8) -> u128 {
    (u128::MAX >> (127 - last)) & (u128::MAX << first)
}

const fn only(character: u8) -> u128 {
    1 << character
}

const ALL: Class = Class::Set(u128::MAX);
const DIGIT: Class = Class::Set(range(b'0', b'9'));
const LOWER: Class = Class::Set(range(b'a', b'z'));
const HYPHEN: Class = Class::Char('-');
const LOWER_OR_HYPHEN: Class = Class::Set(range(b'a', b'z') | only(b'-'));
const GENERATED: Class = Class::Set(range(b'0', b'9') | range(b'a', b'z') | range(b'A', b'Z') | only(b'-'));
const NAME: Class = Class::Set(!(only(b':') | only(b'/') | only(b'*') | only(b'?')));

impl Class {
    fn meets(self, other: Self) -> bool {
        match (self, other) {
            (Self::Char(a), Self::Char(b)) => a == b,
            (Self::Set(a), Self::Set(b)) => a & b != 0,
            (Self::Char(c), Self::Set(set)) | (Self::Set(set), Self::Char(c)) => set >> u32::from(c).min(127) & 1 == 1,
        }
    }
}

#[derive(Clone, Copy)]
enum Link<'a> {
    Once(Class),
    Repeat(Class),
    /// The pattern's own `*`.
    Star,
    /// The start of a hole, and the number of links that spell it.
    Open(&'a Hole, usize),
}

fn shape(kind: HoleKind) -> &'static [Link<'static>] {
    use Link::{Once, Repeat};
    match kind {
        HoleKind::Any => &[Repeat(ALL)],
        HoleKind::Account => &[Once(DIGIT); 12],
        HoleKind::Region => &[
            Once(LOWER),
            Once(LOWER),
            Repeat(LOWER),
            Once(HYPHEN),
            Once(LOWER),
            Repeat(LOWER_OR_HYPHEN),
            Once(HYPHEN),
            Once(DIGIT),
            Repeat(DIGIT),
        ],
        HoleKind::Partition => {
            &[Once(Class::Char('a')), Once(Class::Char('w')), Once(Class::Char('s')), Repeat(LOWER_OR_HYPHEN)]
        }
        HoleKind::Generated => &[Once(GENERATED), Repeat(GENERATED)],
        HoleKind::Name => &[Once(NAME), Repeat(NAME)],
    }
}

fn chain(tokens: &[Token]) -> Vec<Link<'_>> {
    let mut links = Vec::with_capacity(tokens.len());
    for token in tokens {
        match token {
            Token::Char(c) => links.push(Link::Once(Class::Char(*c))),
            Token::One => links.push(Link::Once(ALL)),
            Token::Many => links.push(Link::Star),
            Token::Hole(hole) => {
                links.push(Link::Open(hole, shape(hole.kind).len()));
                links.extend(shape(hole.kind));
            }
        }
    }
    links
}

impl Link<'_> {
    /// What the link reads, and how far reading it moves along the chain.
    fn reads(self) -> Option<(Class, usize)> {
        match self {
            Self::Once(class) => Some((class, 1)),
            Self::Repeat(class) => Some((class, 0)),
            Self::Star => Some((ALL, 0)),
            Self::Open(..) => None,
        }
    }
}

/// The hole that a match would depend on, or `None` when there can be no match.
pub(super) fn possible(mut pattern: &[Token], mut value: &[Token]) -> Option<Hole> {
    // Equal endings say nothing, and hide that `<name>` cannot be `x-<name>`.
    while let ([pattern_rest @ .., wanted], [value_rest @ .., actual]) = (pattern, value)
        && wanted == actual
    {
        (pattern, value) = (pattern_rest, value_rest);
    }
    let first_hole = pattern.iter().chain(value).find_map(|token| match token {
        Token::Hole(hole) => Some(hole),
        _ => None,
    })?;
    let (left, right) = (chain(pattern), chain(value));
    let width = right.len() + 1;
    let pairs = (left.len() + 1).saturating_mul(width);
    if pairs > MOST_PAIRS {
        return Some(first_hole.clone());
    }

    let mut seen = vec![false; pairs];
    let mut pending = vec![(0, 0, None)];
    while let Some((i, j, blamed)) = pending.pop() {
        if std::mem::replace(&mut seen[i * width + j], true) {
            continue;
        }
        match (left.get(i).copied(), right.get(j).copied()) {
            (None, None) => return Some(blamed.unwrap_or(first_hole).clone()),
            (Some(Link::Open(a, length)), Some(Link::Open(b, _))) if a == b => {
                pending.push((i + length + 1, j + length + 1, blamed));
            }
            (Some(Link::Open(a, _)), Some(Link::Open(b, _)))
                if a.kind == HoleKind::Generated && b.kind == HoleKind::Generated => {}
            (Some(Link::Open(hole, _)), _) => pending.push((i + 1, j, blamed.or(Some(hole)))),
            (Some(Link::Star), Some(Link::Open(..))) => pending.extend([(i + 1, j, blamed), (i, j + 1, blamed)]),
            (_, Some(Link::Open(hole, _))) => pending.push((i, j + 1, blamed.or(Some(hole)))),
            (wanted, actual) => {
                let (wanted, actual) = (wanted.and_then(Link::reads), actual.and_then(Link::reads));
                if let Some((_, 0)) = wanted {
                    pending.push((i + 1, j, blamed));
                }
                if let Some((_, 0)) = actual {
                    pending.push((i, j + 1, blamed));
                }
                if let (Some((a, left_step)), Some((b, right_step))) = (wanted, actual)
                    && a.meets(b)
                {
                    pending.push((i + left_step, j + right_step, blamed));
                }
            }
        }
    }
    None
}
