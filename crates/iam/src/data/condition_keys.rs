//! The names of condition keys.

use super::table::Table;
use super::{nearest, service_exists};
use crate::{glob, text};

const KEYS: Table = Table(include_str!("../../data/condition-keys.tsv"));

/// The reference of services leaves these out.
/// <https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_policies_condition-keys.html>
const GLOBAL: &str = "\
    aws:AssumedRoot aws:CalledVia aws:CalledViaAWSMCP aws:CalledViaFirst aws:CalledViaLast aws:ChatbotSourceArn \
    aws:CurrentTime aws:Ec2InstanceSourcePrivateIPv4 aws:Ec2InstanceSourceVpc aws:EpochTime aws:FederatedProvider \
    aws:IsMcpServiceAction aws:MultiFactorAuthAge aws:MultiFactorAuthPresent aws:PrincipalAccount aws:PrincipalArn \
    aws:PrincipalIsAWSService aws:PrincipalOrgID aws:PrincipalOrgPaths aws:PrincipalServiceName \
    aws:PrincipalServiceNamesList aws:PrincipalTag/* aws:PrincipalType aws:referer aws:RequestedRegion \
    aws:RequestTag/* aws:ResourceAccount aws:ResourceOrgID aws:ResourceOrgPaths aws:ResourceTag/* \
    aws:SecureTransport aws:SourceAccount aws:SourceArn aws:SourceIdentity aws:SourceIp aws:SourceOrgID \
    aws:SourceOrgPaths aws:SourceOwner aws:SourceVpc aws:SourceVpcArn aws:SourceVpce aws:TagKeys aws:TokenIssueTime \
    aws:UserAgent aws:userid aws:username aws:ViaAWSMCPService aws:ViaAWSService aws:VpceAccount aws:VpceOrgID \
    aws:VpceOrgPaths aws:VpcSourceIp \
    ec2:RoleDelivery ec2:SourceInstanceARN glue:CredentialIssuingService glue:RoleAssumedBy identitystore:UserId \
    lambda:SourceFunctionArn ssm:SourceInstanceARN codebuild:BuildArn codebuild:ProjectArn";

const MULTIVALUED: [&str; 10] = [
    "aws:CalledVia",
    "aws:PrincipalOrgPaths",
    "aws:PrincipalServiceNamesList",
    "aws:ResourceOrgPaths",
    "aws:SourceOrgPaths",
    "aws:TagKeys",
    "aws:VpceOrgPaths",
    "kms:EncryptionContextKeys",
    "kms:GrantOperations",
    "kms:ResourceAliases",
];

/// `None` when the data cannot tell: the prefix is neither `aws` nor a service's, as with the claims of an identity
/// provider, or a hole hides it.
pub fn condition_key_exists(key: &str) -> Option<bool> {
    let Some((prefix, _)) = key.split_once(':') else { return (!text::has_holes(key)).then_some(false) };
    if !prefix.eq_ignore_ascii_case("aws") && !service_exists(prefix) {
        return None;
    }
    let matches = || known_keys(prefix).map(|pattern| glob::matches_ignoring_case(pattern, key));
    if matches().any(|found| found.is_yes()) {
        Some(true)
    } else {
        matches().all(|found| found.is_no()).then_some(false)
    }
}

/// The key that this one is most likely a slip for, with its tag name kept.
pub fn nearest_condition_key(key: &str) -> Option<String> {
    let (stem, tag) = key.split_at(key.find('/').unwrap_or(key.len()));
    let (prefix, name) = stem.split_once(':').unwrap_or(("aws", stem));
    let stems = |prefix| {
        known_keys(prefix).filter_map(|known| if tag.is_empty() { Some(known) } else { known.strip_suffix("/*") })
    };
    let found = nearest(stem, stems(prefix)).or_else(|| nearest(&format!("aws:{name}"), stems("aws")))?;
    Some(format!("{found}{tag}"))
}

/// Whether a request can carry several values for this key. Only the global and KMS keys are known here.
pub(crate) fn is_multivalued(key: &str) -> bool {
    MULTIVALUED.iter().any(|known| known.eq_ignore_ascii_case(key))
}

fn known_keys(prefix: &str) -> impl Iterator<Item = &'static str> {
    KEYS.find(prefix).into_iter().flat_map(|row| row.skip(1)).chain(GLOBAL.split(' '))
}
