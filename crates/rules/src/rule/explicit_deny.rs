//! A Deny in a controller's own policies, or in a resource's, stops one of its calls.

use eksplain_model::Fault;

use crate::analysis::calls::{self, Cause, Group};
use crate::wording::list;
use crate::{Checked, Context};

pub const NAME: &str = "explicit-deny";

pub fn check(context: &Context<'_>, out: &mut Checked) {
    for group in calls::groups(context, Cause::Deny) {
        let fault = denied(&group, NAME, &group.blame.subject);
        out.raise(fault.advice("meet or narrow the Deny: no Allow overrides it"), &[]);
    }
}

/// The finding for a Deny in any kind of policy. `whose` names that policy.
pub(super) fn denied(group: &Group<'_>, rule: &'static str, whose: &str) -> Fault {
    let (need, blame) = (&group.worst.need, group.blame);
    let label = format!("this denies {} on {}", need.action, need.resource);
    let fault = group.fault(rule, &format!("{whose} denies {}", group.some_actions()), label);
    let keys = blame.conditions.iter().filter_map(|condition| condition.split(' ').next());
    let tags: Vec<_> = keys.filter_map(|key| group.settable_tag(key)).collect();
    match group.installed.classes.first().filter(|_| !tags.is_empty()) {
        Some(class) => fault
            .related(&class.meta.origin, "the request's tags come from here")
            .advice(format!("set {} in spec.tags of the node class, as the Deny asks", list(tags))),
        None => fault,
    }
}
