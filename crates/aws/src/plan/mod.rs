//! Which source of credentials a client would use. Planning reads the shared files and nothing else.

mod roles;
mod sources;

use self::sources::{Chain, Planner, Source};
use crate::profiles::Profiles;
use crate::{AssumeRole, Environment, Error, ErrorKind, Keys, Network, Order, RoleArn, Secret, Settings, WebIdentity};

#[derive(Clone, Debug)]
pub struct Plan {
    pub order: Order,
    pub named_profile: Option<String>,
    /// The source that wins, in words.
    pub source: String,
    /// The other sources that are set up, in words.
    pub shadowed: Vec<String>,
    pub base: Base,
    /// Assumed in order, starting from `base`.
    pub roles: Vec<AssumeRole>,
    pub network: Network,
}

/// Where the first credentials of a chain come from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Keys(Keys),
    WebIdentity(Box<WebIdentity>),
    Sso(Sso),
    /// A session of `aws login`, by the ARN that it signed in as.
    Login(String),
    /// The command line of a `credential_process`, which may hold secrets.
    Process(Secret),
    Container,
    Instance {
        endpoint: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sso {
    pub profile: String,
    pub session: Option<String>,
    pub start_url: String,
    pub region: String,
    pub account: String,
    pub role_name: String,
}

impl Plan {
    /// The first source that is set up wins. If it is set up wrongly that is an error, never a reason to try the next.
    pub fn new(settings: &Settings, env: &Environment) -> Result<Self, Error> {
        let profiles = Profiles::load(settings, env)?;
        let profile = profiles.profile(select_profile(settings, env, &profiles)?);
        let planner = Planner { settings, env, profiles: &profiles };

        let mut winner: Option<(String, Chain)> = None;
        let mut shadowed = Vec::new();
        for &source in Source::in_order(settings.order) {
            let Some(chain) = planner.probe(source, profile) else { continue };
            let name = planner.describe(source, profile);
            let turned_off = settings.profile.is_some() && source.is_environment();
            if winner.is_none() && !turned_off {
                let chain = chain.map_err(|error| error.within(&name))?;
                winner = Some((name, chain));
            } else if source != Source::Instance {
                shadowed.push(name);
            }
        }
        let (source, chain) =
            winner.ok_or_else(|| no_credentials(settings.profile.as_deref(), ", which is turned off"))?;
        let network = Network::new(settings, env, &profiles, profile)?;
        let Chain { base, roles } = chain;
        let named_profile = settings.profile.clone();
        let mut plan = Self { order: settings.order, named_profile, source, shadowed, base, roles, network };
        for role in &settings.assume_roles {
            plan.assume(role.clone());
        }
        Ok(plan)
    }

    /// The role that the plan ends in, when its settings name one.
    pub fn final_role(&self) -> Option<&str> {
        match (self.roles.last(), &self.base) {
            (Some(role), _) => Some(&role.role_arn),
            (None, Base::WebIdentity(web)) => Some(&web.role.role_arn),
            (None, _) => None,
        }
    }

    fn assume(&mut self, mut role: AssumeRole) {
        if let Some(current) = self.final_role().filter(|_| role.unless_current) {
            if RoleArn::parse(current).is_some_and(|current| RoleArn::parse(&role.role_arn) == Some(current)) {
                return;
            }
            // It is known to be another role, so STS need not be asked.
            role.unless_current = false;
        }
        self.roles.push(role);
    }
}

/// A profile that was asked for must exist, even when another source would win.
fn select_profile<'a>(settings: &'a Settings, env: &'a Environment, profiles: &Profiles) -> Result<&'a str, Error> {
    let from_variable = |variable: &'static str| {
        // The CLI takes an empty value for the name of a profile.
        let name = env.raw(variable)?.to_str().filter(|name| settings.order == Order::Cli || !name.is_empty())?;
        Some((name, Some(variable)))
    };
    let selected = (settings.profile.as_deref().map(|name| (name, None)))
        .or_else(|| from_variable("AWS_PROFILE"))
        .or_else(|| from_variable("AWS_DEFAULT_PROFILE"));
    let Some((name, variable)) = selected else { return Ok("default") };
    let unused = variable.is_some() && (settings.keys.is_some() || settings.web_identity.is_some());
    if profiles.profile(name).exists() || unused {
        return Ok(name);
    }
    let files: Vec<_> = profiles.paths.iter().map(|path| path.display().to_string()).collect();
    let files = if files.is_empty() { "any file, as HOME is not set".to_owned() } else { files.join(" or ") };
    Err(match variable {
        Some(variable) => Error::invalid(
            format_args!("{variable} names the profile `{name}`, which is not in {files}"),
            format_args!("add the profile, or change or unset {variable}"),
        ),
        None => Error::invalid(format_args!("the profile `{name}` is not in {files}"), "add it, or name another"),
    })
}

/// The end of the chain. `metadata` says what became of the last source.
pub(crate) fn no_credentials(named_profile: Option<&str>, metadata: &str) -> Error {
    let (tried, remedy) = match named_profile {
        Some(name) => (format!("the profile `{name}`"), "give the profile keys, a role, an SSO login or a process"),
        None => (
            "the environment, the shared files".to_owned(),
            "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        ),
    };
    let problem = format!("no credentials in {tried}, a container role or instance metadata{metadata}");
    Error::new(ErrorKind::NoCredentials, problem, remedy)
}
