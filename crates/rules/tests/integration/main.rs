//! The rules and the log explainer, as a library.
#![allow(clippy::unwrap_used, reason = "helpers of tests may panic as tests do")]

mod why;
