//! Files, spans, diagnostics and the spanned JSON and YAML tree.
//!
//! This crate is internal to eksplain and has no stable API.
