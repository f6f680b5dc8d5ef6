//! A client signs in with a service account's token, which never expires.

use eksplain_model::{Fault, TokenKind};
use eksplain_source::{Finding, Severity};

use crate::analysis::grouping::by_cause;
use crate::{Checked, Context};

pub const NAME: &str = "long-lived-token";

pub fn check(context: &Context<'_>, out: &mut Checked) {
    let lasting = context.stack.clients.iter().filter_map(|client| {
        client.token.as_ref().filter(|token| token.kind == TokenKind::ServiceAccount).map(|token| (client, token))
    });
    for group in by_cause(lasting, |(client, _)| client.cluster.clone()) {
        let (client, token) = group.first;
        let message = format!(
            "whoever reads the state can act as {} for good: the token never expires",
            group.names(|item| item.0)
        );
        let finding = Finding::new(
            NAME,
            Severity::Warning,
            message,
            &token.origin.or(&client.meta.origin),
            "a service account's token",
        );
        let fault = group
            .others
            .iter()
            .fold(Fault::from(finding), |fault, (_, other)| fault.related(&other.origin, "and this"));
        let advice = "sign in through an exec plugin or the `eksplain` provider, then delete the token's Secret";
        out.raise(
            fault.note("taking the identity out of IAM or the access entries does not revoke it").advice(advice),
            &[&client.meta],
        );
    }
}
