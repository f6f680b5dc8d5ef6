//! The forms of single arguments. A complaint never quotes the value, which may be a secret in the wrong place.

use std::time::Duration;

use eksplain_aws::{RoleArn, checked_region, parse_duration};
use tonic::codegen::http::Uri;

/// On failure, what the value must be.
pub type Check = fn(&str) -> Result<(), &'static str>;

fn require(holds: bool, form: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(form) }
}

pub fn region(text: &str) -> Result<(), &'static str> {
    require(checked_region(text).is_ok(), "the name of a region, such as eu-west-1")
}

pub fn role_arn(text: &str) -> Result<(), &'static str> {
    let is_role = RoleArn::parse(text).is_some() && text.contains(":role/");
    require(is_role, "the ARN of a role, such as arn:aws:iam::111122223333:role/deploy")
}

pub fn policy_arn(text: &str) -> Result<(), &'static str> {
    let fields: Vec<&str> = text.splitn(6, ':').collect();
    let is_policy = matches!(fields[..], ["arn", _, "iam", "", _, resource] if resource.starts_with("policy/"));
    require(is_policy, "the ARN of a policy, such as arn:aws:iam::aws:policy/ReadOnlyAccess")
}

pub fn account(text: &str) -> Result<(), &'static str> {
    require(text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit()), "an account id of 12 digits, in quotes")
}

pub fn duration(text: &str) -> Result<(), &'static str> {
    let allowed = Duration::from_mins(15)..=Duration::from_hours(12);
    require(parse_duration(text).is_some_and(|it| allowed.contains(&it)), "a duration from 15m to 12h, such as 1h30m")
}

pub fn session_name(text: &str) -> Result<(), &'static str> {
    require(is_word(text, 64, "_+=,.@-"), "2 to 64 letters, digits and characters of _+=,.@-")
}

pub fn external_id(text: &str) -> Result<(), &'static str> {
    require(is_word(text, 1224, "_+=,.@:/-"), "2 to 1224 letters, digits and characters of _+=,.@:/-")
}

fn is_word(text: &str, max_length: usize, punctuation: &str) -> bool {
    (2..=max_length).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

pub fn policy(text: &str) -> Result<(), &'static str> {
    require(serde_json::from_str::<serde_json::Value>(text).is_ok_and(|it| it.is_object()), "a policy in JSON")
}

pub fn url(text: &str) -> Result<(), &'static str> {
    let is_web = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some();
    require(text.parse().is_ok_and(is_web), "a URL that starts with https:// or http://")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_check_tells_right_from_wrong() {
        let cases: [(Check, &[&str], &[&str]); 9] = [
            (region, &["cn-north-1"], &["US East", "a.example/"]),
            (
                role_arn,
                &["arn:aws-cn:iam::111122223333:role/team/deploy"],
                &["deploy", "arn:aws:iam::111122223333:user/ci", "arn:aws:sts::111122223333:assumed-role/deploy/x"],
            ),
            (policy_arn, &["arn:aws:iam::aws:policy/a/b"], &["arn:aws:iam::111122223333:role/deploy", "arn:"]),
            (account, &["012345678901"], &["12345678901", "01234567890x"]),
            (duration, &["15m", "900s", "1h30m", "12h"], &["899s", "12h1s", "3600", "-1h", "an hour"]),
            (session_name, &["ci@example.com"], &["x", "two words", "é€"]),
            (external_id, &["a:b/c"], &["a b"]),
            (policy, &["{}"], &["{", "[]"]),
            (url, &["http://127.0.0.1:4566", "https://u:p@proxy"], &["sts.example.com", "ftp://host", "https://"]),
        ];
        for (check, right, wrong) in cases {
            right.iter().for_each(|text| assert_eq!(check(text), Ok(()), "{text}"));
            wrong.iter().for_each(|text| assert!(check(text).is_err(), "{text}"));
        }
    }
}
