//! Strings with holes, policy evaluation and policy comparison.
//!
//! This crate is internal to eksplain and has no stable API.

pub mod text;
mod truth;

pub use text::{Hole, HoleKind, Piece, Text};
pub use truth::Truth;
