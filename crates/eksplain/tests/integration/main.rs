//! Runs the real binary, as users do.
