//! Any text as cases to simulate and as a saved policy, through the parser, the engine and the comparison.
#![no_main]

use eksplain_iam::diff::{Side, compare_within};
use eksplain_iam::{Case, Policies, Policy, Principal, Request, evaluate, misses};
use eksplain_source::Files;

const BUDGET: usize = 20_000;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for case in Case::read_all(text).map_while(|(_, case)| case.ok()) {
        let policies = case.policies();
        misses(&case.request, &policies, &evaluate(&case.request, &policies));
    }

    let Ok(document) = eksplain_readers::policy_file("policy.json", text, &Files::default()) else { return };
    let Ok(policy) = Policy::parse(&document.node.to_json()) else { return };
    let caller = Principal::role("arn:aws:iam::111122223333:role/nodes");
    let request = Request::new(caller, "ec2:RunInstances", "arn:aws:ec2:eu-west-1:111122223333:instance/*");
    let request = request.with("aws:RequestTag/team", "a");
    let policies = Policies { resource: Some(&policy), ..Policies::of_identity([&policy]) };
    misses(&request, &policies, &evaluate(&request, &policies));

    let mut shorter = policy.clone();
    shorter.statements.pop();
    let _ = compare_within(&Side::of(vec![shorter]), &Side::of(vec![policy]), BUDGET);
});
