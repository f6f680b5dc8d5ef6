//! The flags of `aws eks get-token` and `aws-iam-authenticator token`, and our own.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ValueEnum};

use crate::commands::credentials::SourceArgs;

/// The AWS CLI's switches that change nothing here. TLS is always verified.
pub const IGNORED_SWITCHES: [&str; 8] = [
    "cli-auto-prompt",
    "debug",
    "no-cli-auto-prompt",
    "no-cli-pager",
    "no-paginate",
    "no-sign-request",
    "no-verify-ssl",
    "v2-debug",
];
/// The options of both programs that change nothing here. `--endpoint-url` is that of EKS, which is never called.
const IGNORED_OPTIONS: [(&str, Option<char>); 9] = [
    ("cli-binary-format", None),
    ("cli-connect-timeout", None),
    ("cli-error-format", None),
    ("cli-read-timeout", None),
    ("color", None),
    ("endpoint-url", None),
    ("feature-gates", None),
    ("log-format", Some('l')),
    ("log-verbosity", Some('v')),
];

/// Print an EKS token, as a credential plugin for kubectl and other clients
///
/// Takes the flags of `aws eks get-token` and `aws-iam-authenticator token`. Without a flag that chooses a source,
/// credentials are found in the AWS CLI's order.
#[derive(Clone, clap::Parser)]
#[command(args_override_self = true, max_term_width = 100, args = ignored_flags())]
pub struct Args {
    /// The cluster's name
    #[arg(long, value_name = "NAME", conflicts_with = "cluster_id")]
    pub cluster_name: Option<String>,
    /// The cluster's name, or on Outposts its id
    #[arg(short = 'i', long, value_name = "ID")]
    pub cluster_id: Option<String>,
    /// The region whose STS host is signed
    #[arg(long)]
    pub region: Option<String>,
    /// Assume this role on top of the source
    #[arg(short = 'r', long, visible_alias = "role", value_name = "ARN")]
    pub role_arn: Option<String>,
    /// The external id for that role
    #[arg(short = 'e', long, value_name = "ID")]
    pub external_id: Option<String>,
    /// The session name for that role
    #[arg(short = 's', long, value_name = "NAME")]
    pub session_name: Option<String>,
    /// Keep the source's session name for that role
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub forward_session_name: Option<bool>,
    /// Send STS calls here. The token still signs the public host
    #[arg(long, value_name = "URL")]
    pub sts_endpoint: Option<String>,
    /// Trust these certificates instead of the system's
    #[arg(long, value_name = "FILE")]
    pub ca_bundle: Option<PathBuf>,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Print the key id, region and expiry of the token in FILE or on standard input
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    pub inspect: Option<PathBuf>,
    /// How to write the ExecCredential, or what --inspect finds
    #[arg(long, value_enum)]
    pub output: Option<Output>,
    /// Print one field of the ExecCredential, such as status.token
    #[arg(long, value_name = "PATH")]
    pub query: Option<String>,
    /// aws-iam-authenticator's file with clusterID and defaultRole
    #[arg(short = 'c', long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub token_only: Option<bool>,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub cache: Option<bool>,
    #[command(flatten)]
    pub source: SourceArgs,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// An ExecCredential, in the apiVersion that the client asks for
    #[default]
    ExecCredential,
    /// The bare token
    Token,
    /// The credentials themselves, for a profile's credential_process
    CredentialProcess,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Output {
    Json,
    Text,
    Yaml,
}

fn ignored_flags() -> impl Iterator<Item = Arg> {
    let switches = IGNORED_SWITCHES.map(|name| Arg::new(name).long(name).action(ArgAction::SetTrue));
    let options = IGNORED_OPTIONS.map(|(name, short)| Arg::new(name).long(name).short(short));
    switches.into_iter().chain(options).map(|flag| flag.hide(true))
}
