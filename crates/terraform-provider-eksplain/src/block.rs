//! The provider block, once all of it is known. The types hold secrets, so none has `Debug`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Block {
    pub region: Option<String>,
    pub profile: Option<String>,
    pub access_key: Option<String>,
    pub secret_key: Option<String>,
    pub token: Option<String>,
    pub shared_config_files: Vec<PathBuf>,
    pub shared_credentials_files: Vec<PathBuf>,
    pub assume_role: Vec<Role>,
    /// At most one.
    pub assume_role_with_web_identity: Vec<Role>,
    /// At most one.
    pub endpoints: Vec<Endpoints>,
    pub sts_region: Option<String>,
    pub use_fips_endpoint: bool,
    pub use_dualstack_endpoint: bool,
    pub custom_ca_bundle: Option<PathBuf>,
    pub http_proxy: Option<String>,
    pub https_proxy: Option<String>,
    pub no_proxy: Option<String>,
    pub ec2_metadata_service_endpoint: Option<String>,
    pub skip_metadata_api_check: Option<bool>,
    pub skip_credentials_validation: bool,
    pub allowed_account_ids: Vec<String>,
    pub forbidden_account_ids: Vec<String>,
}

/// Either kind of role block. The schema says which arguments each takes.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Role {
    pub role_arn: String,
    pub session_name: Option<String>,
    pub duration: Option<String>,
    pub policy: Option<String>,
    pub policy_arns: Vec<String>,
    pub external_id: Option<String>,
    pub source_identity: Option<String>,
    pub tags: BTreeMap<String, String>,
    pub transitive_tag_keys: Vec<String>,
    pub web_identity_token: Option<String>,
    pub web_identity_token_file: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Endpoints {
    pub sts: Option<String>,
    pub sso: Option<String>,
}
