//! The value of `eksplain_exec`: the command, arguments and environment of the exec plugin.

use std::io;
use std::path::{Path, PathBuf};

use eksplain_aws::{ApiVersion, Environment};
use serde_json::{Value, json};

use crate::diagnostic::{self, Place};
use crate::handover::{self, Handover};
use crate::plugin::messages::Diagnostic;
use crate::plugin::value::Arguments;
use crate::schema::{self, Content};

/// Where this binary is, and where Terraform and its other providers run.
pub struct Location {
    binary: PathBuf,
    working_folder: PathBuf,
}

impl Location {
    /// Terraform starts a provider by a path under its data folder. That path is kept as it is: what it links to,
    /// a plugin cache or a mirror, may be elsewhere at apply.
    pub fn new(started_as: &Path, working_folder: PathBuf) -> io::Result<Self> {
        let binary = match started_as.components().count() {
            0 | 1 => std::env::current_exe()?,
            _ => std::path::absolute(working_folder.join(started_as))?,
        };
        Ok(Self { binary, working_folder })
    }

    /// A path that still holds when the working folder has moved.
    fn portable(&self, path: &Path) -> Option<PathBuf> {
        Some(Path::new(".").join(path.strip_prefix(&self.working_folder).ok()?))
    }
}

pub struct Exec {
    pub value: Value,
    pub warning: Option<Diagnostic>,
}

/// Terraform opens this anew for the apply and stores nothing of it.
pub fn ephemeral(arguments: &Arguments, location: &Location) -> Result<Exec, Diagnostic> {
    let Some(unknown) = arguments.unknown.first() else {
        let handover = Handover::Ready { arguments: arguments.known.clone(), required_files: Vec::new() };
        return Ok(Exec { value: value(&location.binary, &handover)?, warning: None });
    };
    // A first plan needs a command but no token, so this must not be an error yet.
    let warning = Place::default().warning(
        "No token can be signed during this plan",
        format!(
            "The eksplain provider's {unknown} is not known until apply. A plan that must read from the cluster \
             will fail; if so, apply what that argument depends on first, with -target."
        ),
    );
    let handover = Handover::Waiting { argument: unknown.to_string() };
    Ok(Exec { value: value(&location.binary, &handover)?, warning: Some(warning) })
}

/// Terraform stores this in the plan and uses it as it is at apply, perhaps in another folder.
pub fn data_source(arguments: &Arguments, location: &Location, env: &Environment) -> Result<Exec, Diagnostic> {
    if let Some(unknown) = arguments.unknown.first() {
        return Err(diagnostic::error(
            "The provider's arguments are not known yet",
            format!(
                "The eksplain provider's {unknown} is not known until apply, and a data source is read only once, \
                 for the plan. Use `ephemeral \"eksplain_exec\"` (Terraform 1.10 or later), or a known value."
            ),
        ));
    }
    let (mut stored, mut secrets, mut required_files) = (arguments.known.clone(), Vec::new(), Vec::new());
    schema::each_value(&mut stored, &mut |argument, place, value| {
        let text = value.as_str().unwrap_or_default();
        match argument.content {
            Content::Secret => secrets.push(place.to_string()),
            Content::Url if text.contains('@') => secrets.push(format!("the password in {place}")),
            Content::Path | Content::SharedFile => {
                let path = location.portable(text.as_ref()).unwrap_or_else(|| text.into());
                *value = path.to_string_lossy().into();
                if argument.content == Content::SharedFile && env.expand(&path).exists() {
                    required_files.push(path);
                }
            }
            Content::Plain | Content::Url => {}
        }
    });
    if !secrets.is_empty() {
        return Err(diagnostic::error(
            "The data source cannot carry secrets",
            format!(
                "The eksplain provider holds {}, which a data source would write into the plan and the state. Use \
                 `ephemeral \"eksplain_exec\"` (Terraform 1.10 or later), or give the credentials through the \
                 environment, a profile or web_identity_token_file.",
                secrets.join(", ")
            ),
        ));
    }
    let command = location.portable(&location.binary);
    let warning = command.is_none().then(|| {
        let detail = format!(
            "The provider is installed outside the working folder, at {}. A saved plan can be applied only where \
             that path exists. A TF_DATA_DIR inside the working folder avoids this.",
            location.binary.display()
        );
        Place::default().warning("The plan depends on an absolute path", detail)
    });
    let handover = Handover::Ready { arguments: stored, required_files };
    Ok(Exec { value: value(command.as_ref().unwrap_or(&location.binary), &handover)?, warning })
}

fn value(command: &Path, handover: &Handover) -> Result<Value, Diagnostic> {
    let unusable = |detail| diagnostic::error("Cannot hand out the exec plugin", detail);
    let command = command.to_str().ok_or_else(|| unusable(format!("The path {command:?} is not UTF-8.")))?;
    Ok(json!({
        // Every release of the kubernetes, helm and kubectl providers takes this version.
        "api_version": ApiVersion::V1Beta1.as_str(),
        "command": command,
        "args": ["token"],
        "env": {handover::VARIABLE: handover.encode().map_err(|error| unusable(error.to_string()))?},
    }))
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    fn read(known: Value, started_as: &str, working_folder: &Path) -> Result<Exec, Diagnostic> {
        let location = Location::new(started_as.as_ref(), working_folder.into()).unwrap();
        data_source(&Arguments { known, unknown: Vec::new() }, &location, &Environment::default())
    }

    fn received(exec: &Exec) -> Result<crate::block::Block, handover::Error> {
        let text = exec.value["env"][handover::VARIABLE].as_str().unwrap();
        handover::receive(&[(handover::VARIABLE, text)].into_iter().collect())
    }

    #[test]
    fn the_data_source_holds_no_path_of_the_working_folder() {
        let block = json!({"custom_ca_bundle": "/run/1/ca.pem", "shared_config_files": ["/etc/no-such-file"]});
        let exec = read(block, "/run/1/.terraform/provider", "/run/1".as_ref()).unwrap();
        assert_eq!(exec.value["command"], "./.terraform/provider");
        assert_eq!(exec.warning, None);
        let block = received(&exec).unwrap();
        assert_eq!(block.custom_ca_bundle, Some("./ca.pem".into()));
        assert_eq!(block.shared_config_files, [Path::new("/etc/no-such-file")]);
    }

    #[test]
    fn a_binary_outside_the_working_folder_draws_a_warning() {
        let exec = read(json!({}), "/data/provider", "/run/1".as_ref()).unwrap();
        assert_eq!(exec.value["command"], "/data/provider");
        assert!(exec.warning.is_some());
    }

    #[test]
    fn the_data_source_refuses_each_kind_of_secret_without_quoting_it() {
        let blocks = [
            json!({"access_key": "hush", "secret_key": "hush"}),
            json!({"assume_role_with_web_identity": [{"web_identity_token": "hush"}]}),
            json!({"https_proxy": "http://user:hush@proxy"}),
        ];
        for block in blocks {
            let refusal = read(block, "a/b", "/".as_ref()).err().unwrap();
            assert_eq!(refusal.summary, "The data source cannot carry secrets");
            assert!(!refusal.detail.contains("hush"));
        }
    }

    #[test]
    fn a_shared_file_that_the_plan_saw_must_still_be_there() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path = file.path().to_owned();
        let exec = read(json!({"shared_credentials_files": [path]}), "a/b", "/run/1".as_ref()).unwrap();
        assert!(received(&exec).is_ok());
        drop(file);
        assert_eq!(received(&exec).err(), Some(handover::Error::FileGone(path)));
    }

    #[test]
    fn arguments_too_large_for_a_variable_are_refused() {
        let refusal = read(json!({"profile": "x".repeat(200_000)}), "a/b", "/".as_ref()).err().unwrap();
        assert_eq!(refusal.detail, handover::Error::TooLarge.to_string());
    }
}
