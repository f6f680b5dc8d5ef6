//! Decides the cases of a file over and over, for `cargo xtask bench iam-decisions`: `decisions FILE COUNT`.
//!
//! Policies are parsed once. Each decision is a full one, with its deciding statements, and is checked.

use std::error::Error;
use std::hint::black_box;

use eksplain_iam::{Case, evaluate};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [path, count] = arguments.as_slice() else { return Err("usage: decisions FILE COUNT".into()) };
    let text = std::fs::read_to_string(path)?;
    let cases = Case::read_all(&text).map(|(_, case)| case).collect::<Result<Vec<_>, _>>()?;
    if cases.is_empty() {
        return Err(format!("{path} holds no case").into());
    }
    let prepared: Vec<_> = cases.iter().map(|case| (case, case.policies())).collect();
    for (case, policies) in prepared.iter().cycle().take(count.parse()?) {
        let answer = black_box(evaluate(black_box(&case.request), policies));
        if case.expect.as_ref().is_some_and(|expect| expect != answer.decision.name()) {
            return Err(format!("{} was decided wrongly", case.id).into());
        }
    }
    Ok(())
}
