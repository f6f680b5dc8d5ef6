//! One module for each command.

#[cfg(feature = "signing")]
mod credentials;
#[cfg(feature = "signing")]
pub mod exec;
#[cfg(feature = "signing")]
pub mod token;
#[cfg(feature = "signing")]
pub mod whoami;
pub mod simulate;
pub mod can;
pub mod check;
pub mod completions;
pub mod man;
pub mod rules;
pub mod policy;
pub mod why;
