//! The work of `decisions`, done by iam-rs, which takes only identity policies and explains nothing.

use std::error::Error;
use std::hint::black_box;

use iam_rs::{Arn, Context, IAMRequest, PolicyEvaluator, Principal, PrincipalId};
use serde_json::{Value, from_value};

fn prepare(case: &Value) -> Result<(PolicyEvaluator, IAMRequest), Box<dyn Error>> {
    let request = &case["request"];
    let text = |name: &str| request[name].as_str().unwrap_or("*");
    // It takes no bare star for a resource.
    let resource = Arn::parse(if text("resource") == "*" { "arn:aws:any:::any" } else { text("resource") })?;
    let principal = Principal::Aws(PrincipalId::String(text("principal").to_owned()));
    let context = Context::with_data(from_value(request["context"].clone())?);
    let policies = serde_json::from_str(&case["identity_policies"].to_string())?;
    Ok((
        PolicyEvaluator::with_policies(policies),
        IAMRequest::new_with_context(principal, text("action"), resource, context),
    ))
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [path, count] = arguments.as_slice() else { return Err("usage: peer_decisions FILE COUNT".into()) };
    let text = std::fs::read_to_string(path)?;
    let prepared = text.lines().map(|line| prepare(&serde_json::from_str(line)?)).collect::<Result<Vec<_>, _>>()?;
    for (evaluator, request) in prepared.iter().cycle().take(count.parse()?) {
        black_box(evaluator.evaluate(black_box(request))?);
    }
    Ok(())
}
