//! The permissions boundary of a controller's role stops one of its calls.

use eksplain_model::{Fault, Remedy, catalogue};

use super::explicit_deny::denied;
use crate::analysis::calls::{self, Cause, Group};
use crate::wording::pretty;
use crate::{Checked, Context};

pub const NAME: &str = "boundary-deny";

pub fn check(context: &Context<'_>, out: &mut Checked) {
    for group in calls::groups(context, Cause::Boundary) {
        let fault = if group.blame.is_deny() {
            denied(&group, NAME, "its permissions boundary").advice("meet or narrow the Deny in the boundary")
        } else {
            left_out(&group, NAME, "its permissions boundary")
        };
        let set_at = group.access.role.and_then(|role| role.boundary.as_ref()).map(|arn| arn.origin.clone());
        out.raise(fault.related(&set_at.unwrap_or_default(), "this makes it the role's boundary"), &[]);
    }
}

/// The finding for a limit from above that allows too little.
pub(super) fn left_out(group: &Group<'_>, rule: &'static str, limit: &str) -> Fault {
    let actions = group.some_actions();
    let remedy = Remedy::advice(format!("allow these in {limit}: the role's own policies cannot"));
    group
        .fault(rule, &format!("{limit} does not allow {actions}"), format!("this leaves out {actions}"))
        .remedy(remedy.snippet("json", pretty(&catalogue::document(&group.statements()))))
}
