//! The registry. A rule is a file here, a page in `docs/rules`, and fixtures in `crates/eksplain/tests/rules`.

use crate::{Checked, Context};

pub struct Rule {
    pub name: &'static str,
    /// Markdown: a heading, a one-line summary, then the rest.
    pub page: &'static str,
    pub(crate) check: fn(&Context<'_>, &mut Checked),
}

impl Rule {
    pub fn named(name: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.name == name)
    }

    pub fn summary(&self) -> &'static str {
        self.page.lines().skip(1).find(|line| !line.is_empty()).unwrap_or_default()
    }
}

macro_rules! rules {
    ($($module:ident $name:literal,)*) => {
        /// In the order of the chain, from a controller's calls to a client's sign-in.
        pub static RULES: &[Rule] = &[$(Rule {
            name: $module::NAME,
            page: include_str!(concat!("../../../../docs/rules/", $name, ".md")),
            check: $module::check,
        },)*];
    };
}

// Controllers' calls and partitions.

// The rest of the chain.
mod access_entry_duplicate;
mod access_entry_invalid;
mod auth_mode_mismatch;
mod aws_auth_role_path;
mod exec_api_version;
mod exec_cli_missing;
mod exec_identity_mismatch;
mod exec_output_format;
mod irsa_audience_mismatch;
mod irsa_subject_mismatch;
mod irsa_trust_malformed;
mod long_lived_token;
mod oidc_provider_missing;
mod pod_identity_trust;
mod pod_identity_unavailable;
mod principal_not_mapped;
mod provider_unconfigured;
mod token_expiry;

rules! {
    // Controllers' calls and partitions.

    // The rest of the chain.
    irsa_subject_mismatch "irsa-subject-mismatch",
    irsa_audience_mismatch "irsa-audience-mismatch",
    irsa_trust_malformed "irsa-trust-malformed",
    oidc_provider_missing "oidc-provider-missing",
    pod_identity_trust "pod-identity-trust",
    pod_identity_unavailable "pod-identity-unavailable",
    principal_not_mapped "principal-not-mapped",
    aws_auth_role_path "aws-auth-role-path",
    access_entry_invalid "access-entry-invalid",
    access_entry_duplicate "access-entry-duplicate",
    auth_mode_mismatch "auth-mode-mismatch",
    exec_identity_mismatch "exec-identity-mismatch",
    token_expiry "token-expiry",
    exec_api_version "exec-api-version",
    provider_unconfigured "provider-unconfigured",
    long_lived_token "long-lived-token",
    exec_cli_missing "exec-cli-missing",
    exec_output_format "exec-output-format",
}
