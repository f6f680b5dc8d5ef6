//! Laws of the evaluator, over small alphabets so that random parts often meet.

use eksplain_iam::{Decision, Policies, Policy, Principal, Request, Truth, evaluate, glob, text};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::spell;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// The two ids are never filled alike, and `<any>`, which may stand on both sides, never with a wildcard.
const FILLINGS: [(&str, &[&str]); 7] = [
    ("<account>", &["111111111111", "222222222222"]),
    ("<region>", &["us-east-1", "eu-west-1"]),
    ("<name>", &["a", "b", "a-b"]),
    ("<id>", &["a", "ab"]),
    ("<id 2>", &["b", "ba"]),
    ("<any>", &["", "a", "a:b", "/"]),
    ("<any pattern>", &["*", "", "?", "a"]),
];

fn filling() -> impl Strategy<Value = Vec<&'static str>> {
    FILLINGS.iter().map(|(_, values)| select(*values)).collect::<Vec<_>>()
}

fn fill(text: &str, filling: &[&str]) -> String {
    FILLINGS.iter().zip(filling).fold(text.to_owned(), |text, ((hole, _), value)| text.replace(hole, value))
}

fn word(extra: &'static [&'static str]) -> impl Strategy<Value = String> {
    let parts = ["a", "b", "-", ":", "/", "<name>", "<id>", "<id 2>", "<any>", "<region>", "us-east-1"];
    vec(select([&parts, extra].concat()), 0..4).prop_map(|parts| parts.concat())
}

fn statement(effects: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let resources =
        ["*", "arn:aws:s:*:<account>:a*", "arn:aws:s:<region>:*:<name>", "<any pattern>", "arn:aws:s:*:*:${s:a}"];
    let operators = ["StringEquals", "StringNotLike", "StringLikeIfExists", "ForAllValues:StringEquals", "Null"];
    let condition =
        (select(operators.to_vec()), select(vec!["s:a", "s:b", "s:<name>"]), select(vec!["a", "<name>", "true"]));
    let principals =
        ["*", "<account>", "111111111111", "arn:aws:iam::<account>:role/a", "arn:aws:iam::<account>:role/<name>"];
    (
        select(effects),
        (select(vec!["Action", "Action", "NotAction"]), select(vec!["*", "s:a", "s:b", "s:<any pattern>"])),
        (select(vec!["Resource", "Resource", "NotResource"]), select(resources.to_vec())),
        select(principals.to_vec()),
        proptest::option::of(condition),
    )
        .prop_map(|(effect, (action_key, action), (resource_key, resource), principal, condition)| {
            let condition = condition.map(|(operator, key, value)| json!({operator: {key: value}}));
            json!({"Effect": effect, action_key: action, resource_key: resource, "Principal": {"AWS": principal},
                   "Condition": condition})
        })
}

#[derive(Clone, Debug)]
struct World {
    /// Identity, resource, boundary, session and SCP. An empty one does not apply.
    layers: Vec<Vec<Value>>,
    resource: &'static str,
    key: (&'static str, &'static str),
}

fn world() -> impl Strategy<Value = World> {
    let layer = |most| vec(statement(&["Allow", "Allow", "Allow", "Allow", "Deny"]), 0..most);
    let resources = vec!["arn:aws:s:<region>:<account>:a", "arn:aws:s:us-east-1:111111111111:<name>"];
    let key = (select(vec!["s:a", "s:<name>"]), select(vec!["a", "b", "<name>"]));
    (vec![layer(5), layer(3), layer(2), layer(2), layer(2)], select(resources), key)
        .prop_map(|(layers, resource, key)| World { layers, resource, key })
}

impl World {
    fn decide(&self, render: impl Fn(&str) -> String) -> Decision {
        let parse = |statements: &Vec<Value>| {
            let document = render(&json!({"Version": "2012-10-17", "Statement": statements}).to_string());
            (!statements.is_empty()).then(|| Policy::parse(&serde_json::from_str(&document).unwrap()).unwrap())
        };
        let layers: Vec<_> = self.layers.iter().map(parse).collect();
        let policies = Policies {
            resource: layers[1].as_ref(),
            boundaries: layers[2].iter().collect(),
            session: layers[3].iter().collect(),
            scps: layers[4].iter().map(|scp| vec![scp]).collect(),
            ..Policies::of_identity(&layers[0])
        };
        let caller = Principal::role(render("arn:aws:iam::<account>:role/a"));
        let request = Request::new(caller, "s:a", render(self.resource)).with(&render(self.key.0), render(self.key.1));
        evaluate(&request, &policies).decision
    }
}

/// The definition of a glob, written for clarity alone.
fn plainly_matches(pattern: &[u8], value: &[u8]) -> bool {
    match (pattern, value) {
        ([b'*', rest @ ..], _) => (0..=value.len()).any(|taken| plainly_matches(rest, &value[taken..])),
        ([wanted, rest @ ..], [actual, left @ ..]) => {
            (*wanted == b'?' || wanted == actual) && plainly_matches(rest, left)
        }
        _ => pattern.is_empty() && value.is_empty(),
    }
}

proptest! {
    #![proptest_config(seeded(5_000))]

    #[test]
    fn filling_never_flips_a_match(
        pattern in word(&["*", "*", "?", "<any pattern>"]), value in word(&[]), filling in filling(),
    ) {
        let (filled_pattern, filled_value) = (fill(&pattern, &filling), fill(&value, &filling));
        let truly = Truth::from(plainly_matches(filled_pattern.as_bytes(), filled_value.as_bytes()));
        prop_assert_eq!(&glob::matches(&filled_pattern, &filled_value), &truly);
        prop_assert_ne!(glob::matches(&spell(&pattern), &spell(&value)), !truly);
        prop_assert_ne!(text::equal(&spell(&pattern), &spell(&value)), Truth::from(filled_pattern != filled_value));
    }
}

proptest! {
    #![proptest_config(seeded(800))]

    #[test]
    fn filling_never_flips_a_decision(world in world(), filling in filling()) {
        let filled = world.decide(|text| fill(text, &filling));
        prop_assert!(!matches!(filled, Decision::Undecided(_)));
        match world.decide(spell) {
            Decision::Undecided(_) => {}
            Decision::ImplicitDeny => prop_assert_ne!(filled, Decision::Allow),
            definite => prop_assert_eq!(filled, definite),
        }
    }

    #[test]
    fn statement_order_never_matters(world in world(), turn in 0..4_usize) {
        let mut shuffled = world.clone();
        for layer in &mut shuffled.layers {
            let turn = turn.min(layer.len());
            layer.rotate_left(turn);
            layer.reverse();
        }
        prop_assert_eq!(shuffled.decide(spell).name(), world.decide(spell).name());
    }

    #[test]
    fn a_further_deny_never_allows(world in world(), deny in statement(&["Deny"]), layer in 0..5_usize) {
        let mut stricter = world.clone();
        stricter.layers[layer].push(deny);
        let leniency = |decision| match decision {
            Decision::Allow => 2,
            Decision::Undecided(_) => 1,
            Decision::ExplicitDeny | Decision::ImplicitDeny => 0,
        };
        prop_assert!(leniency(stricter.decide(spell)) <= leniency(world.decide(spell)));
    }
}
