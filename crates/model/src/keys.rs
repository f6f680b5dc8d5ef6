//! KMS. A reference to a key is its id, its ARN, an alias or an alias's ARN. `Stack::key` resolves them all.

use eksplain_iam::{Text, Truth};

use crate::{Document, Located, Meta};

#[derive(Clone, Debug)]
pub struct Key {
    pub meta: Meta,
    pub arn: Text,
    /// Absent for a key of the stack, this means the default policy, which leaves all to the account's IAM policies.
    /// For an open key it means that the policy is not in view.
    pub policy: Option<Document>,
    pub disabled: Truth,
}

/// A policy that is set apart from its key, and replaces the key's own.
#[derive(Clone, Debug)]
pub struct KeyPolicy {
    pub meta: Meta,
    pub key: Text,
    pub document: Document,
}

#[derive(Clone, Debug)]
pub struct KeyAlias {
    pub meta: Meta,
    /// With `alias/`.
    pub name: Text,
    pub key: Text,
}

#[derive(Clone, Debug)]
pub struct Grant {
    pub meta: Meta,
    pub key: Located,
    pub grantee: Located,
    /// Without `kms:`.
    pub operations: Vec<Text>,
    /// It holds only for some encryption contexts.
    pub constrained: bool,
}

/// The EBS defaults of the account and region in `meta.scope`. The two settings may come as two of these.
#[derive(Clone, Debug)]
pub struct DefaultEbsKey {
    pub meta: Meta,
    pub key: Option<Located>,
    pub encrypt_by_default: Option<Truth>,
}

/// What a grant must allow for a launch or a volume, as AWS's guide gives it to the Auto Scaling role.
pub const EBS_GRANT_OPERATIONS: [&str; 8] = [
    "CreateGrant",
    "Decrypt",
    "DescribeKey",
    "Encrypt",
    "GenerateDataKey",
    "GenerateDataKeyWithoutPlaintext",
    "ReEncryptFrom",
    "ReEncryptTo",
];
