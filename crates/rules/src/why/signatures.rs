//! Errors that are no IAM denial, by the code or the phrase that their source gives them.

use super::grammar::{Pattern, pattern};
use super::{Reading, Test};

struct Signature {
    phrase: Pattern,
    /// Must be in the text too.
    context: Option<Pattern>,
    title: &'static str,
    causes: &'static [&'static str],
    /// A command, and what its output means.
    test: Option<(&'static str, &'static str)>,
}

macro_rules! signature {
    ($phrase:literal $(with $context:literal)?, $title:expr, $causes:expr $(, $test:expr)?) => {
        Signature {
            phrase: pattern!($phrase),
            context: signature!(@maybe $(pattern!($context))?),
            title: $title,
            causes: &$causes,
            test: signature!(@maybe $($test)?),
        }
    };
    (@maybe) => { None };
    (@maybe $value:expr) => { Some($value) };
}

pub const UNAUTHORIZED: &str = "the cluster refuses a client's sign-in";

const KEY_STATE: (&str, &str) = (
    "aws cloudtrail lookup-events --lookup-attributes AttributeKey=EventSource,AttributeValue=kms.amazonaws.com | eksplain why",
    "the denied event names the caller, the key and the side that refuses; with none, see whether the key is disabled",
);
const AUTHENTICATOR_LOG: (&str, &str) = (
    "aws logs tail /aws/eks/CLUSTER/cluster --log-stream-name-prefix authenticator --filter-pattern denied | eksplain why",
    "an expired X-Amz-Date is expiry; an ARN that you did not expect is the wrong identity; one that aws-auth lists with a path is the path; any other is not mapped",
);
const AWS_AUTH: (&str, &str) = (
    "kubectl -n kube-system get configmap aws-auth -o yaml",
    "if the role is there with a path, that is the cause; if it is not the role you meant, the client signs as another; otherwise it is not mapped",
);
const POD_VARIABLES: (&str, &str) = (
    "kubectl get pod POD -o jsonpath='{.spec.containers[*].env[*].name}'",
    "without AWS_ROLE_ARN or AWS_CONTAINER_CREDENTIALS_FULL_URI no role is bound; with the second, the agent is missing or the SDK too old",
);
const INSTANCE_STATE: (&str, &str) = (
    "aws ec2 describe-instances --instance-ids INSTANCE --query 'Reservations[].Instances[].[State.Name,StateReason]'",
    "ended within seconds is the key; running is the mapping if the kubelet logs Unauthorized, and the network if it logs time-outs",
);

/// The first that fits counts, so a precise phrase stands before a general one.
static SIGNATURES: [Signature; 35] = [
    signature!(
        r"InvalidKMSKey|KMS key provided is in an incorrect state",
        "instances die at launch for want of a key",
        ["kms-key-access"],
        KEY_STATE
    ),
    signature!(
        r"Client\.InternalError|Client error on launch",
        "instances die at launch, most often for want of a key",
        ["kms-key-access"],
        KEY_STATE
    ),
    signature!(r"InvalidVolume\.NotFound" with r"(?i)(create|provision) volume|ProvisioningFailed|CreateVolume", "a new volume vanishes at once", ["kms-key-access"], KEY_STATE),
    signature!(
        r"ServiceLinkedRoleCreationNotPermitted|permission to create the service-linked role",
        "the service-linked role for Spot is missing",
        ["service-linked-role-missing"]
    ),
    signature!(
        r"one or more invalid principals",
        "a key policy names a role that does not exist",
        ["service-linked-role-missing", "kms-key-access"],
        (
            "aws iam get-role --role-name AWSServiceRoleForAutoScaling",
            "if that is not found it is the cause; otherwise another principal is misspelt or not yet created"
        )
    ),
    signature!(
        r"Cannot exceed quota for (?:PolicySize|ACLSizePerRole)|Maximum policy size of \d+ bytes exceeded",
        "a policy is larger than IAM allows",
        ["policy-too-large"]
    ),
    signature!(
        r#"Partition "?aws[a-z-]*"? is not valid"#,
        "an ARN is written for another partition",
        ["partition-hardcoded-arn"]
    ),
    signature!(
        r"Policy arn:aws:iam::aws:policy/\S+ (?:does not exist|was not found)",
        "one of AWS's policies is not found, as in another partition",
        ["partition-hardcoded-arn"]
    ),
    signature!(
        r#"Invalid principal in policy: "?SERVICE"#,
        "a service principal does not exist in this partition",
        ["partition-service-principal"]
    ),
    signature!(r#"Invalid principal in policy: "?AWS"?: ?"?arn:aws:"# with r"us-gov|aws-cn|cn-north", "a principal is written for another partition", ["partition-hardcoded-arn"]),
    signature!(r"UnrecognizedClientException|security token included in the request is invalid|InvalidClientTokenId|no such host|i/o timeout" with r"(?i)pricing", "the pricing API cannot be reached from here", ["partition-endpoint-unavailable"]),
    signature!(r"Incorrect token audience", "STS refuses the audience of a pod's token", ["irsa-audience-mismatch"]),
    signature!(
        r"No OpenIDConnect provider found",
        "the account has no OIDC provider for the cluster",
        ["oidc-provider-missing"]
    ),
    signature!(
        r"only loopback hosts are allowed|Unsupported host '169\.254\.170\.23'|169\.254\.170\.23\S* (?:is not a valid|has an invalid host)",
        "an AWS SDK does not know Pod Identity",
        ["sdk-too-old"]
    ),
    signature!(
        r"EKS does not have permissions to assume the associated role|Trust policy of the role provided is invalid",
        "a role does not trust Pod Identity",
        ["pod-identity-trust"]
    ),
    signature!(r"(?:169\.254\.170\.23|fd00:ec2::23)" with r"(?i)timeout|timed out|refused|deadline|no route|unreachable", "no Pod Identity agent answers", ["pod-identity-unavailable"]),
    signature!(
        r"no EC2 IMDS role found",
        "a pod has no role, and cannot reach its node's",
        ["workload-role-not-bound", "pod-identity-unavailable"],
        POD_VARIABLES
    ),
    signature!(
        r"NoCredentialProviders|no valid providers in chain",
        "a pod finds no credentials",
        ["workload-role-not-bound", "pod-identity-unavailable", "sdk-too-old"],
        POD_VARIABLES
    ),
    signature!(r"NonExistentQueue|QueueDoesNotExist" with r"(?i)interruption|karpenter|sqs provider|queue url", "the interruption queue does not exist", ["interruption-unwired"]),
    signature!(
        r"authentication mode must be set to|bootstrapClusterCreatorAdminPermissions must be true|Unsupported authentication mode update",
        "the cluster's authentication mode rules this out",
        ["auth-mode-mismatch"]
    ),
    signature!(
        r"access entry resource is already in use",
        "a principal has an access entry already",
        ["access-entry-duplicate"]
    ),
    signature!(
        r"group name system:(?:nodes|bootstrappers) is invalid",
        "a node's access entry is written like a row of aws-auth",
        ["access-entry-invalid", "node-role-not-mapped"]
    ),
    signature!(r"InvalidParameter|principalArn is invalid|cannot start with" with r"Access ?Entry|principalArn|kubernetes group name", "EKS rejects an access entry", ["access-entry-invalid"]),
    signature!(r"X-Amz-Date parameter is expired", "a token is older than 15 minutes", ["token-expiry"]),
    signature!(r"not mapped" with r"(?i)arn:\S*(?:role|user)/\S*(?:node|worker|instance)|/i-[0-9a-f]{8}|session=.?i-", "the cluster does not know a node's role", ["node-role-not-mapped", "aws-auth-role-path", "principal-not-mapped"], AWS_AUTH),
    signature!(
        r"(?:ARN|identity) is not mapped",
        "the cluster does not know the signer",
        ["principal-not-mapped", "aws-auth-role-path", "exec-identity-mismatch", "node-role-not-mapped"],
        AWS_AUTH
    ),
    signature!(
        r"exec plugin(?:: invalid apiVersion| is configured to use API version)|no kind .?ExecCredential.? is registered for version|client\.authentication\.k8s\.io/v1alpha1.? (?:is not|has been|was) ",
        "a client and its exec plugin disagree on the API version",
        ["exec-api-version"]
    ),
    signature!(
        r"exec: executable \S+ not found|getting credentials: exec: .{0,80}(?:file not found|no such file)|Could not find aws CLI for EKS",
        "the exec plugin's program is not installed",
        ["exec-cli-missing"]
    ),
    signature!(r"decoding stdout: ", "the exec plugin's output is not JSON", ["exec-output-format"]),
    signature!(
        r#"http://localhost(?::80)?/(?:api|version|openapi)|no client config|invalid configuration: no configuration has been provided|dial tcp (?:127\.0\.0\.1|\[::1\]):80: .{0,40}refused.{0,200} with \S*(?:kubernetes|helm|kubectl)_"#,
        "a provider has no cluster to talk to",
        ["provider-unconfigured"]
    ),
    signature!(r"Unauthorized|provide credentials" with r"(?i)kubelet|register node|node lease|ensure lease|CSINode|node status", "the cluster refuses a kubelet", ["node-role-not-mapped"]),
    signature!(
        r"worker nodes do not have access|aws-auth ConfigMap in your cluster is invalid",
        "the cluster does not admit a node group's role",
        ["node-role-not-mapped"]
    ),
    signature!(
        r"(?i)failed to join the kubernetes cluster|Node not registered with cluster",
        "instances start and never join",
        ["node-role-not-mapped", "kms-key-access"],
        INSTANCE_STATE
    ),
    signature!(
        r#"logged in to the server|client to provide credentials|(?:^|[Ee]rror: )Unauthorized(?: |$)|(?i:kube|helm|configmap).{0,300}[:(] ?Unauthorized\b|: Unauthorized with \S*(?:kubernetes|helm|kubectl)_"#,
        UNAUTHORIZED,
        ["token-expiry", "exec-identity-mismatch", "principal-not-mapped", "aws-auth-role-path"],
        AUTHENTICATOR_LOG
    ),
    signature!(
        r#"forbidden: User "arn:aws[^"]+" cannot"#,
        "a signer gets in, and has no rights",
        ["principal-not-mapped", "exec-identity-mismatch"],
        (
            "aws eks list-associated-access-policies --cluster-name CLUSTER --principal-arn ARN",
            "an entry needs an access policy or a group; if the ARN is not the one you meant, the client signs as another"
        )
    ),
];

pub fn read(text: &str) -> Option<Reading> {
    let fits = |signature: &&Signature| {
        signature.phrase.is_in(text) && signature.context.as_ref().is_none_or(|context| context.is_in(text))
    };
    let signature = SIGNATURES.iter().find(fits)?;
    let mut causes = signature.causes.to_vec();
    // Only Terraform's providers hold on to a token.
    if signature.title == UNAUTHORIZED && !text.contains("Error: ") {
        causes.rotate_left(1);
    }
    let test = signature.test.map(|(command, meaning)| Test { command: command.to_owned(), meaning });
    Some(Reading { title: signature.title, causes, test })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rule;

    #[test]
    fn every_signature_compiles_and_names_rules() {
        for signature in &SIGNATURES {
            assert!(
                signature.phrase.is_valid() && signature.context.iter().all(Pattern::is_valid),
                "{}",
                signature.title
            );
            assert!(signature.causes.iter().all(|cause| Rule::named(cause).is_some()), "{}", signature.title);
        }
    }
}
