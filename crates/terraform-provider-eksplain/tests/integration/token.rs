use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::{fs, thread};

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
fn ready(arguments: Value) -> Value {
    json!({"version": 1, "ready": {"arguments": arguments, "required_files": []}})
}

fn signed_url(credential: &Value) -> String {
    let token = credential["status"]["token"].as_str().unwrap().strip_prefix("k8s-aws-v1.").unwrap();
    String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).unwrap()).unwrap()
}

#[test]
fn version_1_signs_with_the_stated_keys_in_the_requested_api_version() {
    let arguments = json!({"access_key": "STATEDKEY", "secret_key": "made-up", "region": "eu-west-1"});
    let output = token_command()
        .env(VARIABLE, ready(arguments).to_string())
        .env("KUBERNETES_EXEC_INFO", r#"{"apiVersion": "client.authentication.k8s.io/v1"}"#)
        .envs(crate::plugin::HANDSHAKE)
        .output()
        .unwrap();
    let credential: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(credential["apiVersion"], "client.authentication.k8s.io/v1");
    let url = signed_url(&credential);
    assert!(url.starts_with("https://sts.eu-west-1.amazonaws.com/"), "{url}");
    assert!(url.contains("X-Amz-Credential=STATEDKEY%2F"), "{url}");
}

#[test]
fn the_stated_sso_endpoint_is_asked() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let sso = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let keys = json!({"accessKeyId": "SSOKEY", "secretAccessKey": "made-up", "expiration": 9_000_000_000_000_u64});
        let body = json!({"roleCredentials": keys}).to_string();
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    });
    let home = tempfile::tempdir().unwrap();
    let aws = home.path().join(".aws");
    fs::create_dir_all(aws.join("sso/cache")).unwrap();
    let config = "[profile sso]\nsso_session = work\nsso_account_id = 111111111111\nsso_role_name = Admin\n\
                  [sso-session work]\nsso_start_url = https://example.invalid/start\nsso_region = eu-west-1\n";
    fs::write(aws.join("config"), config).unwrap();
    let login = json!({"accessToken": "made-up", "expiresAt": "2999-01-01T00:00:00Z"});
    // Named for the SHA-1 of `work`.
    fs::write(aws.join("sso/cache/e274eeff768c6396088ec6eb091f4bf4d47ab1e0.json"), login.to_string()).unwrap();

    let handover = ready(json!({"profile": "sso", "endpoints": [{"sso": sso}]}));
    let mut command = token_command();
    // The proxy keeps a call to the usual host on this machine.
    command.env(VARIABLE, handover.to_string()).env("HOME", home.path()).env("HTTPS_PROXY", &sso);
    let output = command.output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(signed_url(&serde_json::from_slice(&output.stdout).unwrap()).contains("X-Amz-Credential=SSOKEY%2F"));
}

#[test]
fn without_usable_arguments_it_never_signs_as_the_ambient_identity() {
    assert!(refusal(&mut token_command()).contains("is not set"));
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
