//! Chooses a fact for each condition key, so that the right statements apply.

use std::collections::{BTreeMap, HashSet};

use super::strings::Sampler;
use super::values;
use crate::{Condition, Fact, Request, Statement, Text};

/// For each statement of a class, whether it still applies.
pub(super) type Applying = Vec<bool>;

/// What a step of the search costs beyond its statements, in the steps of the budget.
const STEP_COST: usize = 20;

/// The keys that the statements test, each with the facts that tell them apart.
pub(super) struct Choices {
    keys: Vec<(Text, Vec<(Fact, Applying)>)>,
    pub exhaustive: bool,
}

impl Choices {
    /// A key that `request` already has keeps its value.
    pub fn new(statements: &[&Statement], request: &Request, sampler: &mut Sampler) -> Self {
        let mut by_key: BTreeMap<&str, Vec<(usize, &Condition)>> = BTreeMap::new();
        for (index, statement) in statements.iter().enumerate() {
            for condition in &statement.conditions {
                by_key.entry(&condition.folded_key).or_default().push((index, condition));
            }
        }
        let mut choices = Self { keys: Vec::new(), exhaustive: true };
        for (folded, tests) in by_key {
            let conditions: Vec<_> = tests.iter().map(|(_, condition)| *condition).collect();
            choices.exhaustive &= values::are_exhaustive(&conditions);
            let facts = match request.context.get_folded(folded) {
                Some(fact) => vec![fact.clone()],
                None => values::facts(&conditions, request, sampler),
            };
            let option = |fact: Fact| {
                let mut applying = vec![true; statements.len()];
                for (index, condition) in &tests {
                    applying[*index] &= condition.holds_for(&fact, request).is_yes();
                }
                (fact, applying)
            };
            let affordable =
                facts.into_iter().take_while(|_| sampler.spend(statements.len() + tests.len() * STEP_COST));
            choices.keys.extend(conditions.first().map(|first| (first.key.clone(), affordable.map(option).collect())));
        }
        choices
    }

    /// Facts under which the statement at `target` applies and `wanted` holds of all that apply.
    pub fn solve(
        &self,
        start: &Applying,
        target: usize,
        wanted: impl Fn(&Applying) -> bool,
        sampler: &mut Sampler,
    ) -> Option<Vec<(&Text, &Fact)>> {
        let mut seen = HashSet::new();
        let mut chosen = Vec::new();
        let mut pending = vec![(0_usize, None, start.clone())];
        while let Some((depth, choice, applying)) = pending.pop() {
            chosen.truncate(depth.saturating_sub(1));
            chosen.extend(choice);
            let Some((key, options)) = self.keys.get(depth) else {
                if wanted(&applying) {
                    return Some(chosen);
                }
                continue;
            };
            if !sampler.spend(options.len() * (applying.len() + STEP_COST)) {
                return None;
            }
            let first = pending.len();
            for (fact, kept) in options.iter().filter(|(_, kept)| kept[target]) {
                let next: Applying = applying.iter().zip(kept).map(|(a, b)| *a && *b).collect();
                if seen.insert((depth, next.clone())) {
                    pending.push((depth + 1, Some((key, fact)), next));
                }
            }
            pending[first..].reverse();
        }
        None
    }
}
