//! The EKS token: a presigned GetCallerIdentity request that also signs the cluster's name.

use std::collections::BTreeMap;
use std::time::Duration;

use aws_sigv4::http_request::{SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::{SignedDuration, Timestamp};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::keys::format_time;
use crate::{Error, ErrorKind, Keys, Secret, StsHost};

const PREFIX: &str = "k8s-aws-v1.";
const CLUSTER_HEADER: &str = "x-k8s-aws-id";
/// The authenticator refuses anything longer.
const MAX_BYTES: usize = 4096;
const MAX_CLUSTER_BYTES: usize = 255;
/// The authenticator counts this from the signing time, whatever `X-Amz-Expires` says.
const LIFETIME: SignedDuration = SignedDuration::from_mins(15);
/// Clients use a token up to its reported end and do not retry a 401, so that end comes this much early.
const MARGIN: SignedDuration = SignedDuration::from_mins(1);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub value: Secret,
    /// Before both the token's own end and that of the credentials that signed it.
    pub expires: Timestamp,
}

impl Token {
    pub fn sign(keys: &Keys, cluster: &str, host: &StsHost, now: Timestamp) -> Result<Self, Error> {
        Self::check_cluster(cluster)?;
        keys.check_form()?;
        check_unexpired(keys, now)?;
        let url = presign(keys, cluster, host, now)
            .ok_or_else(|| Error::invalid("the request cannot be signed", "check the region and the cluster's name"))?;
        let value = Secret::new(format!("{PREFIX}{}", URL_SAFE_NO_PAD.encode(url.expose())));
        if value.expose().len() > MAX_BYTES {
            return Err(Error::invalid(
                format_args!("the token would be longer than the {MAX_BYTES} bytes that a cluster accepts"),
                "use a session with fewer tags and a shorter policy",
            ));
        }
        let own_end = now.checked_add(LIFETIME).unwrap_or(now);
        let end = keys.expires.map_or(own_end, |end| end.min(own_end));
        Ok(Self { value, expires: end.checked_sub(MARGIN).unwrap_or(now).max(now) })
    }

    /// `expires` as RFC 3339, in whole seconds.
    pub fn expiration(&self) -> String {
        format_time(self.expires)
    }

    pub fn check_cluster(cluster: &str) -> Result<(), Error> {
        if (1..=MAX_CLUSTER_BYTES).contains(&cluster.len()) && cluster.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Ok(());
        }
        Err(Error::invalid(
            format_args!("`{cluster}` is not the name of a cluster"),
            format_args!("give 1 to {MAX_CLUSTER_BYTES} ASCII characters with no spaces"),
        ))
    }
}

pub(crate) fn check_unexpired(keys: &Keys, now: Timestamp) -> Result<(), Error> {
    match keys.expires {
        Some(end) if end <= now => Err(Error::new(
            ErrorKind::Expired,
            format_args!("the credentials expired at {}", format_time(end)),
            "renew them",
        )),
        _ => Ok(()),
    }
}

fn presign(keys: &Keys, cluster: &str, host: &StsHost, now: Timestamp) -> Option<Secret> {
    let mut url = format!("https://{}/?Action=GetCallerIdentity&Version=2011-06-15", host.name);
    let mut settings = SigningSettings::default();
    settings.signature_location = SignatureLocation::QueryParams;
    settings.expires_in = Some(Duration::from_secs(60));
    let identity = keys.to_sdk().into();
    let params = SigningParams::builder().identity(&identity).region(&host.region).name("sts");
    let params = params.time(now.try_into().ok()?).settings(settings).build().ok()?.into();
    let request = SignableRequest::new("GET", &url, [(CLUSTER_HEADER, cluster)].into_iter(), SignableBody::empty());
    let signed = sign(request.ok()?, &params).ok()?;
    // The signature goes last, as the AWS CLI has it.
    let mut added: Vec<_> = signed.output().params().iter().collect();
    added.sort_by_key(|(name, _)| *name == "X-Amz-Signature");
    for (name, value) in added {
        url.extend(["&", name, "="]);
        url.extend(utf8_percent_encode(value, RESERVED));
    }
    Some(Secret::new(url))
}

/// What a token tells without its secret key. The cluster's name is signed, but is not in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inspection {
    pub key_id: String,
    pub region: String,
    pub host: String,
    pub signed: Timestamp,
    /// When the authenticator stops accepting it. Temporary credentials may end sooner.
    pub expires: Timestamp,
    pub temporary: bool,
    /// Why a cluster would refuse it, whatever its signature and age.
    pub faults: Vec<String>,
}

impl Inspection {
    /// Reads the first token in a text: bare, or inside an ExecCredential, a kubeconfig or a header.
    pub fn of(text: &str) -> Result<Self, Error> {
        let unreadable = |why: &str| {
            Error::invalid(format_args!("this is not an EKS token: {why}"), "give the whole token or ExecCredential")
        };
        let (_, rest) = text.split_once(PREFIX).ok_or_else(|| unreadable("it lacks the prefix k8s-aws-v1"))?;
        let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '=');
        let encoded = rest.split(|c| !is_base64(c)).next().unwrap_or_default();
        let url = URL_SAFE_NO_PAD.decode(encoded.trim_end_matches('=')).ok().and_then(|it| String::from_utf8(it).ok());
        let url = Secret::new(url.ok_or_else(|| unreadable("it is not base64 of a URL"))?);
        let (address, query) = (url.expose().strip_prefix("https://").and_then(|rest| rest.split_once('?')))
            .ok_or_else(|| unreadable("it holds no presigned https URL"))?;
        let params: BTreeMap<_, _> = (query.split('&').filter_map(|pair| pair.split_once('=')))
            .map(|(name, value)| (name.to_ascii_lowercase(), percent_decode_str(value).decode_utf8_lossy()))
            .collect();
        let param = |name: &str| params.get(name).map_or("", |value| value.as_ref());

        let scope: Vec<_> = param("x-amz-credential").split('/').collect();
        let [key_id, _day, region, "sts", _] = scope.as_slice() else {
            return Err(unreadable("it has no credential scope for STS"));
        };
        let signed = Timestamp::strptime("%Y%m%dT%H%M%SZ%z", format!("{}+0000", param("x-amz-date")))
            .map_err(|_| unreadable("it has no signing time"))?;
        let host = address.trim_end_matches('/');
        let checks = [
            (PREFIX.len() + encoded.len() <= MAX_BYTES, "it is longer than 4096 bytes"),
            (!encoded.ends_with('='), "its base64 is padded"),
            (StsHost::is_accepted(host), "its host is not a public STS host"),
            (param("action") == "GetCallerIdentity", "its action is not GetCallerIdentity"),
            (param("x-amz-signedheaders").split(';').any(|it| it == CLUSTER_HEADER), "it signs no cluster name"),
            (param("x-amz-expires").parse().is_ok_and(|it: u32| it <= 900), "its X-Amz-Expires is not 0 to 900"),
            (param("x-amz-signature").len() == 64, "its signature is missing or cut short"),
        ];
        Ok(Self {
            key_id: (*key_id).to_owned(),
            region: (*region).to_owned(),
            host: host.to_owned(),
            signed,
            expires: signed.checked_add(LIFETIME).unwrap_or(signed),
            temporary: params.contains_key("x-amz-security-token"),
            faults: checks.iter().filter(|(holds, _)| !holds).map(|(_, fault)| (*fault).to_owned()).collect(),
        })
    }
}
