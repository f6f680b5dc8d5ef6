//! How the provider's arguments reach the exec plugin: as JSON in one environment variable.
//!
//! The data source stores this in plans and state, so it carries a version.

use std::path::PathBuf;

use eksplain_aws::Environment;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::block::Block;

pub const VARIABLE: &str = "EKSPLAIN_PROVIDER_ARGUMENTS";
const VERSION: u64 = 1;
/// Linux starts no program with a variable above 128 KiB.
const MAX_BYTES: usize = 100 * 1024;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Handover {
    Ready {
        arguments: Value,
        /// Shared files that the plan saw. Were one gone, the search for credentials could end at another identity.
        required_files: Vec<PathBuf>,
    },
    /// This argument is not known until apply.
    Waiting { argument: String },
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    #[serde(flatten)]
    content: T,
}

/// None of these quotes the variable, which may hold secrets.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{VARIABLE} is not set, and no other identity is used in its place; set `env` to that of eksplain_exec")]
    Missing,
    #[error("{VARIABLE} is damaged; pass the `env` of eksplain_exec on unchanged")]
    Damaged,
    #[error("{VARIABLE} is in version {0}, and this provider reads version {VERSION}; plan again")]
    OtherVersion(u64),
    #[error("the provider's {0} is not known until apply; apply what it depends on first, with -target")]
    Waiting(String),
    #[error("the shared file {} was there at plan time and is not now; restore it or plan again", .0.display())]
    FileGone(PathBuf),
    #[error("the provider's arguments take more than {MAX_BYTES} bytes; shorten its policies and tags")]
    TooLarge,
}

impl Handover {
    pub fn encode(&self) -> Result<String, Error> {
        let text = serde_json::to_string(&Versioned { version: VERSION, content: self }).map_err(|_| Error::Damaged)?;
        if text.len() > MAX_BYTES { Err(Error::TooLarge) } else { Ok(text) }
    }
}

pub fn receive(env: &Environment) -> Result<Block, Error> {
    let Versioned::<Value> { version, content } =
        serde_json::from_str(env.get(VARIABLE).ok_or(Error::Missing)?).map_err(|_| Error::Damaged)?;
    if version != VERSION {
        return Err(Error::OtherVersion(version));
    }
    match serde_json::from_value(content).map_err(|_| Error::Damaged)? {
        Handover::Waiting { argument } => Err(Error::Waiting(argument)),
        Handover::Ready { arguments, required_files } => {
            match required_files.into_iter().find(|file| !env.expand(file).exists()) {
                Some(gone) => Err(Error::FileGone(gone)),
                None => serde_json::from_value(arguments).map_err(|_| Error::Damaged),
            }
        }
    }
}
