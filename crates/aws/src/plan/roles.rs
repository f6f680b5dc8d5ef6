//! Profiles that assume a role, and the chains that `source_profile` makes of them.

use std::time::Duration;

use super::sources::{Chain, Planner, Probe, Source};
use crate::profiles::Profile;
use crate::{AssumeRole, Error, Order, Settings};

const MAX_CHAIN: usize = 32;

impl<'a> Planner<'a> {
    pub(super) fn role_chain(self, profile: Profile<'a>) -> Probe<Chain> {
        if self.settings.order == Order::Go
            && let Err(error) = check_for_go(profile)
        {
            return Some(Err(error));
        }
        assumes_role(profile).then(|| self.follow_sources(profile))
    }

    fn follow_sources(self, mut profile: Profile<'a>) -> Result<Chain, Error> {
        let mut roles = Vec::new();
        let mut chain = loop {
            roles.push(role_of(profile));
            let name = profile.name;
            let source = match (profile.get("source_profile"), profile.get("credential_source")) {
                (Some(_), Some(_)) => {
                    let problem = format!("`{name}` has both source_profile and credential_source");
                    return Err(Error::invalid(problem, "remove one of them"));
                }
                (None, Some(kind)) => break self.credential_source(kind, profile)?,
                (None, None) => break self.without_source(profile)?,
                (Some(source), None) => self.profiles.profile(source),
            };
            // A source's own keys beat its role, which is how a profile can be its own source.
            if source.has("aws_access_key_id") || !assumes_role(source) {
                break self.own_credentials(source).unwrap_or_else(|| {
                    let fault = if source.exists() { "holds no credentials" } else { "does not exist" };
                    let problem = format!("the source_profile `{}` of `{name}` {fault}", source.name);
                    Err(Error::invalid(problem, "name a profile that has credentials"))
                })?;
            }
            if roles.len() == MAX_CHAIN {
                return Err(Error::invalid(
                    format_args!("source_profile goes in a circle, or through more than {MAX_CHAIN} roles"),
                    "end the chain in a profile that has credentials",
                ));
            }
            profile = source;
        };
        chain.roles.extend(roles.into_iter().rev());
        Ok(chain)
    }

    /// A source profile is read as if it had been named, so the environment has no say in it.
    fn own_credentials(self, profile: Profile<'a>) -> Probe<Chain> {
        let settings = Settings { profile: Some(profile.name.to_owned()), ..self.settings.clone() };
        let planner = Planner { settings: &settings, ..self };
        let sources = Source::in_order(settings.order).iter().filter(|source| source.is_within_profile());
        sources.copied().find_map(|source| {
            Some(planner.probe(source, profile)?.map_err(|error| error.within(planner.describe(source, profile))))
        })
    }

    /// The CLI refuses a role with no source. The Go SDK goes on down its chain.
    fn without_source(self, profile: Profile<'a>) -> Result<Chain, Error> {
        let go_on = || {
            (self.own_credentials(profile))
                .or_else(|| self.probe(Source::Container, profile))
                .or_else(|| self.probe(Source::Instance, profile))
        };
        (self.settings.order == Order::Go).then(go_on).flatten().unwrap_or_else(|| {
            let problem = format!("`{}` has a role_arn but nothing to assume it with", profile.name);
            Err(Error::invalid(problem, "add source_profile or credential_source"))
        })
    }

    fn credential_source(self, kind: &str, profile: Profile<'a>) -> Result<Chain, Error> {
        let (source, remedy) = match kind.to_ascii_lowercase().as_str() {
            "environment" => (Source::EnvironmentKeys, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"),
            "ecscontainer" => (Source::Container, "run this in a container that has a role"),
            "ec2instancemetadata" => (Source::Instance, "unset AWS_EC2_METADATA_DISABLED"),
            _ => {
                let problem = format!("`{kind}` is not a credential_source");
                return Err(Error::invalid(problem, "use Environment, EcsContainer or Ec2InstanceMetadata"));
            }
        };
        self.probe(source, profile).unwrap_or_else(|| {
            Err(Error::invalid(format_args!("its credential_source, {kind}, has no credentials"), remedy))
        })
    }
}

fn assumes_role(profile: Profile<'_>) -> bool {
    profile.has("role_arn") && !profile.has("web_identity_token_file")
}

fn role_of(profile: Profile<'_>) -> AssumeRole {
    let setting = |key| profile.get(key).map(str::to_owned);
    AssumeRole {
        session_name: setting("role_session_name"),
        external_id: setting("external_id"),
        mfa_serial: setting("mfa_serial"),
        duration: profile.get("duration_seconds").and_then(|text| text.parse().ok()).map(Duration::from_secs),
        ..AssumeRole::new(setting("role_arn").unwrap_or_default())
    }
}

/// The Go SDK refuses some profiles that the CLI makes sense of.
fn check_for_go(profile: Profile<'_>) -> Result<(), Error> {
    let kinds = ["source_profile", "credential_source", "web_identity_token_file", "credential_process"];
    match kinds.into_iter().filter(|key| profile.has(key)).collect::<Vec<_>>().as_slice() {
        [first, second, ..] => Err(Error::invalid(format_args!("it has both {first} and {second}"), "remove one")),
        [only] if *only != "credential_process" && !profile.has("role_arn") => {
            Err(Error::invalid(format_args!("it has {only} but no role_arn"), "add role_arn"))
        }
        _ => Ok(()),
    }
}
