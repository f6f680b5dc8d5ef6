//! From the provider block to an AWS identity, in the aws provider's order.

use eksplain_aws::{
    AssumeRole, Base, Environment, Error, ErrorKind, Keys, Order, Plan, Proxy, RoleArn, Secret, Session, Settings,
    WebIdentity, WebIdentityToken, parse_duration,
};

use crate::block::{Block, Role};
use crate::diagnostic::Place;
use crate::plugin::messages::Diagnostic;

/// A session with no disk cache, so that each process assumes the roles afresh.
pub fn session(block: &Block, env: &Environment) -> Result<Session, Error> {
    let env = with_overrides(block, env);
    Ok(Session::new(Plan::new(&settings(block, &env), &env)?, &env))
}

/// Signs in once, a step at a time, so that a failure can be pinned on its argument. When the exec plugin fails later,
/// Terraform shows no more than its exit code.
pub async fn verify(block: &Block, env: &Environment) -> Result<(), Diagnostic> {
    let blame = |place: Place, error: Error| {
        place.error("Cannot sign in to AWS", format!("{}\n\nTo fix it, {}.", error.problem(), error.remedy()))
    };
    let session = session(block, env).map_err(|error| blame(shared_files_place(block), error))?;
    let mut plan = session.plan().clone();
    plan.network.sts_host().map_err(|error| blame(Place::named("use_dualstack_endpoint"), error))?;
    plan.network.http_client().map_err(|error| blame(Place::named("custom_ca_bundle"), error))?;
    let restricts_accounts = !block.allowed_account_ids.is_empty() || !block.forbidden_account_ids.is_empty();
    if block.skip_credentials_validation && !restricts_accounts {
        return Ok(());
    }

    // A profile's own roles come first, and count as part of the source.
    let stated_roles = plan.roles.split_off(plan.roles.len().saturating_sub(roles(block).count()));
    let env = with_overrides(block, env);
    let mut step = Session::new(plan.clone(), &env);
    let mut keys = step.keys().await.map_err(|error| blame(source_place(block), error))?;
    for (index, role) in stated_roles.into_iter().enumerate() {
        let next = Session::new(Plan { base: Base::Keys(keys), roles: vec![role], ..plan.clone() }, &env);
        keys = match next.keys().await {
            Ok(keys) => keys,
            Err(error) => {
                // The first call is also the first use of the keys, so the fault may be theirs.
                let keys_are_bad = index == 0 && error.kind() != ErrorKind::Unavailable && step.caller().await.is_err();
                let role = Place::named("assume_role").index(index).attribute("role_arn");
                return Err(blame(if keys_are_bad { source_place(block) } else { role }, error));
            }
        };
        step = next;
    }
    // STS has just vouched for the keys of a role; only others still need asking about.
    let account = match session.plan().final_role().and_then(RoleArn::parse) {
        Some(role) => role.account,
        None => step.caller().await.map_err(|error| blame(source_place(block), error))?.account,
    };
    check_account(block, &account, &plan.source)
}

fn check_account(block: &Block, account: &str, source: &str) -> Result<(), Diagnostic> {
    let lists = |accounts: &[String]| accounts.iter().any(|listed| listed == account);
    let argument = if lists(&block.forbidden_account_ids) {
        "forbidden_account_ids"
    } else if !block.allowed_account_ids.is_empty() && !lists(&block.allowed_account_ids) {
        "allowed_account_ids"
    } else {
        return Ok(());
    };
    let detail = format!("Starting from {source}, the provider ends in account {account}, which {argument} rules out.");
    Err(Place::named(argument).error("Wrong AWS account", detail))
}

/// The argument that chose the first credentials.
fn source_place(block: &Block) -> Place {
    if block.access_key.is_some() {
        Place::named("access_key")
    } else if !block.assume_role_with_web_identity.is_empty() {
        Place::named("assume_role_with_web_identity").index(0)
    } else {
        shared_files_place(block)
    }
}

fn shared_files_place(block: &Block) -> Place {
    let stated = [
        ("profile", block.profile.is_some()),
        ("shared_credentials_files", !block.shared_credentials_files.is_empty()),
        ("shared_config_files", !block.shared_config_files.is_empty()),
    ];
    stated.into_iter().find(|(_, is_set)| *is_set).map(|(name, _)| Place::named(name)).unwrap_or_default()
}

/// The environment, with the arguments that are another way to set a variable.
fn with_overrides(block: &Block, env: &Environment) -> Environment {
    let mut env = env.clone();
    let overrides = [
        ("AWS_ENDPOINT_URL_SSO", block.endpoints.first().and_then(|endpoints| endpoints.sso.clone())),
        ("AWS_EC2_METADATA_SERVICE_ENDPOINT", block.ec2_metadata_service_endpoint.clone()),
        ("AWS_EC2_METADATA_DISABLED", block.skip_metadata_api_check.map(|skip| skip.to_string())),
    ];
    for (name, value) in overrides {
        if let Some(value) = value {
            env.set(name, value);
        }
    }
    env
}

fn settings(block: &Block, env: &Environment) -> Settings {
    // Any part of a key selects keys. Validation refuses half a key, and so does signing.
    let has_keys = block.access_key.is_some() || block.secret_key.is_some() || block.token.is_some();
    let [id, secret] = [&block.access_key, &block.secret_key].map(|part| part.as_deref().unwrap_or_default());
    Settings {
        order: Order::Go,
        origin: Some("the provider block".to_owned()),
        // STS is the only service in play.
        region: block.sts_region.clone().or(block.region.clone()),
        profile: block.profile.clone(),
        keys: has_keys.then(|| Keys::new(id, secret, block.token.as_deref())),
        web_identity: block.assume_role_with_web_identity.first().map(web_identity),
        assume_roles: roles(block).map(assume_role).collect(),
        config_files: block.shared_config_files.clone(),
        credentials_files: block.shared_credentials_files.clone(),
        sts_endpoint: block.endpoints.first().and_then(|endpoints| endpoints.sts.clone()),
        // As in the aws provider, false leaves the choice to the environment and the profile.
        use_fips: block.use_fips_endpoint.then_some(true),
        use_dual_stack: block.use_dualstack_endpoint.then_some(true),
        ca_bundle: block.custom_ca_bundle.as_ref().map(|path| env.expand(path)),
        proxy: proxy(block, env),
        ..Settings::default()
    }
}

fn roles(block: &Block) -> impl Iterator<Item = &Role> {
    block.assume_role.iter().filter(|role| !role.role_arn.is_empty())
}

fn assume_role(role: &Role) -> AssumeRole {
    AssumeRole {
        session_name: role.session_name.clone(),
        external_id: role.external_id.clone(),
        duration: role.duration.as_deref().and_then(parse_duration),
        policy: role.policy.clone(),
        policy_arns: role.policy_arns.clone(),
        source_identity: role.source_identity.clone(),
        tags: role.tags.clone(),
        transitive_tag_keys: role.transitive_tag_keys.clone(),
        ..AssumeRole::new(&role.role_arn)
    }
}

fn web_identity(role: &Role) -> WebIdentity {
    let token = match (&role.web_identity_token, &role.web_identity_token_file) {
        (Some(token), _) => WebIdentityToken::Value(Secret::new(token)),
        (None, Some(file)) => WebIdentityToken::File(file.clone()),
        (None, None) => WebIdentityToken::FromEnvironment,
    };
    WebIdentity { role: assume_role(role), token }
}

fn proxy(block: &Block, env: &Environment) -> Option<Proxy> {
    block.https_proxy.as_ref().or(block.http_proxy.as_ref()).or(block.no_proxy.as_ref())?;
    let variable = |name: &str| env.get(name).or(env.get(&name.to_lowercase()));
    let url = block.https_proxy.as_deref().or(variable("HTTPS_PROXY")).or(block.http_proxy.as_deref())?;
    let except = block.no_proxy.as_deref().or(variable("NO_PROXY"));
    Some(Proxy { url: Secret::new(url), except: except.map(str::to_owned) })
}
