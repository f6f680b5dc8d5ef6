//! A controller calls an endpoint of another partition, where its credentials mean nothing.

use eksplain_model::catalogue::{Effect, Fact, Need, Setting};
use eksplain_model::workload::{Installed, Via, Workload};
use eksplain_model::{Fault, Remedy, needs};
use eksplain_source::{Finding, Severity};

use super::setting_ignored;
use crate::wording::list;
use crate::{Checked, Context};

pub const NAME: &str = "partition-endpoint-unavailable";

pub fn check(context: &Context<'_>, out: &mut Checked) {
    for (workload, installed) in
        context.workloads.iter().filter_map(|workload| Some((workload, workload.installed.as_ref()?)))
    {
        if installed.facts.scope.partition.known().is_none_or(|partition| partition == "aws") {
            continue;
        }
        match foreign_call(installed) {
            Some(Need { uncertain: Some(hole), action, .. }) => {
                let message = format!("whether {} calls {action} in another partition", workload.title);
                out.undecide(NAME, message, needs(&hole), &workload.meta.origin);
            }
            Some(need) => out.raise(fault(workload, installed, &need), &[&workload.meta]),
            None => out.faults.extend(needless_switch(workload, installed)),
        }
    }
}

fn foreign_call(installed: &Installed) -> Option<Need> {
    installed.needs().into_iter().find(|need| need.foreign_partition(&installed.facts.scope).is_some())
}

fn with_switch(installed: &Installed, switch: &Setting, on: bool) -> Installed {
    let mut changed = installed.clone();
    changed.facts.settings.insert(switch.name.clone(), Fact { on: on.into(), ..Fact::on() });
    changed
}

/// The calls within the partition that a switch also turns off.
fn lost_with(installed: &Installed, switch: &Setting) -> Vec<Need> {
    let kept = with_switch(installed, switch, true).needs();
    let mut lost = with_switch(installed, switch, false).needs();
    lost.retain(|need| {
        need.foreign_partition(&installed.facts.scope).is_none() && kept.iter().all(|kept| kept.action != need.action)
    });
    lost
}

/// The setting that turns a call off, with what else that costs in this version.
fn switching_off(workload: &Workload, installed: &Installed, need: &Need) -> Option<Remedy> {
    let name = need.trigger.as_ref()?.when.iter().find_map(|name| name.strip_prefix('!'))?;
    let switch = installed.controller.setting(name)?;
    let spelling = switch.spelling(&installed.version, installed.via != Via::Manifest)?;
    let lost = lost_with(installed, switch);
    let cost = match lost.first() {
        Some(first) => format!(
            "in this version that also stops {}, so it {}",
            list(lost.iter().map(|need| &need.action)),
            first.consequence
        ),
        None => "in this version nothing else is lost".to_owned(),
    };
    let stops = foreign_call(&with_switch(installed, switch, true)).is_none();
    let text = format!("set {spelling} to true (checked: the call stops); {cost}");
    stops.then(|| setting_ignored::setting(workload, installed, &spelling, true.into(), text))
}

fn upgrade(installed: &Installed, need: &Need) -> Option<String> {
    let changes = installed.controller.calls_using(&need.action).flat_map(|call| call.versions.starts());
    let endpoints = installed.controller.calls_using(&need.action).flat_map(|call| &call.endpoint);
    let ends = endpoints.flat_map(|endpoint| endpoint.versions.ends());
    let later = changes.chain(ends).filter(|version| **version > installed.version);
    let first = later
        .filter(|&version| foreign_call(&Installed { version: version.clone(), ..installed.clone() }).is_none())
        .min()?;
    Some(format!("or upgrade to {first} or later, which makes no such call here and needs no setting"))
}

fn fault(workload: &Workload, installed: &Installed, need: &Need) -> Fault {
    let scope = &installed.facts.scope;
    let message = format!(
        "{} {}: it sends {} to {}, outside {}",
        workload.title, need.consequence, need.action, need.region, scope.partition
    );
    let label = "its credentials are not valid there";
    let mut fault = Fault::from(Finding::new(NAME, need.severity(), message, &workload.meta.origin, label))
        .actions([&need.action])
        .note("the log shows `UnrecognizedClientException: The security token included in the request is invalid`")
        .note("no IAM policy can change this, and the error returns only at intervals");
    fault.remedies.extend(
        switching_off(workload, installed, need).into_iter().chain(upgrade(installed, need).map(Remedy::advice)),
    );
    fault
}

/// A switch that was the cure in older versions, and in this one only does harm.
fn needless_switch(workload: &Workload, installed: &Installed) -> Option<Fault> {
    let controller = &installed.controller;
    let sent_away = controller.calls.iter().map(|call| call.get_ref()).filter(|call| !call.endpoint.is_empty());
    let switch = controller.setting(sent_away.flat_map(|call| &call.when).find_map(|name| name.strip_prefix('!'))?)?;
    let set = installed.facts.settings.get(&switch.name).filter(|fact| fact.on.is_yes())?;
    if foreign_call(&with_switch(installed, switch, false)).is_some() {
        return None;
    }
    let lost = lost_with(installed, switch).into_iter().find(|need| need.effect <= Effect::Stuck)?;
    let message =
        format!("{} no longer calls another partition, and skips its clean-up while {}", workload.title, switch.about);
    let finding = Finding::new(
        NAME,
        Severity::Note,
        message,
        &set.origin.or(&workload.meta.origin),
        format!("this also stops {}", lost.action),
    );
    Some(Fault::from(finding).advice("remove the setting if it is there only for prices"))
}
