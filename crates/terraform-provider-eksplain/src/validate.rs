//! Faults of a provider block that show without the environment. What is not known yet is given the benefit.

use serde_json::Value;

use crate::diagnostic::Place;
use crate::plugin::messages::Diagnostic;
use crate::plugin::value::Arguments;
use crate::schema;

/// Well above any real chain. Each role is one call to STS for each token.
const MAX_ROLES: usize = 16;

pub fn validate(arguments: &Arguments) -> Vec<Diagnostic> {
    let mut validator = Validator { arguments, found: Vec::new() };
    validator.forms();
    validator.keys();
    validator.roles();
    validator.web_identity();
    validator.at_most_one(&Place::named("allowed_account_ids"), &Place::named("forbidden_account_ids"));
    validator.found
}

struct Validator<'a> {
    arguments: &'a Arguments,
    found: Vec<Diagnostic>,
}

impl Validator<'_> {
    fn has(&self, place: &Place) -> bool {
        self.arguments.get(place).is_some()
    }

    fn forms(&mut self) {
        let unknown = &self.arguments.unknown;
        schema::each_value(&mut self.arguments.known.clone(), &mut |argument, place, value| {
            let outcome = match (value.as_str(), argument.check) {
                (Some(text), Some(check)) => check(text),
                (None, _) if !unknown.iter().any(|unknown| unknown.is_within(place)) => Err("strings, with no null"),
                _ => Ok(()),
            };
            if let Err(form) = outcome {
                self.found.push(place.error(format!("Invalid {}", argument.name), format!("{place} takes {form}.")));
            }
        });
    }

    fn keys(&mut self) {
        for (given, needed) in [("access_key", "secret_key"), ("secret_key", "access_key"), ("token", "access_key")] {
            if self.has(&Place::named(given)) && self.arguments.lacks(&Place::named(needed)) {
                let detail = format!("{given} is set without {needed}. Keys are never completed from the environment.");
                self.found.push(Place::named(given).error("Incomplete keys", detail));
            }
        }
    }

    fn roles(&mut self) {
        let blocks = Place::named("assume_role");
        let count = self.arguments.get(&blocks).and_then(Value::as_array).map_or(0, Vec::len);
        if count > MAX_ROLES {
            let detail = format!("A chain may have {MAX_ROLES} assume_role blocks, and this has {count}.");
            self.found.push(blocks.index(MAX_ROLES).error("Too many roles", detail));
        }
        for block in (0..count).map(|index| blocks.index(index)) {
            if self.arguments.lacks(&block.attribute("role_arn")) {
                // The aws provider lets a lone block be empty, and modules use that to make the role optional.
                self.found.push(match count {
                    1 => block.warning("No role is assumed", "assume_role has no role_arn, so the block is ignored."),
                    _ => block.error("Missing role_arn", format!("{block} is part of a chain, and has no role_arn.")),
                });
            }
        }
    }

    fn web_identity(&mut self) {
        let block = Place::named("assume_role_with_web_identity").index(0);
        self.at_most_one(&block.attribute("web_identity_token"), &block.attribute("web_identity_token_file"));
        if self.has(&block) && self.has(&Place::named("access_key")) {
            let detail = "access_key wins over assume_role_with_web_identity, as in the aws provider. Remove one.";
            self.found.push(block.warning("Web identity is ignored", detail));
        }
    }

    fn at_most_one(&mut self, first: &Place, second: &Place) {
        if self.has(first) && self.has(second) {
            self.found.push(second.error("Conflicting arguments", format!("Set {first} or {second}, not both.")));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::diagnostic::has_error;

    const ROLE: &str = "arn:aws:iam::111122223333:role/deploy";

    fn summaries(known: Value, unknown: &[Place]) -> Vec<String> {
        validate(&Arguments { known, unknown: unknown.to_vec() }).into_iter().map(|found| found.summary).collect()
    }

    #[test]
    fn each_fault_is_found() {
        let web_identity = json!([{"web_identity_token": "t", "web_identity_token_file": "f"}]);
        let cases = [
            (json!({"access_key": "a"}), "Incomplete keys"),
            (json!({"token": "t"}), "Incomplete keys"),
            (json!({"assume_role": [{"role_arn": ROLE}, {}]}), "Missing role_arn"),
            (json!({"assume_role": [{"role_arn": ROLE, "policy_arns": ["x"]}]}), "Invalid policy_arns"),
            (json!({"assume_role": vec![json!({"role_arn": ROLE}); MAX_ROLES + 1]}), "Too many roles"),
            (json!({"assume_role_with_web_identity": web_identity}), "Conflicting arguments"),
            (json!({"shared_config_files": [null]}), "Invalid shared_config_files"),
        ];
        for (block, summary) in cases {
            assert_eq!(summaries(block, &[]), [summary]);
        }
    }

    #[test]
    fn unknown_values_are_not_faults() {
        let block = json!({"access_key": "a", "assume_role": [{}, {"role_arn": ROLE}], "shared_config_files": [null]});
        let unknown = [
            Place::named("secret_key"),
            Place::named("assume_role").index(0).attribute("role_arn"),
            Place::named("shared_config_files").index(0),
        ];
        assert_eq!(summaries(block, &unknown), [""; 0]);
    }

    #[test]
    fn a_lone_empty_role_is_only_a_warning() {
        let found = validate(&Arguments { known: json!({"assume_role": [{}]}), unknown: Vec::new() });
        assert_eq!(found.len(), 1);
        assert!(!has_error(&found));
    }
}
