use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::{provider, refusal};

const VARIABLE: &str = "EKSPLAIN_PROVIDER_ARGUMENTS";

fn token_command() -> Command {
    let mut command = provider();
    command.args(["token", "--cluster-name", "demo"]);
    command.envs([("AWS_ACCESS_KEY_ID", "AMBIENTKEY"), ("AWS_SECRET_ACCESS_KEY", "made-up")]);
    command
}

/// Plans made by any release hold this form, so it must go on working.
#[test]
fn version_1_signs_with_the_stated_keys_in_the_requested_api_version() {
    let arguments = json!({"access_key": "STATEDKEY", "secret_key": "made-up", "region": "eu-west-1"});
    let handover = json!({"version": 1, "ready": {"arguments": arguments, "required_files": []}});
    let output = token_command()
        .env(VARIABLE, handover.to_string())
        .env("KUBERNETES_EXEC_INFO", r#"{"apiVersion": "client.authentication.k8s.io/v1"}"#)
        .envs(crate::plugin::HANDSHAKE)
        .output()
        .unwrap();
    let credential: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(credential["apiVersion"], "client.authentication.k8s.io/v1");
    let token = credential["status"]["token"].as_str().unwrap().strip_prefix("k8s-aws-v1.").unwrap();
    let url = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).unwrap()).unwrap();
    assert!(url.starts_with("https://sts.eu-west-1.amazonaws.com/"), "{url}");
    assert!(url.contains("X-Amz-Credential=STATEDKEY%2F"), "{url}");
}

#[test]
fn without_usable_arguments_it_never_signs_as_the_ambient_identity() {
    assert!(refusal(&mut token_command()).contains("is not set"));
    let ready = |arguments: Value| json!({"version": 1, "ready": {"arguments": arguments, "required_files": []}});
    let cases = [
        (json!("hush"), "is damaged"),
        (json!({"version": 2, "other": "hush"}), "version 2"),
        (json!({"version": 1, "waiting": {"argument": "profile"}}), "profile is not known until apply"),
        (ready(json!({"assume_role": "hush"})), "is damaged"),
        (ready(json!({"later_argument": "hush"})), "is damaged"),
        (ready(json!({"secret_key": "hush"})), "keys from the provider block"),
    ];
    for (handover, expected) in cases {
        let complaint = refusal(token_command().env(VARIABLE, handover.to_string()));
        assert!(complaint.contains(expected) && !complaint.contains("hush"), "{complaint}");
    }
}

#[test]
fn a_client_that_left_out_the_arguments_is_not_kept_waiting() {
    let complaint = refusal(provider().envs(crate::plugin::HANDSHAKE).env("KUBERNETES_EXEC_INFO", "{}"));
    assert!(complaint.contains("--cluster-name"), "{complaint}");
}
