//! Where the AWS CLI and the Go SDK agree, and where they part. `e2e/test_token_precedence.py` asks the real CLI.

use eksplain_aws::{AssumeRole, Keys, Order, Settings};

use crate::{outline, plan, settings};

const CONFIG: &str = "
[profile empty]
region = eu-west-1
[profile role]
role_arn = first
source_profile = keys
[profile chain]
role_arn = second
source_profile = role
[profile circle]
role_arn = first
source_profile = circle-back
[profile circle-back]
role_arn = second
source_profile = circle
[profile own-source]
role_arn = first
source_profile = own-source
[profile no-source]
role_arn = first
[profile from-environment]
role_arn = first
credential_source = Environment
[profile from-nowhere]
role_arn = first
source_profile = empty
[profile keys-and-process]
credential_process = get-keys
[profile config-keys-and-process]
credential_process = get-keys
aws_access_key_id = CONFIG
aws_secret_access_key = secret
[profile keys-and-sso]
sso_session = work
sso_account_id = 111111111111
sso_role_name = Admin
[profile sso-and-process]
credential_process = get-keys
sso_session = work
sso_account_id = 111111111111
sso_role_name = Admin
[profile login-and-process]
credential_process = get-keys
login_session = arn:aws:iam::111111111111:user/admin
[profile web]
role_arn = of-profile
web_identity_token_file = /token
[sso-session work]
sso_start_url = https://example.invalid/start
sso_region = eu-west-1
";

type Variables<'a> = &'a [(&'a str, &'a str)];

const KEYS: Variables = &[("AWS_ACCESS_KEY_ID", "ENV"), ("AWS_SECRET_ACCESS_KEY", "secret")];
const WEB: Variables = &[("AWS_WEB_IDENTITY_TOKEN_FILE", "/token"), ("AWS_ROLE_ARN", "of-environment")];
const CONTAINER: Variables = &[("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://127.0.0.1/")];

fn credentials() -> String {
    let names = ["keys", "other", "own-source", "no-source", "keys-and-process", "keys-and-sso"];
    names.map(|name| format!("[{name}]\naws_access_key_id = {name}\naws_secret_access_key = secret\n")).concat()
}

fn both(named: Option<&str>, variables: &[Variables]) -> [String; 2] {
    [Order::Cli, Order::Go]
        .map(|order| outline(plan(&settings(order, named), &variables.concat(), CONFIG, &credentials())))
}

#[test]
fn environment_keys_beat_aws_profile_but_not_a_named_profile() {
    assert_eq!(both(None, &[KEYS, &[("AWS_PROFILE", "keys")]]), ["ENV", "ENV"]);
    assert_eq!(both(Some("keys"), &[KEYS]), ["keys", "keys"]);
    assert_eq!(both(Some("empty"), &[KEYS]), ["instance", "instance"]);
    assert_eq!(both(Some("empty"), &[KEYS, CONTAINER]), ["container", "container"]);
    assert_eq!(both(Some("empty"), &[KEYS, &[("AWS_EC2_METADATA_DISABLED", "TRUE")]]), ["error", "error"]);
    assert_eq!(both(Some("from-environment"), &[KEYS]), ["ENV > first", "ENV > first"]);
}

#[test]
fn a_profile_that_is_asked_for_must_exist() {
    assert_eq!(both(None, &[KEYS, &[("AWS_PROFILE", "missing")]]), ["error", "error"]);
    assert_eq!(both(Some("missing"), &[KEYS]), ["error", "error"]);
    assert_eq!(both(None, &[KEYS, &[("AWS_PROFILE", "")]]), ["error", "ENV"]);
    assert_eq!(both(None, &[&[("AWS_PROFILE", "keys"), ("AWS_DEFAULT_PROFILE", "other")]]), ["keys", "keys"]);
    assert_eq!(both(None, &[&[("AWS_DEFAULT_PROFILE", "other")]]), ["other", "other"]);
}

#[test]
fn web_identity_ranks_differently() {
    assert_eq!(both(None, &[KEYS, WEB]), ["ENV", "ENV"]);
    assert_eq!(both(None, &[WEB, &[("AWS_PROFILE", "keys")]]), ["web of-environment", "web of-environment"]);
    assert_eq!(both(None, &[WEB, &[("AWS_PROFILE", "role")]]), ["keys > first", "web of-environment"]);
    assert_eq!(both(Some("keys"), &[WEB]), ["keys", "keys"]);
    assert_eq!(both(Some("web"), &[WEB]), ["web of-profile", "web of-profile"]);
    let stray_role: Variables = &[("AWS_PROFILE", "web"), ("AWS_ROLE_ARN", "stray")];
    assert_eq!(both(None, &[stray_role]), ["web stray", "web of-profile"]);
}

#[test]
fn sources_within_one_profile_rank_differently() {
    assert_eq!(both(Some("keys-and-process"), &[]), ["keys-and-process", "keys-and-process"]);
    assert_eq!(both(Some("config-keys-and-process"), &[]), ["process", "CONFIG"]);
    assert_eq!(both(Some("keys-and-sso"), &[]), ["sso", "keys-and-sso"]);
    assert_eq!(both(Some("sso-and-process"), &[]), ["sso", "sso"]);
    assert_eq!(both(Some("login-and-process"), &[]), ["login", "login"]);
    assert_eq!(both(Some("no-source"), &[]), ["error", "no-source > first"]);
}

#[test]
fn partial_and_legacy_variables() {
    assert_eq!(both(None, &[&[("AWS_ACCESS_KEY_ID", "ENV")]]), ["error", "instance"]);
    assert_eq!(both(None, &[&[("AWS_ACCESS_KEY", "OLD"), ("AWS_SECRET_KEY", "secret")]]), ["instance", "OLD"]);
    assert_eq!(both(None, &[&[("AWS_ACCESS_KEY_ID", ""), ("AWS_SECRET_ACCESS_KEY", "")]]), ["instance", "instance"]);
}

#[test]
fn role_chains() {
    assert_eq!(both(Some("chain"), &[KEYS]), ["keys > first > second", "keys > first > second"]);
    assert_eq!(both(Some("own-source"), &[]), ["own-source > first", "own-source > first"]);
    assert_eq!(both(Some("circle"), &[]), ["error", "error"]);
    assert_eq!(both(Some("from-nowhere"), &[KEYS, CONTAINER]), ["error", "error"]);
}

#[test]
fn stated_keys_ignore_all_that_is_ambient() {
    let stated = Settings { keys: Some(Keys::new("STATED", "secret", None)), ..settings(Order::Go, None) };
    let ambient = [KEYS, &[("AWS_SESSION_TOKEN", "stray"), ("AWS_PROFILE", "missing")]].concat();
    let plan = plan(&stated, &ambient, "", "").unwrap();
    assert_eq!(plan.base, eksplain_aws::Base::Keys(Keys::new("STATED", "secret", None)));
    assert_eq!(plan.shadowed, ["environment keys"]);
}

#[test]
fn a_role_is_not_assumed_on_top_of_itself_when_so_asked() {
    let (with_path, plain) = ("arn:aws:iam::111111111111:role/team/Deploy", "arn:aws:iam::111111111111:role/deploy");
    let roles = |unless_current| {
        let assume_roles = vec![AssumeRole::new(with_path), AssumeRole { unless_current, ..AssumeRole::new(plain) }];
        plan(&Settings { assume_roles, ..Settings::default() }, KEYS, "", "").unwrap().roles.len()
    };
    assert_eq!([roles(true), roles(false)], [1, 2]);
}
