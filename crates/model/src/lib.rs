//! The model of a stack and the catalogue of controllers.
//!
//! This crate is internal to eksplain and has no stable API.
