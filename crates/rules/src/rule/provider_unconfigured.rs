//! A provider has no host when it needs one, and so calls localhost.

use eksplain_model::{Fault, Host};
use eksplain_source::{Finding, Severity};

use crate::analysis::grouping::by_cause;
use crate::{Checked, Context};

pub const NAME: &str = "provider-unconfigured";

const LOCALHOST: &str = "a provider without a host sends its requests to http://localhost, and says nothing of it";

pub fn check(context: &Context<'_>, out: &mut Checked) {
    for client in context.stack.clients.iter().filter(|client| matches!(client.host, Host::Absent)) {
        if client.exec.is_none() && client.token.is_none() {
            let needs = "whether KUBE_CONFIG_PATH or KUBE_HOST is set where it runs; KUBECONFIG and ~/.kube/config are not read";
            out.undecide(NAME, format!("{} names no cluster", client.name), needs, &client.meta.origin);
            continue;
        }
        let message = format!("{} will call localhost: it has credentials but no host", client.name);
        let finding = Finding::new(
            NAME,
            Severity::Warning,
            message,
            &client.meta.origin,
            "neither `host` nor `config_path` is set",
        );
        out.raise(
            Fault::from(finding).note(LOCALHOST).advice("set `host` and `cluster_ca_certificate` from the cluster"),
            &[&client.meta],
        );
    }
    let deferred = context.stack.clients.iter().filter_map(|client| match &client.host {
        Host::Deferred { why, origin, fails_now } => Some((client, why, origin, *fails_now)),
        _ => None,
    });
    for group in by_cause(deferred, |item| item.2) {
        let (client, why, origin, fails_now) = group.first;
        let clients = group.names(|item| item.0);
        let (severity, message) = if fails_now {
            (Severity::Error, format!("the plan will fail: the host of {clients} is not known at plan time"))
        } else {
            (
                Severity::Warning,
                format!("a plan that creates or changes the cluster will fail: the host of {clients} is then unknown"),
            )
        };
        let fault = Fault::from(Finding::new(NAME, severity, message, &origin.or(&client.meta.origin), why));
        let fault = group
            .all()
            .fold(fault, |fault, item| fault.related(&item.0.meta.origin, "this needs the host"))
            .note(LOCALHOST);
        let advice = "take the host from the cluster resource or its module's outputs, without `depends_on`; \
                      what must read the cluster at plan time belongs in a state of its own";
        out.raise(fault.advice(advice), &[&client.meta]);
    }
}
