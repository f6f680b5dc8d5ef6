//! The words for a call to STS, SSO or KMS that failed.

use aws_sdk_sts::config::http::HttpResponse;
use aws_sdk_sts::error::{ProvideErrorMetadata, SdkError};

use crate::error::root_cause;
use crate::http::CALL_TIMEOUT;
use crate::{Error, ErrorKind};

/// Puts a failed call into one line. A service may quote the request, so `secrets` are blanked out of its message.
pub(crate) fn call_failure<E: ProvideErrorMetadata + std::error::Error + 'static>(
    service: &str,
    call: &str,
    error: &SdkError<E, HttpResponse>,
    secrets: &[&str],
    remedy_if_denied: &str,
) -> Error {
    let Some(code) = error.code() else {
        let why = match (error, error.raw_response()) {
            (SdkError::TimeoutError(_), _) => format!("no answer within {} s", CALL_TIMEOUT.as_secs()),
            (_, Some(response)) => format!("an unreadable answer with HTTP status {}", response.status()),
            (_, None) => root_cause(error),
        };
        let remedy = "check the network, the region, and any proxy or custom endpoint";
        return Error::new(ErrorKind::Unavailable, format_args!("{service} {call} failed: {why}"), remedy);
    };
    let mut message = error.message().and_then(|text| text.lines().next()).unwrap_or_default().to_owned();
    for secret in secrets.iter().filter(|secret| !secret.is_empty()) {
        message = message.replace(secret, "[secret]");
    }
    let (kind, remedy) = match code.trim_end_matches("Exception") {
        "ExpiredToken" => (ErrorKind::Expired, "renew the credentials"),
        "InvalidClientTokenId" | "UnrecognizedClient" => {
            (ErrorKind::Refused, "check that the key is active, that any session token is its own, and the region")
        }
        "SignatureDoesNotMatch" | "InvalidSignature" => (ErrorKind::Refused, "check the secret key and the clock"),
        "ValidationError" | "MalformedPolicyDocument" => (ErrorKind::Invalid, "correct that setting"),
        "RegionDisabled" => (ErrorKind::Refused, "activate STS in that region, or use another"),
        "Throttling" | "ServiceUnavailable" | "InternalFailure" => (ErrorKind::Unavailable, "try again"),
        _ => (ErrorKind::Refused, remedy_if_denied),
    };
    let problem = format!("{service} refused {call} ({code}: {})", message.trim_end_matches('.'));
    Error::new(kind, problem, remedy)
}

pub(crate) fn incomplete_answer(service: &str) -> Error {
    let problem = format!("the answer of {service} is incomplete");
    Error::new(ErrorKind::Unavailable, problem, "check any custom endpoint or proxy")
}
