//! The Terraform evaluator, plans and state.
//!
//! This crate is internal to eksplain and has no stable API.

pub mod language;
