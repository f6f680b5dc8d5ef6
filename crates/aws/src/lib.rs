//! Credentials, signing, the EKS token and its cache.
//!
//! This crate is internal to eksplain and has no stable API.
