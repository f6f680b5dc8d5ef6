//! A service control policy stops one of a controller's calls.

use super::boundary_deny::left_out;
use super::explicit_deny::denied;
use crate::analysis::calls::{self, Cause};
use crate::{Checked, Context};

pub const NAME: &str = "scp-deny";

pub fn check(context: &Context<'_>, out: &mut Checked) {
    for group in calls::groups(context, Cause::Scp) {
        let fault = if group.blame.is_deny() {
            denied(&group, NAME, "an SCP").advice(format!(
                "have the organization's owner exempt {} from that statement: no Allow overrides it",
                group.some_actions()
            ))
        } else {
            left_out(&group, NAME, "the organization's SCP")
        };
        out.raise(fault, &[]);
    }
}
