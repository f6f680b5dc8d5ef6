//! What a caller states outright, as flags, a provider block or a stack's config do.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Keys, Secret};

/// Whose order of credential sources to follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// The AWS CLI, version 2.
    #[default]
    Cli,
    /// The Go SDK, version 2: Terraform's AWS provider, pulumi-aws and aws-iam-authenticator.
    Go,
}

/// Whatever is left out comes from the environment and the shared files.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub order: Order,
    /// Where these settings were stated, for messages, such as `Pulumi stack dev`.
    pub origin: Option<String>,
    pub region: Option<String>,
    /// A named profile, which turns the environment's keys and web identity off.
    pub profile: Option<String>,
    /// These beat every other source.
    pub keys: Option<Keys>,
    /// This beats every source but `keys`.
    pub web_identity: Option<WebIdentity>,
    /// Assumed in order, on top of whichever source wins.
    pub assume_roles: Vec<AssumeRole>,
    /// In place of the usual file. Later files override earlier ones.
    pub config_files: Vec<PathBuf>,
    pub credentials_files: Vec<PathBuf>,
    /// Serves AssumeRole and GetCallerIdentity. It is never the host that a token signs.
    pub sts_endpoint: Option<String>,
    /// The region of those calls, when it is not `region`.
    pub sts_region: Option<String>,
    pub use_fips: Option<bool>,
    pub use_dual_stack: Option<bool>,
    pub ca_bundle: Option<PathBuf>,
    pub skip_instance_metadata: bool,
    /// In place of the proxy variables.
    pub proxy: Option<Proxy>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Proxy {
    /// It may hold a password.
    pub url: Secret,
    /// The hosts to reach directly, as in `NO_PROXY`.
    pub except: Option<String>,
}

impl Settings {
    /// Whether these settings choose an identity, rather than leave that to the environment.
    pub fn choose_identity(&self) -> bool {
        self.keys.is_some() || self.profile.is_some() || self.web_identity.is_some() || !self.assume_roles.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AssumeRole {
    pub role_arn: String,
    pub session_name: Option<String>,
    pub external_id: Option<String>,
    pub duration: Option<Duration>,
    pub policy: Option<String>,
    pub policy_arns: Vec<String>,
    pub source_identity: Option<String>,
    pub tags: BTreeMap<String, String>,
    pub transitive_tag_keys: Vec<String>,
    pub mfa_serial: Option<String>,
    /// Takes the session name from the identity that assumes the role.
    pub forward_session_name: bool,
    /// Leaves the step out when the identity before it already is this role, which seldom may assume itself.
    pub unless_current: bool,
}

impl AssumeRole {
    pub fn new(role_arn: impl Into<String>) -> Self {
        Self { role_arn: role_arn.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WebIdentity {
    /// Of its fields, STS takes the ARN, the session name, the duration and the policies.
    pub role: AssumeRole,
    pub token: WebIdentityToken,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum WebIdentityToken {
    Value(Secret),
    File(PathBuf),
    /// The file that `AWS_WEB_IDENTITY_TOKEN_FILE` names.
    FromEnvironment,
}

/// Reads a duration as Go writes it, such as `1h30m`.
pub fn parse_duration(text: &str) -> Option<Duration> {
    const UNITS: [(&str, f64); 7] =
        [("ns", 1e-9), ("us", 1e-6), ("µs", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    let mut rest = text;
    let mut seconds = 0.0;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let (tail, scale) = UNITS.iter().find_map(|(unit, scale)| Some((tail.strip_prefix(unit)?, scale)))?;
        seconds += number.parse::<f64>().ok()? * scale;
        if tail.is_empty() {
            return Duration::try_from_secs_f64(seconds).ok();
        }
        rest = tail;
    }
}
