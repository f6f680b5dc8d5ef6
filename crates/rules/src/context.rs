//! What every rule may read.

use std::cell::OnceCell;
use std::collections::HashMap;

use eksplain_model::workload::{self, Workload};
use eksplain_model::{Given, Role, Stack, last_segment};

use crate::analysis::calls::Review;

pub struct Context<'a> {
    pub stack: &'a Stack,
    pub given: &'a Given,
    pub workloads: Vec<Workload>,
    pub(crate) reviews: OnceCell<Vec<Review>>,
    roles_by_name: HashMap<&'a str, Vec<&'a Role>>,
}

impl<'a> Context<'a> {
    pub fn new(stack: &'a Stack, given: &'a Given) -> Self {
        let mut roles_by_name = HashMap::<_, Vec<_>>::new();
        for role in &stack.roles {
            for name in [last_segment(&role.name), last_segment(&role.arn)] {
                roles_by_name.entry(name).or_default().push(role);
            }
        }
        Self { stack, given, workloads: workload::workloads(stack, given), reviews: OnceCell::new(), roles_by_name }
    }

    /// `Stack::role` through an index, for what is asked once for each of thousands of workloads.
    pub fn role(&self, reference: &str) -> Option<&'a Role> {
        let named = self.roles_by_name.get(last_segment(reference))?.iter().copied();
        named.filter(|role| role.is(reference)).min_by_key(|role| role.meta.open.is_some())
    }
}
