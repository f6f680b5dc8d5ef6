//! The output formats.
//!
//! This crate is internal to eksplain and has no stable API.
