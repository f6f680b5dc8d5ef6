//! What every rule may read.

use std::cell::OnceCell;

use eksplain_model::workload::{self, Workload};
use eksplain_model::{Given, Stack};

use crate::analysis::calls::Review;

pub struct Context<'a> {
    pub stack: &'a Stack,
    pub given: &'a Given,
    pub workloads: Vec<Workload>,
    pub(crate) reviews: OnceCell<Vec<Review>>,
}

impl<'a> Context<'a> {
    pub fn new(stack: &'a Stack, given: &'a Given) -> Self {
        Self { stack, given, workloads: workload::workloads(stack, given), reviews: OnceCell::new() }
    }
}
