//! Reasoning that several rules share. Each rule words its own part of the result.
