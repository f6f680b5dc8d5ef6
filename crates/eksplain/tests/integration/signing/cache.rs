use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::thread;

use jiff::Timestamp;
use serde_json::Value;

use super::{DEPLOY, Run, Shell};

#[test]
fn a_session_is_reused_by_the_same_source_alone() {
    let shell = Shell::new();
    let flags = format!("--role {DEPLOY}");
    shell.token(&flags).signed();
    shell.token(&flags).signed();
    assert_eq!(shell.aws.assumed().len(), 1);
    shell.token(&flags).env("AWS_ACCESS_KEY_ID", "AKIAANOTHER").signed();
    shell.token(&flags).env("AWS_SECRET_ACCESS_KEY", "another").signed();
    shell.token(&flags).args(["--external-id", "another"]).signed();
    shell.token(&flags).arg("--no-cache").signed();
    assert_eq!((shell.aws.assumed().len(), shell.cache_entries().len()), (5, 4));
}

#[test]
fn holds_no_long_lived_key_and_is_owner_only() {
    let shell = Shell::new();
    shell.token(&format!("--role {DEPLOY}")).env("AWS_SECRET_ACCESS_KEY", "long-lived").signed();
    let [entry] = shell.cache_entries().try_into().unwrap();
    assert!(!fs::read_to_string(&entry).unwrap().contains("long-lived"));
    let modes = [&entry, entry.parent().unwrap()].map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o600, 0o700]);
}

#[test]
fn a_damaged_or_exposed_entry_is_ignored() {
    let shell = Shell::new();
    shell.token("--profile deploy").signed();
    let [entry] = shell.cache_entries().try_into().unwrap();
    let altered = fs::read_to_string(&entry).unwrap().replace("ASIA-deploy", "ASIA-altered");
    let damages: [&dyn Fn(); 4] = [
        &|| fs::write(&entry, &altered).unwrap(),
        &|| fs::write(&entry, b"\xff\x00").unwrap(),
        &|| fs::set_permissions(&entry, fs::Permissions::from_mode(0o644)).unwrap(),
        &|| fs::set_permissions(entry.parent().unwrap(), fs::Permissions::from_mode(0o777)).unwrap(),
    ];
    for (done, damage) in damages.iter().enumerate() {
        damage();
        assert_eq!(shell.token("--profile deploy").signed().key_id, "ASIA-deploy");
        assert_eq!(shell.aws.assumed().len(), done + 2);
    }
}

#[test]
fn parallel_calls_share_one_session() {
    let shell = Shell::new();
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(shell.token("--profile deploy").signed().key_id, "ASIA-deploy"));
        }
    });
    assert_eq!(shell.aws.assumed().len(), 1);
}

#[test]
fn a_brief_session_shortens_the_token_and_is_not_kept() {
    let shell = Shell::new();
    let text = shell.token("--role arn:aws:iam::111111111111:role/brief").stdout_text();
    let credential: Value = serde_json::from_str(&text).unwrap();
    let end: Timestamp = credential["status"]["expirationTimestamp"].as_str().unwrap().parse().unwrap();
    assert!(end.duration_since(Timestamp::now()).as_secs() <= 240, "{end}");
    assert!(shell.cache_entries().is_empty());
}

#[test]
fn a_passed_check_is_remembered_for_that_expectation_alone() {
    let shell = Shell::new();
    shell.token("--expect-account 222222222222").signed();
    shell.token("--expect-account 222222222222").signed();
    assert_eq!(shell.aws.requests_with("GetCallerIdentity").len(), 1);
    shell.token("--expect-account 111111111111").fails_with(&["not in account 111111111111"]);
}
