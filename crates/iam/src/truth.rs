//! Three-valued logic.

use crate::Hole;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Truth {
    Yes,
    #[default]
    No,
    /// Depends on what fills this hole.
    Unknown(Hole),
}

impl Truth {
    #[must_use]
    #[inline]
    pub fn and(self, other: impl FnOnce() -> Self) -> Self {
        match self {
            Self::No => Self::No,
            Self::Yes => other(),
            unknown => {
                if other().is_no() {
                    Self::No
                } else {
                    unknown
                }
            }
        }
    }

    #[must_use]
    #[inline]
    pub fn or(self, other: impl FnOnce() -> Self) -> Self {
        match self {
            Self::Yes => Self::Yes,
            Self::No => other(),
            unknown => {
                if other().is_yes() {
                    Self::Yes
                } else {
                    unknown
                }
            }
        }
    }

    #[inline]
    pub fn any(truths: impl IntoIterator<Item = Self>) -> Self {
        let mut unknown = None;
        for truth in truths {
            match truth {
                Self::Yes => return Self::Yes,
                Self::No => {}
                Self::Unknown(hole) => unknown = unknown.or(Some(hole)),
            }
        }
        unknown.map_or(Self::No, Self::Unknown)
    }

    #[inline]
    pub fn all(truths: impl IntoIterator<Item = Self>) -> Self {
        !Self::any(truths.into_iter().map(|truth| !truth))
    }

    /// `yes` where this holds and `no` where it does not. When both agree, it need not be known which.
    #[must_use]
    pub fn choose(self, yes: impl FnOnce() -> Self, no: impl FnOnce() -> Self) -> Self {
        match self {
            Self::Yes => yes(),
            Self::No => no(),
            unknown => match (yes(), no()) {
                (yes, no) if yes == no => yes,
                _ => unknown,
            },
        }
    }

    pub fn is_yes(&self) -> bool {
        matches!(self, Self::Yes)
    }

    pub fn is_no(&self) -> bool {
        matches!(self, Self::No)
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl std::ops::Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Yes => Self::No,
            Self::No => Self::Yes,
            unknown => unknown,
        }
    }
}
