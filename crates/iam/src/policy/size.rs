//! A document's size as IAM counts it: its characters, less white space.

use serde_json::Value;

use crate::HoleKind;
use crate::text::{self, Piece};

/// A range, since a hole's length is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub least: usize,
    /// `None` when a hole could be of any length.
    pub most: Option<usize>,
}

impl Size {
    pub fn of(document: &Value) -> Self {
        let mut size = Self::exactly(0);
        let mut pending = vec![document];
        while let Some(value) = pending.pop() {
            // What stands for an unknown item or entry may turn out to be nothing, comma and all.
            let mut certain = 0_usize;
            match value {
                Value::Array(items) => {
                    for item in items {
                        if item.as_str().and_then(text::sole_hole).is_some() {
                            size.most = None;
                        } else {
                            certain += 1;
                            pending.push(item);
                        }
                    }
                }
                Value::Object(entries) => {
                    for (key, entry) in entries {
                        if text::sole_hole(key).is_some() {
                            size.most = None;
                        } else {
                            certain += 1;
                            size = size + Self::of_json(&Value::from(key.as_str())) + Self::exactly(":".len());
                            pending.push(entry);
                        }
                    }
                }
                scalar => {
                    size = size + Self::of_json(scalar);
                    continue;
                }
            }
            size = size + Self::exactly("[]".len() + certain.saturating_sub(1));
        }
        size
    }

    fn exactly(characters: usize) -> Self {
        Self { least: characters, most: Some(characters) }
    }

    fn of_json(scalar: &Value) -> Self {
        let size = |piece| match piece {
            Piece::Literal(literal) => Self::exactly(literal.chars().filter(|c| !c.is_whitespace()).count()),
            Piece::Hole(hole) => {
                let (least, most) = match hole.kind {
                    HoleKind::Any => (0, None),
                    HoleKind::Account => (12, Some(12)),
                    HoleKind::Region => ("us-east-1".len(), Some("us-isof-south-1".len())),
                    HoleKind::Partition => ("aws".len(), Some("aws-us-gov".len())),
                    HoleKind::Generated => (1, Some(64)),
                    HoleKind::Name => (1, Some(128)),
                };
                Self { least, most }
            }
        };
        text::pieces(&scalar.to_string()).map(size).sum()
    }
}

impl std::ops::Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { least: self.least + other.least, most: self.most.zip(other.most).map(|(a, b)| a + b) }
    }
}

impl std::iter::Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::exactly(0), |total, size| total + size)
    }
}
