//! A client signs as the intended identity, and the cluster gives that identity no access.

use eksplain_iam::text;
use eksplain_model::{AuthMode, Change, Credentials, Fault, Remedy, Tool};
use eksplain_source::{Chain, Finding, Link, Severity, Verdict};

use crate::analysis::admission::{self, Admission};
use crate::analysis::grouping::{Group, by_cause};
use crate::analysis::sign_in::{self, SignIn, describe};
use crate::{Checked, Context};

pub const NAME: &str = "principal-not-mapped";

pub fn check(context: &Context<'_>, out: &mut Checked) {
    let sign_ins = sign_in::all(context.stack).filter_map(|(_, sign_in)| sign_in.ok());
    for group in by_cause(sign_ins, |sign_in| (sign_in.identity.clone(), sign_in.cluster_name())) {
        out.chains.extend(group.all().map(chain));
        let first = &group.first;
        let (signer, cluster) = (describe(&first.credentials), first.cluster_name());
        let clients = group.names(|sign_in| sign_in.client);
        match &first.admission {
            Admission::Admitted(how) => {
                for sign_in in group.all() {
                    out.verify(&sign_in.client.name, format!("signs with {signer}, which {cluster} admits {how}"));
                }
            }
            Admission::Powerless(entry) => {
                let message =
                    format!("{cluster} will forbid all that {clients} asks: the entry of {signer} has no rights");
                let label = "this entry has no access policy and no group";
                let fault = Fault::from(Finding::new(NAME, Severity::Error, message, &entry.meta.origin, label));
                out.raise(
                    fault.advice("associate an access policy with it, such as AmazonEKSClusterAdminPolicy"),
                    &[&entry.meta],
                );
            }
            // A signer that is not the deployer is the matter of exec-identity-mismatch.
            _ if first.other_deployer().is_some() => {}
            Admission::Unknown(needs) => {
                let message = format!("whether {cluster} admits {signer}, which signs for {clients}");
                out.undecide(NAME, message, needs, &first.client.meta.origin);
            }
            Admission::Refused => refused(&group, out),
            Admission::PathInRow => {}
        }
    }
}

fn refused(group: &Group<SignIn<'_>>, out: &mut Checked) {
    let first = &group.first;
    let Some(cluster) = first.cluster else { return };
    let (signer, clients) = (describe(&first.credentials), group.names(|sign_in| sign_in.client));
    let message = format!("cluster {} will refuse {clients}: it gives no access to {signer}", cluster.name);
    let label = if first.deployer.is_some() {
        "this gives its creator no access"
    } else {
        "no entry and no aws-auth row names the signer"
    };
    let mut fault = Fault::from(Finding::new(NAME, Severity::Error, message, &cluster.meta.origin, label));
    for sign_in in group.all() {
        fault = fault.related(&sign_in.client.meta.origin, format!("this signs with {signer}"));
    }
    let remedy = if admission::mode(cluster) == Some(AuthMode::ConfigMap) {
        Remedy::advice("have an administrator add the signer to aws-auth")
    } else if !can_be_written(first, cluster.meta.tool) {
        Remedy::advice(
            "add an access entry with an access policy for the signer: `eksplain whoami --verify` gives its ARN",
        )
    } else {
        let change = Change::AddAccessEntry {
            cluster: cluster.name.clone(),
            principal: first.identity.clone(),
            kind: "STANDARD",
        };
        Remedy::change("add an access entry with an access policy", cluster.meta.tool, change)
    };
    out.raise(fault.note("rights in IAM give none in the cluster").remedy(remedy), &[&cluster.meta]);
}

/// Whether code can name the signer. Without a known ARN, only Terraform can look up the caller of its default provider.
fn can_be_written(sign_in: &SignIn<'_>, tool: Tool) -> bool {
    !text::holes(&sign_in.identity).any(|hole| Credentials::is_identity(&hole))
        || (tool == Tool::Terraform && sign_in.deployer.is_some_and(|deployer| deployer.name == "aws"))
}

fn chain(sign_in: &SignIn<'_>) -> Chain {
    let verdict = match sign_in.admission {
        Admission::Admitted(_) => Verdict::Holds,
        Admission::Unknown(_) => Verdict::Undecided,
        Admission::Powerless(_) | Admission::PathInRow | Admission::Refused => Verdict::Broken,
    };
    let cluster = sign_in.cluster.map_or_else(|| "not in view".to_owned(), |cluster| cluster.name.to_string());
    let links = vec![
        Link { kind: "client", name: sign_in.client.name.clone(), verdict: Verdict::Holds },
        Link { kind: "identity", name: describe(&sign_in.credentials), verdict: Verdict::Holds },
        Link { kind: "cluster", name: cluster, verdict },
    ];
    Chain { subject: sign_in.client.name.clone(), links, calls: vec![] }
}
