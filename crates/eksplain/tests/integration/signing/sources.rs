//! Each source of credentials, working and failing.

use std::fs::File;
use std::net::TcpListener;

use serde_json::json;

use super::{DEPLOY, Run, SECRET, Shell};

const SSO: &str = "[profile sso]\nsso_session = work\nsso_account_id = 111111111111\nsso_role_name = Admin\n\
    [sso-session work]\nsso_region = eu-west-1\nsso_start_url = https://example.invalid/start\n";
/// Named for the SHA-1 of `work`.
const SSO_LOGIN: &str = ".aws/sso/cache/e274eeff768c6396088ec6eb091f4bf4d47ab1e0.json";

#[test]
fn no_credentials_or_an_unknown_profile() {
    let shell = Shell::new();
    shell.token("").env_remove("AWS_ACCESS_KEY_ID").fails_with(&["no credentials in the environment", "AWS_PROFILE"]);
    shell.token("--profile nope").fails_with(&["`nope` is not in", ".aws/config"]);
    shell.token("").env("AWS_PROFILE", "nope").fails_with(&["AWS_PROFILE names the profile `nope`"]);
    shell.token("").env("AWS_CREDENTIAL_EXPIRATION", "2020-01-01T00:00:00Z").fails_with(&["expired at 2020"]);
}

#[test]
fn keys_from_variables_of_ones_own() {
    let shell = Shell::new();
    let mut command = shell.token("--keys-from-env MY_ID,MY_SECRET");
    command.env("MY_ID", "AKIAMINE").env("AWS_SESSION_TOKEN", "stray").env("AWS_PROFILE", "nope");
    command.fails_with(&["--keys-from-env", "secret key is not set"]);
    let token = command.env("MY_SECRET", SECRET).signed();
    assert_eq!((token.key_id.as_str(), token.temporary), ("AKIAMINE", false));
    shell.token(&format!("--keys-from-env AKIAMINE,{SECRET}")).fails_with(&["names of two or three variables"]);
}

#[test]
fn a_denied_role_names_its_step_and_hides_what_sts_quotes() {
    let shell = Shell::new();
    let mut command = shell.token("--profile deploy --role arn:aws:iam::111111111111:role/denied");
    command.fails_with(&[
        "profile deploy",
        "AssumeRole on arn:aws:iam::111111111111:role/denied",
        "[secret]",
        "trust policy",
    ]);
    shell.token("--role deploy").fails_with(&["not the ARN of a role"]);
}

#[test]
fn a_hanging_sts_is_given_up() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let flags = format!("--profile deploy --sts-endpoint http://{}", silent.local_addr().unwrap());
    Shell::new().token(&flags).fails_with(&["profile deploy", "no answer within 6 s"]);
}

#[test]
fn a_damaged_ca_bundle_is_an_error() {
    let shell = Shell::new();
    shell.write("ca.pem", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");
    shell.token("--profile deploy --ca-bundle ca.pem").fails_with(&["ca.pem is not a list of PEM certificates"]);
}

#[test]
fn an_mfa_code_is_asked_for_once() {
    let shell = Shell::new();
    shell.configure(
        "mfa_serial = arn:aws:iam::111111111111:mfa/ada\nexternal_id = partner-id\nduration_seconds = 1800\n",
    );
    shell.write("code", "123456\n");
    let with_code = |flags| shell.token(flags).stdin(File::open(shell.path("code")).unwrap()).signed().key_id;
    assert_eq!(with_code("--profile deploy"), "ASIA-deploy");
    assert_eq!(with_code("--profile deploy --role arn:aws:iam::111111111111:role/inner"), "ASIA-inner");
    let calls = shell.aws.requests_with("TokenCode=123456");
    assert!(matches!(calls.as_slice(), [call] if call.contains("partner-id") && call.contains("=1800")), "{calls:?}");
}

#[test]
fn web_identity_is_cached_by_its_token() {
    let shell = Shell::new();
    let mut command = shell.token("");
    command.env_remove("AWS_ACCESS_KEY_ID").env("AWS_ROLE_ARN", DEPLOY).env("AWS_WEB_IDENTITY_TOKEN_FILE", "jwt");
    command.fails_with(&["environment web identity", "jwt does not exist"]);
    for job in ["first", "first", "second"] {
        shell.write("jwt", job);
        assert_eq!(command.signed().key_id, "ASIA-deploy");
    }
    assert_eq!(shell.aws.requests_with("WithWebIdentity").len(), 2);
}

#[test]
fn sso_needs_a_current_login_even_with_a_cached_session() {
    let shell = Shell::new();
    shell.configure(SSO);
    let log_in = |end| shell.write(SSO_LOGIN, &json!({"accessToken": SECRET, "expiresAt": end}).to_string());
    shell.token("--profile sso").fails_with(&["no stored SSO login", "aws sso login --profile sso"]);
    log_in("2999-01-01T00:00:00Z");
    assert_eq!([(); 2].map(|()| shell.token("--profile sso").signed().key_id), ["ASIA-sso"; 2]);
    assert_eq!(shell.aws.requests_with("/federation/credentials").len(), 1);
    log_in("2020-01-01T00:00:00Z");
    shell.token("--profile sso").fails_with(&["profile sso (SSO)", "has expired", "aws sso login --profile sso"]);
}

#[test]
fn an_sso_login_is_refreshed() {
    let shell = Shell::new();
    shell.configure(SSO);
    let login = json!({
        "accessToken": "stale", "expiresAt": "2020-01-01T00:00:00Z", "refreshToken": SECRET, "region": "eu-west-1",
        "clientId": "id", "clientSecret": SECRET, "registrationExpiresAt": "2999-01-01T00:00:00Z",
    });
    shell.write(SSO_LOGIN, &login.to_string());
    assert_eq!(shell.token("--profile sso").signed().key_id, "ASIA-sso");
    assert!(shell.aws.requests_with("/federation/credentials")[0].contains("refreshed"));
}

#[test]
fn a_console_login_is_used_while_it_lasts() {
    let shell = Shell::new();
    shell.configure("[profile console]\nlogin_session = arn:aws:iam::111111111111:user/admin\n");
    let log_in = |end| {
        let keys =
            json!({"accessKeyId": "ASIA-console", "secretAccessKey": SECRET, "sessionToken": "s", "expiresAt": end});
        // Named for the SHA-256 of the ARN.
        let name = ".aws/login/cache/c22c272245a484495270877cc90684a91f1cb2cb4e6f04eaef6d1731656c0808.json";
        shell.write(name, &json!({"accessToken": keys}).to_string());
    };
    log_in("2999-01-01T00:00:00Z");
    assert_eq!(shell.token("--profile console").signed().key_id, "ASIA-console");
    log_in("2020-01-01T00:00:00Z");
    shell.token("--profile console").fails_with(&["run `aws login`"]);
}

#[test]
fn a_credential_process() {
    let shell = Shell::new();
    shell.configure("[profile process]\ncredential_process = get-keys 'two words'\n");
    shell.token("--profile process").fails_with(&["no program `get-keys`"]);
    let prints = |json: String| shell.install_script("get-keys", &format!("[ \"$1\" = 'two words' ] && echo '{json}'"));
    prints(json!({"Version": 1, "AccessKeyId": "AKIAPROCESS", "SecretAccessKey": SECRET}).to_string());
    assert_eq!(shell.token("--profile process").signed().key_id, "AKIAPROCESS");
    prints(format!("{{\"SecretAccessKey\": {SECRET}"));
    shell.token("--profile process").fails_with(&["profile process (credential_process)", "not JSON"]);
    shell.install_script("get-keys", "exit 7");
    shell.token("--profile process").fails_with(&["`get-keys` failed", "7"]);
}

#[test]
fn a_process_that_runs_itself_is_stopped() {
    let shell = Shell::new();
    shell.install_eksplain_as("eksplain");
    shell.configure("[profile loop]\ncredential_process = eksplain token --profile loop --format credential-process\n");
    let (code, stdout, stderr) = shell.token("--profile loop").finish();
    assert!(code == 2 && stdout.is_empty() && stderr.contains("running itself"), "{stderr}");
}

#[test]
fn container_and_instance_roles() {
    let shell = Shell::new();
    let mut command = shell.token("");
    command.env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_EC2_METADATA_DISABLED").env_remove("AWS_REGION");
    let token = command.signed();
    assert_eq!((token.key_id.as_str(), token.region.as_str()), ("ASIA-instance", "cn-north-1"));

    let container = |path| format!("{}/{path}", shell.aws.url);
    assert_eq!(
        command.env("AWS_CONTAINER_CREDENTIALS_FULL_URI", container("container")).signed().key_id,
        "ASIA-container"
    );
    command.env("AWS_CONTAINER_CREDENTIALS_FULL_URI", container("broken")).fails_with(&["container role"]);
    let without_scheme = shell.aws.url.trim_start_matches("http://");
    command.env("AWS_CONTAINER_CREDENTIALS_FULL_URI", without_scheme).fails_with(&["does not start with http://"]);
}
