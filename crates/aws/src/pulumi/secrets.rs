//! Pulumi's secrets: AES-256-GCM under a key that a passphrase derives or that KMS unwraps.

use std::num::NonZeroU32;

use aws_credential_types::provider::SharedCredentialsProvider;
use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::pbkdf2;
use aws_sdk_kms::primitives::Blob;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use zeroize::Zeroizing;

use crate::failure::call_failure;
use crate::{AssumeRole, Environment, Error, ErrorKind, Order, Plan, Session, Settings, file};

const ITERATIONS: NonZeroU32 = NonZeroU32::new(1_000_000).unwrap();
/// What the value inside the salt line decrypts to under the right passphrase.
const CHECK_TEXT: &str = "pulumi";

#[derive(Hash)]
pub(super) enum SecretsProvider {
    Passphrase {
        salt_line: String,
    },
    Cloud {
        url: String,
        encrypted_key: String,
    },
    /// The backend's own.
    Service,
}

pub(super) struct DataKey(LessSafeKey);

impl SecretsProvider {
    pub fn of(stack: &Value) -> Self {
        let field = |name: &str| stack[name].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let url = field("secretsprovider").filter(|url| url != "default" && url != "passphrase");
        match (url, field("encryptionsalt")) {
            (Some(url), _) => Self::Cloud { url, encrypted_key: field("encryptedkey").unwrap_or_default() },
            (None, Some(salt_line)) => Self::Passphrase { salt_line },
            (None, None) => Self::Service,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Passphrase { .. } => "a passphrase",
            Self::Cloud { url, .. } => url.split(':').next().unwrap_or_default(),
            Self::Service => "Pulumi Cloud",
        }
    }

    pub fn is_locked(&self, env: &Environment) -> bool {
        matches!(self, Self::Passphrase { .. }) && passphrase(env).is_err()
    }

    /// `None` for a provider that only Pulumi can use.
    pub async fn key(&self, env: &Environment) -> Result<Option<DataKey>, Error> {
        match self {
            Self::Passphrase { salt_line } => derive_key(salt_line, &passphrase(env)?).map(Some),
            Self::Cloud { url, encrypted_key } => {
                let url = env.get("PULUMI_CLOUD_SECRET_OVERRIDE").unwrap_or(url);
                let Some(address) = url.strip_prefix("awskms://") else { return Ok(None) };
                unwrap_key(address, encrypted_key, env).await.map(Some).map_err(|error| error.within("its awskms key"))
            }
            Self::Service => Ok(None),
        }
    }
}

impl DataKey {
    fn new(bytes: &[u8]) -> Option<Self> {
        UnboundKey::new(&AES_256_GCM, bytes).ok().map(|key| Self(LessSafeKey::new(key)))
    }

    pub fn decrypt(&self, value: &str) -> Result<String, Error> {
        Sealed::parse(value).and_then(|sealed| self.open(sealed)).ok_or_else(|| {
            let problem = "one of its aws: secrets is damaged, or was made with another stack's key";
            Error::invalid(problem, "set it again with `pulumi config set --secret`")
        })
    }

    fn open(&self, sealed: Sealed) -> Option<String> {
        let mut bytes = Zeroizing::new(sealed.bytes);
        let plain = self.0.open_in_place(sealed.nonce, Aad::empty(), &mut bytes).ok()?;
        String::from_utf8(plain.to_vec()).ok()
    }
}

struct Sealed {
    nonce: Nonce,
    bytes: Vec<u8>,
}

impl Sealed {
    /// Reads `v1:<nonce>:<ciphertext and tag>`.
    fn parse(value: &str) -> Option<Self> {
        let (nonce, bytes) = split_versioned(value)?;
        Some(Self { nonce: Nonce::try_assume_unique_for_key(&nonce).ok()?, bytes: STANDARD.decode(bytes).ok()? })
    }
}

/// The decoded first field of `v1:<base64>:<rest>`, and the rest.
fn split_versioned(text: &str) -> Option<(Vec<u8>, &str)> {
    let (first, rest) = text.strip_prefix("v1:")?.split_once(':')?;
    Some((STANDARD.decode(first).ok()?, rest))
}

/// The variable counts even when it is empty, and is not trimmed. The file is.
fn passphrase(env: &Environment) -> Result<Zeroizing<Vec<u8>>, Error> {
    match (env.raw("PULUMI_CONFIG_PASSPHRASE"), env.path("PULUMI_CONFIG_PASSPHRASE_FILE")) {
        (Some(value), _) => Ok(Zeroizing::new(value.as_encoded_bytes().to_vec())),
        (None, Some(path)) => Ok(Zeroizing::new(file::read(&path)?.trim().as_bytes().to_vec())),
        (None, None) => Err(Error::invalid(
            "its secrets need a passphrase",
            "set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE",
        )),
    }
}

fn derive_key(salt_line: &str, passphrase: &[u8]) -> Result<DataKey, Error> {
    let (salt, check) = split_versioned(salt_line)
        .and_then(|(salt, check)| Some((salt, Sealed::parse(check)?)))
        .ok_or_else(|| Error::invalid("its encryptionsalt is damaged", "restore the line from version control"))?;
    let mut bytes = Zeroizing::new([0; 32]);
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ITERATIONS, &salt, passphrase, bytes.as_mut());
    DataKey::new(bytes.as_ref()).filter(|key| key.open(check).as_deref() == Some(CHECK_TEXT)).ok_or_else(|| {
        let remedy = "correct PULUMI_CONFIG_PASSPHRASE, or if that is unset, PULUMI_CONFIG_PASSPHRASE_FILE";
        Error::new(ErrorKind::Refused, "incorrect passphrase", remedy)
    })
}

/// Calls KMS as Pulumi does: with the URL's profile or the ambient credentials, never those of the stack's config.
async fn unwrap_key(address: &str, encrypted_key: &str, env: &Environment) -> Result<DataKey, Error> {
    let damaged = || Error::invalid("encryptedkey is missing or damaged", "restore the line from version control");
    let blob = STANDARD.decode(encrypted_key).ok().filter(|blob| !blob.is_empty()).ok_or_else(damaged)?;
    let (key_id, query) = address.split_once('?').unwrap_or((address, ""));
    let decode = |text: &str| percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned();
    let params: Vec<_> =
        query.split('&').filter_map(|pair| pair.split_once('=')).map(|(k, v)| (decode(k), decode(v))).collect();
    let param = |name: &str| params.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone());

    let settings = Settings {
        order: Order::Go,
        region: param("region").or_else(|| key_id.split(':').nth(3).map(str::to_owned)),
        profile: param("profile"),
        assume_roles: param("role").map(AssumeRole::new).into_iter().collect(),
        ..Settings::default()
    };
    let plan = Plan::new(&settings, env)?;
    let mut network = plan.network.clone();
    if let Some(url) = param("endpoint") {
        network.set_endpoint("kms", &if url.contains("://") { url } else { format!("https://{url}") });
    }
    let region = (network.region.as_deref())
        .ok_or_else(|| Error::invalid("it has no region", "add ?region= to secretsprovider, or set AWS_REGION"))?;
    let keys = Session::new(plan, env).keys().await?;
    let config =
        network.sdk_builder("kms", region)?.credentials_provider(SharedCredentialsProvider::new(keys.to_sdk()));

    let mut request = aws_sdk_kms::Client::new(&config.build()).decrypt().ciphertext_blob(Blob::new(blob));
    for (key, value) in params.iter().filter_map(|(key, value)| Some((key.strip_prefix("context_")?, value))) {
        request = request.encryption_context(key, value);
    }
    let answer = request.send().await.map_err(|error| {
        let remedy = "the ambient credentials, or the profile in secretsprovider, need kms:Decrypt on the key";
        call_failure("KMS", "Decrypt", &error, &keys.secrets(), remedy)
    })?;
    answer.plaintext.and_then(|bytes| DataKey::new(&Zeroizing::new(bytes.into_inner()))).ok_or_else(damaged)
}

/// A secret is a map whose only key is `secure`, at any depth.
fn ciphertext(value: &Value) -> Option<&str> {
    value.as_object().filter(|map| map.len() == 1)?.get("secure")?.as_str()
}

pub(super) fn holds_any(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_any),
        Value::Object(map) => ciphertext(value).is_some() || map.values().any(holds_any),
        _ => false,
    }
}

type Open<'a> = &'a dyn Fn(&str) -> Result<String, Error>;

/// Replaces each secret with what `open` makes of its ciphertext.
pub(super) fn replace_all(map: &Map<String, Value>, open: Open<'_>) -> Result<Map<String, Value>, Error> {
    map.iter().map(|(key, value)| Ok((key.clone(), replace(value, open)?))).collect()
}

fn replace(value: &Value, open: Open<'_>) -> Result<Value, Error> {
    match (ciphertext(value), value) {
        (Some(ciphertext), _) => open(ciphertext).map(Value::String),
        (None, Value::Array(items)) => items.iter().map(|item| replace(item, open)).collect(),
        (None, Value::Object(map)) => replace_all(map, open).map(Value::Object),
        (None, scalar) => Ok(scalar.clone()),
    }
}
