//! Arguments and output.

use serde_json::{Value, json};

use super::{DEPLOY, Run, Shell};

#[test]
fn static_keys_need_no_network_and_leave_no_file() {
    let shell = Shell::new();
    let token = shell.token("").signed();
    assert_eq!((token.key_id.as_str(), token.host.as_str()), ("AKIAOTHER", "sts.eu-west-1.amazonaws.com"));
    assert!(shell.aws.requests_with("").is_empty() && !shell.path(".cache").exists());
}

#[test]
fn a_custom_endpoint_serves_assume_role_and_is_not_signed() {
    let shell = Shell::new();
    let mut command = shell.token(&format!("--role-arn {DEPLOY} -e partner-id --region us-west-2"));
    let token = command.env("AWS_USE_FIPS_ENDPOINT", "true").signed();
    assert_eq!((token.key_id.as_str(), token.host.as_str()), ("ASIA-deploy", "sts-fips.us-west-2.amazonaws.com"));
    let call = &shell.aws.assumed()[0];
    assert!(call.contains("RoleSessionName=EKSGetTokenAuth") && call.contains("ExternalId=partner-id"), "{call}");
}

#[test]
fn answers_as_aws() {
    let shell = Shell::new();
    shell.install_eksplain_as("aws");
    let line =
        format!("aws --region cn-north-1 --no-cli-pager eks get-token --cluster-n demo --output json --role {DEPLOY}");
    let text = shell
        .command(&line)
        .env("KUBERNETES_EXEC_INFO", r#"{"apiVersion":"client.authentication.k8s.io/v1"}"#)
        .stdout_text();
    let start = "{\n    \"kind\": \"ExecCredential\",\n    \"apiVersion\": \"client.authentication.k8s.io/v1\",\n    \"spec\": {},";
    assert!(text.starts_with(start), "{text}");
    assert_eq!(shell.command(&line).signed().host, "sts.cn-north-1.amazonaws.com.cn");

    let bare = shell.command("aws eks get-token --cluster-id demo --query status.token --output text").stdout_text();
    assert!(bare.starts_with("k8s-aws-v1.") && bare.lines().count() == 1, "{bare}");
    assert!(shell.command("aws --version").stdout_text().starts_with("aws-cli/2."));
    shell.command("aws s3 ls").fails_with(&["only `aws eks get-token`"]);
    shell.command("aws eks get-token").fails_with(&["--cluster-name"]);
    shell.command("aws eks get-token --cluster-name demo --query status[0]").fails_with(&["--query"]);
}

#[test]
fn answers_as_the_authenticator() {
    let shell = Shell::new();
    shell.install_eksplain_as("aws-iam-authenticator");
    let text = shell.command("aws-iam-authenticator -i demo token --cache -v 4").stdout_text();
    assert_eq!(text.lines().count(), 1);
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["spec"], json!({"interactive": false}));

    let mut command = shell.command("aws-iam-authenticator token --token-only");
    command.env("KUBERNETES_AWS_AUTHENTICATOR_CLUSTER_ID", "demo").env("DEFAULT_ROLE", DEPLOY);
    assert!(command.stdout_text().starts_with("k8s-aws-v1."));
    let call = &shell.aws.assumed()[0];
    assert!(call.contains("RoleSessionName=aws-go-sdk-") && call.contains("DurationSeconds=900"), "{call}");

    shell.write("config.yaml", &format!("clusterID: demo\ndefaultRole: {DEPLOY}\n"));
    let mut command = shell.command("aws-iam-authenticator token -c config.yaml --forward-session-name");
    assert_eq!(command.env("AWS_SESSION_TOKEN", "session").signed().key_id, "ASIA-deploy");
    assert!(shell.aws.assumed()[1].contains("RoleSessionName=ada"));
}

#[test]
fn a_stray_default_role_does_not_touch_the_cli_form() {
    assert_eq!(Shell::new().token("").env("DEFAULT_ROLE", DEPLOY).signed().key_id, "AKIAOTHER");
}

#[test]
fn serves_credentials_to_other_tools() {
    let shell = Shell::new();
    let output = shell.command("eksplain token --profile deploy --format credential-process").output().unwrap();
    let keys: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&keys["Version"], &keys["AccessKeyId"]), (&json!(1), &json!("ASIA-deploy")));
    assert!(["SecretAccessKey", "SessionToken", "Expiration"].iter().all(|field| keys[field].is_string()));
}

#[test]
fn refuses_an_unexpected_identity() {
    let shell = Shell::new();
    shell.token("--expect-account 111111111111").fails_with(&["environment keys", "222222222222:user/state"]);
    shell.token("--profile keys --expect-role deploy").fails_with(&["not the role deploy"]);
    shell.token("--profile deploy --expect-role admin").fails_with(&["not the role admin"]);
    shell.token("--expect-account 1111").fails_with(&["12 digits"]);
    assert!(shell.aws.assumed().is_empty());
    let flags = format!("--profile deploy --expect-account 111111111111 --expect-role {DEPLOY}");
    assert_eq!(shell.token(&flags).signed().key_id, "ASIA-deploy");
}

#[test]
fn inspects_a_token() {
    let shell = Shell::new();
    shell.write("token.json", &shell.token("--profile keys").stdout_text());
    let text = shell.command("eksplain token --inspect token.json").stdout_text();
    assert!(
        text.starts_with("key id   AKIAFILE (long-term)\nregion   eu-west-1\n") && text.contains("(in 14 min)"),
        "{text}"
    );
    shell.command("eksplain token --inspect .aws/credentials").fails_with(&["not an EKS token"]);
}
