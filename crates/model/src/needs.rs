//! Missing facts, and what a user can do about each.

use eksplain_iam::{Hole, HoleKind, Text, text};
use eksplain_source::{Node, Origin, Value};

/// A value of any shape that is the missing fact of this name.
pub fn unknown(name: impl Into<String>, origin: &Origin) -> Node {
    Node::new(Value::Unknown(Text::hole(HoleKind::Any, name).into()), origin.clone())
}

/// The fact that would fill a hole, with the flag that supplies it.
pub fn needs(hole: &Hole) -> String {
    let name = text::shown(&hole.name);
    match hole.kind {
        _ if [": pass --", ": add ", ": keep "].iter().any(|advice| name.contains(advice)) => name,
        HoleKind::Account if name == "account" => "the stack's account: pass --account".to_owned(),
        HoleKind::Region | HoleKind::Partition if matches!(&*name, "region" | "partition") => {
            "the stack's region: pass --region".to_owned()
        }
        _ if name == "the partition's DNS suffix" => "the stack's region: pass --region".to_owned(),
        _ if name.contains("var.") => format!("{name}: pass --var or --var-file"),
        _ if name.starts_with("the value of ")
            && (name.contains(".terraform_remote_state.") || name.contains(".tfe_outputs.")) =>
        {
            format!("{name}: add the root module that outputs it to the paths")
        }
        _ if name.contains("data.http.") => format!("{name}: keep the file in the repository, or add a plan or state"),
        _ if name.starts_with("the service account of the release ") => {
            format!("{name}: set serviceAccount.name in its values, or add the output of `helm template` to the paths")
        }
        _ if name.starts_with("the document of policy ") => {
            format!("{name}: add its code, an account dump or a snapshot to the paths")
        }
        HoleKind::Generated => format!("{name}: add the state or a snapshot to the paths"),
        _ => name,
    }
}
