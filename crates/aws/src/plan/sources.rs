//! Each source of credentials, and the order in which each client tries them.

use super::{Base, Sso};
use crate::keys::parse_time;
use crate::network::checked_region;
use crate::profiles::{Profile, Profiles, Section, value};
use crate::{AssumeRole, Environment, Error, Keys, Order, Secret, Settings, WebIdentity, WebIdentityToken};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    StatedKeys,
    StatedWebIdentity,
    EnvironmentKeys,
    EnvironmentWebIdentity,
    ProfileRole,
    ProfileWebIdentity,
    Sso,
    CredentialsFileKeys,
    ConfigFileKeys,
    Login,
    Process,
    Container,
    Instance,
}

impl Source {
    pub fn in_order(order: Order) -> &'static [Self] {
        use Source::*;
        match order {
            Order::Cli => &[
                StatedKeys,
                StatedWebIdentity,
                EnvironmentKeys,
                ProfileRole,
                EnvironmentWebIdentity,
                ProfileWebIdentity,
                Sso,
                CredentialsFileKeys,
                Login,
                Process,
                ConfigFileKeys,
                Container,
                Instance,
            ],
            Order::Go => &[
                StatedKeys,
                StatedWebIdentity,
                EnvironmentKeys,
                EnvironmentWebIdentity,
                ProfileRole,
                CredentialsFileKeys,
                ConfigFileKeys,
                ProfileWebIdentity,
                Sso,
                Login,
                Process,
                Container,
                Instance,
            ],
        }
    }

    pub fn is_environment(self) -> bool {
        matches!(self, Self::EnvironmentKeys | Self::EnvironmentWebIdentity)
    }

    /// Whether a profile can hold this without the help of another.
    pub fn is_within_profile(self) -> bool {
        use Source::*;
        matches!(self, ProfileWebIdentity | Sso | CredentialsFileKeys | ConfigFileKeys | Login | Process)
    }
}

pub(super) struct Chain {
    pub base: Base,
    pub roles: Vec<AssumeRole>,
}

#[derive(Clone, Copy)]
pub(super) struct Planner<'a> {
    pub settings: &'a Settings,
    pub env: &'a Environment,
    pub profiles: &'a Profiles,
}

/// `None` when a source is not set up, and an error when it is set up wrongly.
pub(super) type Probe<T> = Option<Result<T, Error>>;

const TOKEN_FILE_VARIABLE: &str = "AWS_WEB_IDENTITY_TOKEN_FILE";

impl<'a> Planner<'a> {
    pub fn probe(self, source: Source, profile: Profile<'a>) -> Probe<Chain> {
        let base = match source {
            Source::ProfileRole => return self.role_chain(profile),
            Source::StatedKeys => Ok(Base::Keys(self.settings.keys.clone()?)),
            Source::StatedWebIdentity => self.stated_web_identity(self.settings.web_identity.clone()?),
            Source::EnvironmentKeys => self.environment_keys()?,
            Source::EnvironmentWebIdentity => self.web_identity(self.env.get(TOKEN_FILE_VARIABLE)?, profile, true),
            Source::ProfileWebIdentity => self.web_identity(profile.get("web_identity_token_file")?, profile, false),
            Source::Sso => self.sso(profile)?,
            Source::CredentialsFileKeys => self.file_keys(profile.credentials)?,
            Source::ConfigFileKeys => self.file_keys(profile.config)?,
            Source::Login => Ok(Base::Login(profile.get("login_session")?.to_owned())),
            Source::Process => Ok(Base::Process(Secret::new(profile.get("credential_process")?))),
            Source::Container => {
                self.env.first(&["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"])?;
                Ok(Base::Container)
            }
            Source::Instance => Ok(self.instance(profile)?),
        };
        Some(base.map(|base| Chain { base, roles: Vec::new() }))
    }

    pub fn describe(self, source: Source, profile: Profile<'_>) -> String {
        let origin = self.settings.origin.as_deref().unwrap_or("the settings");
        let held = match source {
            Source::StatedKeys => return format!("keys from {origin}"),
            Source::StatedWebIdentity => return format!("web identity from {origin}"),
            Source::EnvironmentKeys => return "environment keys".to_owned(),
            Source::EnvironmentWebIdentity => return "environment web identity".to_owned(),
            Source::Container => return "container role".to_owned(),
            Source::Instance => return "instance role".to_owned(),
            Source::ProfileRole => "role",
            Source::ProfileWebIdentity => "web identity",
            Source::Sso => "SSO",
            Source::CredentialsFileKeys => "keys",
            Source::ConfigFileKeys => "config file keys",
            Source::Login => "aws login",
            Source::Process => "credential_process",
        };
        format!("profile {} ({held})", profile.name)
    }

    fn environment_keys(self) -> Probe<Base> {
        let env = self.env;
        let keys = match self.settings.order {
            Order::Go => Keys::new(
                env.first(&["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"])?,
                env.first(&["AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"])?,
                env.get("AWS_SESSION_TOKEN"),
            ),
            Order::Cli => {
                let id = env.get("AWS_ACCESS_KEY_ID")?;
                let Some(secret) = env.get("AWS_SECRET_ACCESS_KEY") else {
                    let problem = "AWS_ACCESS_KEY_ID is set without AWS_SECRET_ACCESS_KEY";
                    return Some(Err(Error::invalid(problem, "set both or neither")));
                };
                Keys::new(id, secret, env.first(&["AWS_SECURITY_TOKEN", "AWS_SESSION_TOKEN"]))
            }
        };
        Some(match env.get("AWS_CREDENTIAL_EXPIRATION").map(parse_time) {
            Some(None) if self.settings.order == Order::Cli => {
                Err(Error::invalid("AWS_CREDENTIAL_EXPIRATION is not an RFC 3339 time", "correct or unset it"))
            }
            expires => Ok(Base::Keys(Keys { expires: expires.flatten(), ..keys })),
        })
    }

    fn file_keys(self, section: Option<&Section>) -> Probe<Base> {
        let id = value(section, "aws_access_key_id")?;
        let Some(secret) = value(section, "aws_secret_access_key") else {
            return Some(Err(Error::invalid(
                "it has no aws_secret_access_key",
                "add one, or remove aws_access_key_id",
            )));
        };
        let legacy_token = value(section, "aws_security_token").filter(|_| self.settings.order == Order::Cli);
        Some(Ok(Base::Keys(Keys::new(id, secret, legacy_token.or(value(section, "aws_session_token"))))))
    }

    /// What the settings leave out comes from the environment, as in Terraform.
    fn stated_web_identity(self, mut web: WebIdentity) -> Result<Base, Error> {
        let missing = |what: &str, variable: &str| {
            Error::invalid(format_args!("it names no {what}"), format_args!("name one, or set {variable}"))
        };
        if web.role.role_arn.is_empty() {
            self.env
                .get("AWS_ROLE_ARN")
                .ok_or_else(|| missing("role", "AWS_ROLE_ARN"))?
                .clone_into(&mut web.role.role_arn);
        }
        web.role.session_name = web.role.session_name.or(self.env.get("AWS_ROLE_SESSION_NAME").map(str::to_owned));
        web.token = match web.token {
            WebIdentityToken::FromEnvironment => WebIdentityToken::File(
                self.env.path(TOKEN_FILE_VARIABLE).ok_or_else(|| missing("token", TOKEN_FILE_VARIABLE))?,
            ),
            WebIdentityToken::File(path) => WebIdentityToken::File(self.env.expand(path)),
            stated => stated,
        };
        Ok(Base::WebIdentity(Box::new(web)))
    }

    /// The CLI takes each setting from the environment, else from the profile. The Go SDK never mixes the two.
    fn web_identity(self, token_file: &str, profile: Profile<'_>, file_from_env: bool) -> Result<Base, Error> {
        let (use_env, use_profile) = match self.settings.order {
            Order::Cli => (self.settings.profile.is_none(), true),
            Order::Go => (file_from_env, !file_from_env),
        };
        let setting = |variable: &str, key: &str| {
            let from_env = self.env.get(variable).filter(|_| use_env);
            from_env.or(profile.get(key).filter(|_| use_profile)).map(str::to_owned)
        };
        let role_arn = setting("AWS_ROLE_ARN", "role_arn")
            .ok_or_else(|| Error::invalid("it has a token file but no role", "set AWS_ROLE_ARN or role_arn"))?;
        let session_name = setting("AWS_ROLE_SESSION_NAME", "role_session_name");
        Ok(Base::WebIdentity(Box::new(WebIdentity {
            role: AssumeRole { session_name, ..AssumeRole::new(role_arn) },
            token: WebIdentityToken::File(self.env.expand(token_file)),
        })))
    }

    fn sso(self, profile: Profile<'_>) -> Probe<Base> {
        (profile.has("sso_account_id") || profile.has("sso_role_name")).then(|| {
            let remedy = format!("run `aws configure sso --profile {}`", profile.name);
            let session = profile.get("sso_session");
            let section = session.and_then(|name| self.profiles.section("sso-session", name));
            if let (Some(name), None) = (session, section) {
                return Err(Error::invalid(format_args!("there is no [sso-session {name}]"), remedy));
            }
            let setting = |key: &str| match (profile.get(key), value(section, key)) {
                (Some(own), Some(shared)) if own != shared => {
                    Err(Error::invalid(format_args!("its {key} differs from that of its sso-session"), &remedy))
                }
                (Some(text), _) | (_, Some(text)) => Ok(text.to_owned()),
                (None, None) => Err(Error::invalid(format_args!("it has no {key}"), &remedy)),
            };
            Ok(Base::Sso(Sso {
                profile: profile.name.to_owned(),
                session: session.map(str::to_owned),
                start_url: setting("sso_start_url")?,
                region: checked_region(&setting("sso_region")?)?,
                account: setting("sso_account_id")?,
                role_name: setting("sso_role_name")?,
            }))
        })
    }

    fn instance(self, profile: Profile<'_>) -> Option<Base> {
        let disabled = self.env.get("AWS_EC2_METADATA_DISABLED").is_some_and(|it| it.eq_ignore_ascii_case("true"));
        let endpoint =
            self.env.get("AWS_EC2_METADATA_SERVICE_ENDPOINT").or(profile.get("ec2_metadata_service_endpoint"));
        (!disabled && !self.settings.skip_instance_metadata)
            .then(|| Base::Instance { endpoint: endpoint.map(str::to_owned) })
    }
}
