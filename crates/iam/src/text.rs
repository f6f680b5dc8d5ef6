//! Strings made of literal pieces and named holes.
//!
//! A hole is spelt inside an ordinary string with private-use characters, which no format gives a meaning to. So it
//! survives templates, map keys, JSON and YAML untouched, and two references to one hole are equal strings.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::Truth;

/// A hole is its kind's opening character, one character for each byte of its name, and `CLOSE`.
const FIRST_BYTE: u32 = 0xF_0000;
const FIRST_OPEN: u32 = 0xF_0100;
const CLOSE: char = '\u{F01FF}';
/// In UTF-8 every one of those characters starts with this byte.
const LEAD: u8 = 0xF3;

/// What may fill a hole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum HoleKind {
    /// Any text at all, wildcards and nothing included.
    Any,
    /// Twelve digits.
    Account,
    /// A region's name.
    Region,
    /// A partition's name.
    Partition,
    /// An id that AWS or a provider makes up: letters, digits and hyphens. Two of them are never equal.
    Generated,
    /// Part of the name of a cluster, role or queue: not empty, and without a colon, slash or wildcard.
    Name,
}

const KINDS: [HoleKind; 6] =
    [HoleKind::Any, HoleKind::Account, HoleKind::Region, HoleKind::Partition, HoleKind::Generated, HoleKind::Name];

/// A missing fact. Its name is its identity, and completes "needs ...": "the value of var.region".
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Hole {
    pub kind: HoleKind,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Literal(&'a str),
    Hole(Hole),
}

/// Dereferences to the spelling, for building and splitting strings. `Display` is for people, and writes `<name>`.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Text(Arc<str>);

impl Hole {
    pub fn new(kind: HoleKind, name: impl Into<String>) -> Self {
        Self { kind, name: name.into() }
    }

    pub fn text(&self) -> Text {
        let codes = [FIRST_OPEN + self.kind as u32]
            .into_iter()
            .chain(self.name.bytes().map(|byte| FIRST_BYTE + u32::from(byte)));
        codes.filter_map(char::from_u32).chain([CLOSE]).collect::<String>().into()
    }

    /// Reads a hole at the start of `spelling`, and gives what follows it.
    fn read(spelling: &str) -> Option<(Self, &str)> {
        let mut chars = spelling.chars();
        let kind = *KINDS.get(u32::from(chars.next()?).checked_sub(FIRST_OPEN)? as usize)?;
        let mut name = Vec::new();
        loop {
            match chars.next()? {
                CLOSE => return Some((Self::new(kind, String::from_utf8_lossy(&name)), chars.as_str())),
                c => name.push(u8::try_from(u32::from(c).checked_sub(FIRST_BYTE)?).ok()?),
            }
        }
    }
}

pub fn has_holes(spelling: &str) -> bool {
    spelling.as_bytes().contains(&LEAD) && holes(spelling).next().is_some()
}

pub fn holes(spelling: &str) -> impl Iterator<Item = Hole> {
    pieces(spelling).filter_map(|piece| if let Piece::Hole(hole) = piece { Some(hole) } else { None })
}

pub fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        if let Some((hole, after)) = Hole::read(rest) {
            rest = after;
            return Some(Piece::Hole(hole));
        }
        let starts_hole = |&(at, byte): &(usize, u8)| byte == LEAD && Hole::read(&rest[at..]).is_some();
        let end = rest.bytes().enumerate().find(starts_hole).map_or(rest.len(), |(at, _)| at);
        let literal;
        (literal, rest) = rest.split_at(end);
        Some(Piece::Literal(literal))
    })
}

/// The hole, when the string is nothing but one hole of kind `Any`: a stand-in for a value of any type, or for none.
pub fn sole_hole(spelling: &str) -> Option<Hole> {
    Hole::read(spelling).filter(|(hole, rest)| hole.kind == HoleKind::Any && rest.is_empty()).map(|(hole, _)| hole)
}

/// The first hole that may hide separators or wildcards.
pub fn open_hole(spelling: &str) -> Option<Hole> {
    if spelling.is_ascii() { None } else { holes(spelling).find(|hole| hole.kind == HoleKind::Any) }
}

/// The text for people, with each hole as `<name>`.
pub fn shown(spelling: &str) -> String {
    fill(spelling, |hole| Some(format!("<{}>", hole.name)))
}

/// Replaces each hole for which `value` has one.
pub fn fill(spelling: &str, mut value: impl FnMut(&Hole) -> Option<String>) -> String {
    let mut filled = String::with_capacity(spelling.len());
    for piece in pieces(spelling) {
        match piece {
            Piece::Literal(literal) => filled.push_str(literal),
            Piece::Hole(hole) => filled.push_str(&value(&hole).unwrap_or_else(|| hole.text().as_str().to_owned())),
        }
    }
    filled
}

/// Whether two strings are equal, whatever fills their holes.
pub fn equal(left: &str, right: &str) -> Truth {
    if left == right {
        return Truth::Yes;
    }
    // A search for a role asks this of its generated name and of every other name and ARN.
    let excludes = |id, other: &str| (other.starts_with("arn:") || is_generated(other)) && is_generated(id);
    if (left.is_ascii() && right.is_ascii()) || excludes(left, right) || excludes(right, left) {
        return Truth::No;
    }
    crate::glob::equal_with_holes(left, right)
}

/// Whether the string is nothing but one generated id.
fn is_generated(spelling: &str) -> bool {
    let mut codes = spelling.strip_suffix(CLOSE).unwrap_or_default().chars().map(u32::from);
    codes.next() == Some(FIRST_OPEN + HoleKind::Generated as u32)
        && codes.all(|code| (FIRST_BYTE..FIRST_OPEN).contains(&code))
}

impl Text {
    pub fn hole(kind: HoleKind, name: impl Into<String>) -> Self {
        Hole::new(kind, name).text()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The text, when it holds no hole.
    pub fn known(&self) -> Option<&str> {
        (!has_holes(self)).then_some(self)
    }

    pub fn first_hole(&self) -> Option<Hole> {
        holes(self).next()
    }

    pub fn equals(&self, other: &str) -> Truth {
        equal(self, other)
    }

    /// Joins spellings. `format!` would not do, since `Display` is for people.
    pub fn concat(parts: &[&str]) -> Self {
        parts.concat().into()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Text {
    fn from(spelling: &str) -> Self {
        Self(spelling.into())
    }
}

impl From<String> for Text {
    fn from(spelling: String) -> Self {
        Self(spelling.into())
    }
}

impl From<Arc<str>> for Text {
    fn from(spelling: Arc<str>) -> Self {
        Self(spelling)
    }
}

impl From<Text> for Arc<str> {
    fn from(text: Text) -> Self {
        text.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&shown(self))
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}", shown(self))
    }
}
