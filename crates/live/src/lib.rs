//! Read-only collection of a snapshot.
//!
//! This crate is internal to eksplain and has no stable API.
