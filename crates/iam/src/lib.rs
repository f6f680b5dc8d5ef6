//! Strings with holes, policy evaluation and policy comparison.
//!
//! This crate is internal to eksplain and has no stable API.
