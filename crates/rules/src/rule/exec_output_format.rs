//! The AWS CLI may print the token in a format that the client cannot read.

use eksplain_model::{Change, Fault, Remedy};
use eksplain_source::{Finding, Severity};

use crate::analysis::exec::{Invocation, Program};
use crate::{Checked, Context};

pub const NAME: &str = "exec-output-format";

pub fn check(context: &Context<'_>, out: &mut Checked) {
    for client in context.stack.clients.iter().filter(|client| client.token.is_none()) {
        let invocation = client.exec.as_ref().and_then(Invocation::of);
        let Some(invocation) = invocation.filter(|invocation| invocation.program == Program::AwsCli) else { continue };
        let format = invocation.exec.flag(&["--output"]).or_else(|| invocation.variable("AWS_DEFAULT_OUTPUT").cloned());
        match format {
            None => out.assume(
                "the AWS CLI's default output format is JSON; `--output json` in the exec arguments makes sure",
            ),
            Some(format) if format.known().is_some_and(|format| !["json", "yaml"].contains(&format)) => {
                let message = format!("{} cannot read a token that is printed as {}", client.name, format.value);
                let place = format.origin.or(&invocation.exec.origin);
                let finding =
                    Finding::new(NAME, Severity::Note, message, &place, "this fails with `couldn't get version/kind`");
                let remedy = Remedy::change(
                    "ask for JSON",
                    client.meta.tool,
                    Change::Replace { old: format, new: "json".into() },
                );
                out.raise(Fault::from(finding).remedy(remedy), &[&client.meta]);
            }
            Some(_) => {}
        }
    }
}
