//! Read-only collection of a snapshot.
//!
//! [`Capture::cluster`] reads what EKS and Kubernetes hold. The caller works out which roles, keys, images and queues
//! those lead to, and [`Capture::follow`] reads them.
//!
//! This crate is internal to eksplain and has no stable API.

mod aws;
mod calls;
mod capture;
mod format;
mod kubernetes;
mod pace;

pub use calls::{iam_policy, rbac_role};
pub use capture::{Capture, ImageLead, Leads, Sieve, Target};
pub use format::Snapshot;
pub use kubernetes::KubeconfigChoice;
pub use pace::Pace;
