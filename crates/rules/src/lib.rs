//! The rules and the log explainer.
//!
//! This crate is internal to eksplain and has no stable API.
