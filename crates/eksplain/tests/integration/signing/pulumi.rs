//! The ciphertexts were made with Python's `cryptography`, in Pulumi's format.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::{DEPLOY, Run, SECRET, Shell};

const PASSPHRASE: &str = "eksplain-test";
/// The key that the passphrase derives, which the mock of KMS also answers with.
pub const DATA_KEY: &str = "pu0sSyn/Ec5orHP7FN2QI5y+Nwnr0G0TRH+QdRuwmOk=";
const SALT: &str = "encryptionsalt: v1:AQIDBAUGBwg=:v1:AQEBAQEBAQEBAQEB:uf/ujsaLkeyBYXdXHpS9jADAdcClkw==\n";
/// `STACKKEY` and `not-a-real-secret-key`.
const SEALED_KEYS: &str = "config:
  aws:region: us-west-2
  aws:accessKey:
    secure: v1:AwMDAwMDAwMDAwMD:0RWZHd7l5/7XQweQNU8U4t6DalQSxImV
  aws:secretKey:
    secure: v1:AgICAgICAgICAgIC:pdJMazMy6/q/YeL6Y1TN3OxIUT59dewE70yRlU71az/krAd5dA==
  app:other:
    secure: not even ciphertext
";
const SEALED_DEPLOY: &str =
    "v1:BAQEBAQEBAQEBAQE:CJ5A336j0pLhI4usV1Hcgkvi6X4ovFNlAIhFy45b/z31CKx6JITSV08QXEYVm0IR5LC/P/A=";

impl Shell {
    pub fn write_stack(&self, text: &str) {
        self.write("Pulumi.yaml", "name: app\nruntime: nodejs\n");
        self.write("Pulumi.dev.yaml", text);
    }

    fn stack_token(&self) -> Command {
        let mut command = self.token("--pulumi-stack dev");
        command.env("PULUMI_CONFIG_PASSPHRASE", PASSPHRASE).env("AWS_SESSION_TOKEN", "stray");
        command
    }
}

#[test]
fn passphrase_secrets_beat_all_that_is_ambient_and_only_the_token_is_kept() {
    let shell = Shell::new();
    shell.write_stack(&format!("{SALT}{SEALED_KEYS}"));
    let token = shell.stack_token().env("AWS_PROFILE", "nope").signed();
    assert_eq!((token.key_id.as_str(), token.region.as_str(), token.temporary), ("STACKKEY", "us-west-2", false));

    let [entry] = shell.cache_entries().try_into().unwrap();
    let entry = fs::read_to_string(entry).unwrap();
    let cached = entry.lines().nth(1).unwrap().split(' ').nth(1).unwrap();
    assert_eq!(shell.stack_token().args(["--format", "token"]).stdout_text().trim(), cached);
    assert_eq!(entry.split_whitespace().count(), 3, "a checksum, an expiry and a token");

    shell
        .write_stack(&format!("{SALT}{SEALED_KEYS}  aws:assumeRoles:\n  - roleArn: {{secure: \"{SEALED_DEPLOY}\"}}\n"));
    assert_eq!(shell.stack_token().signed().key_id, "ASIA-deploy");
}

#[test]
fn the_passphrase_is_found_as_pulumi_finds_it() {
    let shell = Shell::new();
    shell.write_stack(&format!("{SALT}{SEALED_KEYS}"));
    shell.write("phrase", &format!(" {PASSPHRASE}\n"));
    let mut command = shell.token("--pulumi-stack dev");
    command.fails_with(&["Pulumi stack dev", "set PULUMI_CONFIG_PASSPHRASE"]);
    command.env("PULUMI_CONFIG_PASSPHRASE_FILE", "phrase").env("PULUMI_CONFIG_PASSPHRASE", "");
    command.fails_with(&["Pulumi stack dev", "incorrect passphrase"]);
    assert_eq!(command.env_remove("PULUMI_CONFIG_PASSPHRASE").signed().key_id, "STACKKEY");
}

#[test]
fn awskms_secrets_are_opened_with_the_urls_own_profile() {
    let shell = Shell::new();
    let provider = "secretsprovider: awskms://alias/state?region=eu-north-1&profile=keys&context_team=a%20b";
    shell.write_stack(&format!("{provider}\nencryptedkey: YmxvYg==\n{SEALED_KEYS}"));
    assert_eq!([(); 2].map(|()| shell.stack_token().signed().key_id), ["STACKKEY"; 2]);
    let [call] = shell.aws.requests_with("Decrypt").try_into().unwrap();
    let parts = ["Credential=AKIAFILE/", "/eu-north-1/kms/", r#""CiphertextBlob":"YmxvYg==""#, r#""team":"a b""#];
    assert!(parts.iter().all(|part| call.contains(part)), "{call}");
}

#[test]
fn other_secrets_and_esc_take_the_pulumi_command() {
    let shell = Shell::new();
    shell.write_stack(SEALED_KEYS);
    shell.stack_token().fails_with(&["Pulumi Cloud", "`pulumi` command"]);
    shell.write_stack("environment: [aws-login]\nconfig:\n  aws:profile: keys\n");
    shell.stack_token().fails_with(&["ESC", "`pulumi` command"]);

    let config = json!({
        "aws:accessKey": {"value": "AKIACLOUD"},
        "aws:secretKey": {"value": SECRET, "secret": true},
        "aws:assumeRole": {"value": "{}", "objectValue": {"roleArn": DEPLOY}},
    });
    shell.install_script("pulumi", &format!("[ \"$5\" = --stack=dev ] && echo '{config}'"));
    assert_eq!(shell.stack_token().signed().key_id, "ASIA-deploy");
    assert!(shell.aws.assumed()[0].contains("Credential=AKIACLOUD/"));
}

#[test]
fn roles_are_assumed_in_order_with_all_their_arguments() {
    let shell = Shell::new();
    let roles = json!([
        {"roleArn": DEPLOY, "sessionName": "one", "duration": "30m", "tags": {"team": "a"}, "transitiveTagKeys": ["team"]},
        {"roleArn": "arn:aws:iam::111111111111:role/inner", "externalId": "id", "sourceIdentity": "ada", "policyArns": ["p"]},
    ]);
    shell.write_stack(&format!("config:\n  aws:config:profile: keys\n  aws:assumeRoles: '{roles}'\n"));
    assert_eq!(shell.stack_token().signed().key_id, "ASIA-inner");
    let [first, second] = shell.aws.assumed().try_into().unwrap();
    let has = |call: &str, parts: &[&str]| assert!(parts.iter().all(|part| call.contains(part)), "{call}");
    has(&first, &["=AKIAFILE/", "Name=one", "Seconds=1800", "Tags.member.1.Value=a", "TagKeys.member.1=team"]);
    has(&second, &["=ASIA-deploy/", "ExternalId=id", "SourceIdentity=ada", "PolicyArns.member.1.arn=p"]);
}

#[test]
fn the_project_is_found_above_and_may_move_its_stack_files() {
    let shell = Shell::new();
    shell.write("infra/Pulumi.yml", "name: app\nstackConfigDir: stacks\nconfig:\n  aws:profile: {value: keys}\n");
    shell.write("infra/stacks/Pulumi.dev.yml", "config:\n  aws:region: eu-south-1\n");
    shell.write("infra/src/index.ts", "");
    let token = shell.token("--pulumi-stack org/app/dev --pulumi-dir infra/src").signed();
    assert_eq!((token.key_id.as_str(), token.region.as_str()), ("AKIAFILE", "eu-south-1"));
}

#[test]
fn a_stack_that_cannot_be_used_never_falls_back() {
    let shell = Shell::new();
    shell.stack_token().fails_with(&["no Pulumi.yaml"]);
    for (stack, complaint) in [
        ("", "sets no keys, profile or role"),
        ("config:\n  aws:accessKey: AKIAHALF\n", "only some of its keys"),
        ("config:\n  aws:profile: nope\n", "`nope` is not in"),
        ("config:\n  aws:profile: [keys]\n", "dev: profile has the wrong form"),
        (&format!("config:\n  aws:profile: keys\n  aws:assumeRole: {DEPLOY}\n"), "dev: assumeRole has the wrong form"),
        (&format!("config:\n  aws:secretKey: [{SECRET}\n"), "Pulumi.dev.yaml"),
        (&format!("encryptionsalt: v1:x\n{SEALED_KEYS}"), "encryptionsalt is damaged"),
        (&format!("{SALT}{}", SEALED_KEYS.replace("0RWZ", "AAAA")), "secrets is damaged"),
    ] {
        shell.write_stack(stack);
        shell.stack_token().fails_with(&[complaint]);
    }
    shell.token("--pulumi-stack prod").fails_with(&["has no file", "Pulumi.prod.yaml"]);
}
