//! Carries out a plan: fetches its first credentials, assumes its roles, and signs with the result.

mod login;
mod metadata;
mod process;
mod sts;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider, future};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::Mutex;

pub use self::sts::Caller;
use crate::http::CALL_TIMEOUT;
use crate::token::check_unexpired;
use crate::{
    AssumeRole, Base, Cache, Environment, Error, ErrorKind, Expectation, Fingerprint, Keys, Plan, RoleArn, SdkConfig,
    Secret, Token,
};

/// Asks the user for a secret, such as an MFA code. `None` means that nobody can be asked.
pub type Prompt = fn(&str) -> Option<Secret>;

/// How long to wait for a parallel caller that is asking a person for an MFA code.
const MFA_PATIENCE: Duration = Duration::from_secs(120);
/// Credentials held in memory are renewed this long before they end.
const RENEWAL: SignedDuration = SignedDuration::from_mins(5);

/// Clones share the credentials that were fetched. There is no disk cache and no prompt until one is given.
#[derive(Clone)]
pub struct Session {
    plan: Plan,
    env: Environment,
    cache: Option<Cache>,
    prompt: Prompt,
    expectation: Expectation,
    held: Arc<Mutex<Option<Keys>>>,
}

impl Session {
    pub fn new(plan: Plan, env: &Environment) -> Self {
        let expectation = Expectation::default();
        Self { plan, env: env.clone(), cache: None, prompt: |_| None, expectation, held: Arc::default() }
    }

    pub fn with_cache(self, cache: Option<Cache>) -> Self {
        Self { cache, ..self }
    }

    pub fn with_prompt(self, prompt: Prompt) -> Self {
        Self { prompt, ..self }
    }

    pub fn expecting(self, expectation: Expectation) -> Self {
        Self { expectation, ..self }
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The credentials that the plan ends in, once they have met the expectation.
    pub async fn keys(&self) -> Result<Keys, Error> {
        let mut held = self.held.lock().await;
        let lasts = |keys: &&Keys| keys.expires.is_none_or(|end| end.duration_since(Timestamp::now()) > RENEWAL);
        if let Some(keys) = held.as_ref().filter(lasts) {
            return Ok(keys.clone());
        }
        let keys = self.expected_keys().await.map_err(|error| self.attributed(error))?;
        Ok(held.insert(keys).clone())
    }

    pub async fn token(&self, cluster: &str) -> Result<Token, Error> {
        Token::check_cluster(cluster)?;
        let mut host = self.plan.network.sts_host()?;
        let keys = self.keys().await?;
        if let (None, Base::Instance { endpoint }) = (&self.plan.network.region, &self.plan.base) {
            // The global host serves one partition only, and an instance knows where it is.
            let mut network = self.plan.network.clone();
            network.region = metadata::instance_region(&network, endpoint.as_deref()).await;
            host = network.sts_host()?;
        }
        Token::sign(&keys, cluster, &host, Timestamp::now()).map_err(|error| self.attributed(error))
    }

    /// Asks STS who the credentials belong to.
    pub async fn caller(&self) -> Result<Caller, Error> {
        sts::caller(&self.plan.network, &self.keys().await?).await.map_err(|error| self.attributed(error))
    }

    /// Whether the expectation takes a call to STS, which makes the token worth caching.
    pub fn must_ask_who_it_is(&self) -> bool {
        !self.expectation.is_decided_by(&self.plan.identity())
    }

    /// The cache key of this session's token, if the source's identity can be told without fetching from it.
    pub fn token_fingerprint(&self, cluster: &str) -> Option<Fingerprint> {
        let Plan { roles, network, .. } = &self.plan;
        Some(Fingerprint::of(&("token", self.base_fingerprint().ok()??, roles, network, &self.expectation, cluster)))
    }

    /// The configuration for an SDK client of `service` (`iam`, `eks`), with credentials that renew themselves.
    pub fn sdk_config(&self, service: &str) -> Result<SdkConfig, Error> {
        let network = &self.plan.network;
        let timeouts = TimeoutConfig::builder().connect_timeout(CALL_TIMEOUT);
        let builder = network.sdk_builder(service, network.region.as_deref().unwrap_or("us-east-1"))?;
        Ok(builder
            .retry_config(RetryConfig::standard().with_max_attempts(5))
            .timeout_config(timeouts.operation_attempt_timeout(Duration::from_secs(30)).build())
            .credentials_provider(SharedCredentialsProvider::new(self.clone()))
            .build())
    }

    fn attributed(&self, error: Error) -> Error {
        if error.kind() == ErrorKind::NoCredentials { error } else { error.within(&self.plan.source) }
    }

    async fn expected_keys(&self) -> Result<Keys, Error> {
        if !self.must_ask_who_it_is() {
            self.expectation.check(&self.plan.identity())?;
            return self.chain_keys().await;
        }
        let keys = self.chain_keys().await?;
        self.expectation.check(&sts::caller(&self.plan.network, &keys).await?.identity())?;
        Ok(keys)
    }

    /// Starts from the last step that is cached, so that an MFA code is asked for no more often than needed.
    async fn chain_keys(&self) -> Result<Keys, Error> {
        let is_remote = matches!(self.plan.base, Base::WebIdentity(_) | Base::Sso(_));
        let Some(cache) = self.cache.as_ref().filter(|_| is_remote || !self.plan.roles.is_empty()) else {
            let mut keys = self.base_keys().await?;
            for role in &self.plan.roles {
                keys = self.assume(keys, role).await?;
            }
            return Ok(keys);
        };

        // A source that does not tell its identity is asked each time, and then known by its keys.
        let (fetched, base) = match self.base_fingerprint()? {
            Some(fingerprint) => (None, fingerprint),
            None => {
                let keys = self.base_keys().await?;
                let fingerprint = Fingerprint::of(&(&keys.id, &keys.secret, &keys.session_token));
                (Some(keys), fingerprint)
            }
        };
        let network = &self.plan.network;
        let mut steps = vec![Fingerprint::of(&(&base, network))];
        for role in &self.plan.roles {
            steps.push(Fingerprint::of(&(steps.last(), role)));
        }
        if let Some(keys) = steps.last().and_then(|step| cache.session(step)) {
            return Ok(keys);
        }
        let needs_person = self.plan.roles.iter().any(|role| role.mfa_serial.is_some());
        let _turn = cache.lock(&base, if needs_person { MFA_PATIENCE } else { CALL_TIMEOUT / 2 }).await;

        let cached = steps.iter().enumerate().rev().find_map(|(done, step)| Some((done, cache.session(step)?)));
        let (done, mut keys) = match (cached, fetched) {
            (Some(cached), _) => cached,
            (None, Some(keys)) => (0, keys),
            (None, None) => {
                let keys = self.base_keys().await?;
                if let Some(step) = steps.first().filter(|_| is_remote) {
                    cache.store_session(step, &keys);
                }
                (0, keys)
            }
        };
        for (role, step) in self.plan.roles.iter().zip(steps.iter().skip(1)).skip(done) {
            keys = self.assume(keys, role).await?;
            cache.store_session(step, &keys);
        }
        Ok(keys)
    }

    fn base_fingerprint(&self) -> Result<Option<Fingerprint>, Error> {
        let proof = match &self.plan.base {
            Base::Keys(keys) => check_unexpired(keys, Timestamp::now()).map(|()| None)?,
            Base::WebIdentity(web) => Some(sts::web_identity_token(web)?),
            Base::Sso(sso) => Some(login::sso_login(sso, &self.env)?),
            Base::Login(_) | Base::Process(_) | Base::Container | Base::Instance { .. } => return Ok(None),
        };
        Ok(Some(Fingerprint::of(&(&self.plan.base, proof))))
    }

    async fn base_keys(&self) -> Result<Keys, Error> {
        let Plan { base, network, order, .. } = &self.plan;
        let keys = match base {
            Base::Keys(keys) => keys.clone(),
            Base::WebIdentity(web) => sts::assume_with_web_identity(network, web, *order).await?,
            Base::Sso(sso) => login::sso_keys(sso, network, &self.env).await?,
            Base::Login(arn) => login::console_keys(arn, &self.env)?,
            Base::Process(line) => process::keys(line, *order, &self.env).await?,
            Base::Container => metadata::container_keys(network, &self.env).await?,
            Base::Instance { endpoint } => metadata::instance_keys(&self.plan, endpoint.as_deref()).await?,
        };
        keys.check_form()?;
        check_unexpired(&keys, Timestamp::now())?;
        Ok(keys)
    }

    async fn assume(&self, keys: Keys, role: &AssumeRole) -> Result<Keys, Error> {
        let network = &self.plan.network;
        let wanted = sts::checked_arn(role)?;
        let mut role = role.clone();
        // Only temporary credentials can be a role's.
        if keys.session_token.is_some() && (role.unless_current || role.forward_session_name) {
            let caller = sts::caller(network, &keys).await?;
            if role.unless_current && RoleArn::parse(&caller.arn) == Some(wanted) {
                return Ok(keys);
            }
            if let Some((_, session)) = caller.user_id.split_once(':').filter(|_| role.forward_session_name) {
                role.session_name = Some(session.to_owned());
            }
        }
        let code = role.mfa_serial.as_deref().map(|serial| self.mfa_code(serial)).transpose()?;
        sts::assume(network, &keys, &role, code, self.plan.order).await
    }

    fn mfa_code(&self, serial: &str) -> Result<Secret, Error> {
        let code = (self.prompt)(&format!("MFA code for {serial}: ")).map(|code| Secret::new(code.expose().trim()));
        code.filter(|code| !code.expose().is_empty()).ok_or_else(|| {
            Error::invalid(
                format_args!("the role needs an MFA code from {serial}, and none was given"),
                "run `eksplain token` in a terminal, or use a source that needs no code",
            )
        })
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("source", &self.plan.source).finish_non_exhaustive()
    }
}

impl ProvideCredentials for Session {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(async {
            self.keys().await.map(|keys| keys.to_sdk()).map_err(CredentialsError::provider_error)
        })
    }
}
