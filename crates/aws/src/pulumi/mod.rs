//! The credentials that a Pulumi stack's config gives its default AWS provider.

mod config;
mod project;
mod secrets;

use std::path::PathBuf;

use serde_json::{Map, Value};
use tokio::process::Command;

pub use self::config::{is_provider_setting, provider_settings};
pub use self::project::{Parse, Project};
use self::secrets::SecretsProvider;
use crate::{Environment, Error, ErrorKind, Fingerprint, Settings, child};

pub struct Stack {
    name: String,
    folder: PathBuf,
    /// The `aws:` settings that bear on identity, without that prefix, and with their secrets still sealed.
    config: Map<String, Value>,
    secrets: SecretsProvider,
    /// Whether it imports ESC environments, which may add to its config.
    imports: bool,
}

impl Stack {
    /// The stack's name for messages.
    pub fn origin(&self) -> String {
        format!("Pulumi stack {}", self.name)
    }

    /// Whether reading the settings takes KMS or the `pulumi` command.
    pub fn needs_network(&self) -> bool {
        self.imports || (self.has_secrets() && !matches!(self.secrets, SecretsProvider::Passphrase { .. }))
    }

    /// The settings with ciphertext in place of each secret, and what else decides the plaintext. They sign nothing,
    /// but give a cache key without the cost of decrypting. `None` when there is no such cost, or when they would not
    /// tell the source.
    pub fn sealed_settings(&self, env: &Environment) -> Option<(Settings, Fingerprint)> {
        let hides_source = |(key, value): (&String, &Value)| config::locates_source(key) && secrets::holds_any(value);
        if self.imports || !self.has_secrets() || self.config.iter().any(hides_source) || self.secrets.is_locked(env) {
            return None;
        }
        let config = secrets::replace_all(&self.config, &|ciphertext| Ok(ciphertext.to_owned())).ok()?;
        Some((provider_settings(&config, self.origin()).ok()?, Fingerprint::of(&self.secrets)))
    }

    /// The provider's settings. Only the secrets among them are decrypted.
    pub async fn settings(&self, env: &Environment) -> Result<Settings, Error> {
        let settings = async { provider_settings(&self.open_config(env).await?, self.origin()) };
        settings.await.map_err(|error| error.within(self.origin()))
    }

    fn has_secrets(&self) -> bool {
        self.config.values().any(secrets::holds_any)
    }

    async fn open_config(&self, env: &Environment) -> Result<Map<String, Value>, Error> {
        if self.imports {
            return self.ask_pulumi("it imports ESC environments", env).await;
        }
        if !self.has_secrets() {
            return Ok(self.config.clone());
        }
        match self.secrets.key(env).await? {
            Some(key) => secrets::replace_all(&self.config, &|ciphertext| key.decrypt(ciphertext)),
            None => self.ask_pulumi(&format!("its secrets are held by {}", self.secrets.name()), env).await,
        }
    }

    async fn ask_pulumi(&self, why: &str, env: &Environment) -> Result<Map<String, Value>, Error> {
        let mut command = Command::new("pulumi");
        command.args(["config", "--json", "--show-secrets", "--non-interactive", &format!("--stack={}", self.name)]);
        command.current_dir(&self.folder);
        let mut env = env.clone();
        env.set("PULUMI_SKIP_UPDATE_CHECK", "true");
        let output = child::output(command, &env).await?.ok_or_else(|| {
            Error::new(
                ErrorKind::Unavailable,
                format_args!("{why}, which only the `pulumi` command can read, and that is not on PATH"),
                "install it and log in, or use --keys-from-env or --profile",
            )
        })?;
        let listed: Map<String, Value> = serde_json::from_str(output.expose()).map_err(|_| {
            Error::new(ErrorKind::Unavailable, "`pulumi config --json` printed no JSON object", "run it by hand")
        })?;
        let value = |entry: &Value| entry.get("objectValue").unwrap_or(&entry["value"]).clone();
        Ok(listed.iter().filter_map(|(key, entry)| Some((config::setting_name(key)?, value(entry)))).collect())
    }
}
