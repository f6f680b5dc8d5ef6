//! Readers for Pulumi, CloudFormation, Kubernetes files and snapshots.
//!
//! This crate is internal to eksplain and has no stable API.
