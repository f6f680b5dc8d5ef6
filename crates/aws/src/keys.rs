//! Access keys, and the type that keeps secrets out of output.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::time::SystemTime;

use aws_credential_types::Credentials;
use jiff::Timestamp;
use serde_json::{Value, json};
use zeroize::Zeroizing;

use crate::{Environment, Error};

const KEY_ID_LENGTH: usize = 20;
const SECRET_KEY_LENGTH: usize = 40;

/// Text that cannot be displayed or serialised by accident, and is wiped when dropped.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret(Zeroizing<String>);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(Zeroizing::new(text.into()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub(crate) fn push_line(&mut self, line: &str) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        self.0.push_str(line);
    }
}

impl Hash for Secret {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.expose().hash(state);
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[secret]")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Keys {
    pub id: String,
    pub secret: Secret,
    pub session_token: Option<Secret>,
    pub expires: Option<Timestamp>,
}

impl Keys {
    pub fn new(id: &str, secret: &str, session_token: Option<&str>) -> Self {
        let session_token = session_token.filter(|token| !token.is_empty()).map(Secret::new);
        Self { id: id.to_owned(), secret: Secret::new(secret), session_token, expires: None }
    }

    /// Keys from variables of the caller's choice. Each one that is named must have a value.
    pub fn from_variables(env: &Environment, id: &str, secret: &str, token: Option<&str>) -> Result<Self, Error> {
        // A name is not repeated in the message: `$VAR` for `VAR` would put the secret itself there.
        let value = |name: &str, part: &str| {
            env.get(name).ok_or_else(|| {
                Error::invalid(
                    format_args!("the variable named for the {part} is not set"),
                    "export it, and give its name without a `$`",
                )
            })
        };
        let (id, secret) = (value(id, "access key id")?, value(secret, "secret key")?);
        Ok(Self::new(id, secret, token.map(|name| value(name, "session token")).transpose()?))
    }

    /// Reads what a `credential_process` prints. Errors name the fault and never quote the text.
    pub(crate) fn from_process_json(text: &str) -> Result<Self, &'static str> {
        let json: Value = serde_json::from_str(text).map_err(|_| "it is not JSON")?;
        if json["Version"] != 1 {
            return Err("its Version is not 1");
        }
        let field = |name: &str| json[name].as_str().filter(|value| !value.is_empty());
        let id = field("AccessKeyId").ok_or("it has no AccessKeyId")?;
        let secret = field("SecretAccessKey").ok_or("it has no SecretAccessKey")?;
        let expires = match &json["Expiration"] {
            Value::Null => None,
            time => Some(time.as_str().and_then(parse_time).ok_or("its Expiration is not an RFC 3339 time")?),
        };
        Ok(Self { expires, ..Self::new(id, secret, field("SessionToken")) })
    }

    /// What a `credential_process` prints. This does hold the secrets.
    pub fn to_process_json(&self) -> Secret {
        let mut json = json!({"Version": 1, "AccessKeyId": self.id, "SecretAccessKey": self.secret.expose()});
        if let Some(token) = &self.session_token {
            json["SessionToken"] = token.expose().into();
        }
        if let Some(expires) = self.expires {
            json["Expiration"] = format_time(expires).into();
        }
        Secret::new(json.to_string())
    }

    /// Refuses what no key looks like. A secret given as the id would otherwise travel in the clear, inside the token.
    pub(crate) fn check_form(&self) -> Result<(), Error> {
        let is_id_char = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
        let is_clean = |secret: &Secret| secret.expose().bytes().all(|byte| byte.is_ascii_graphic());
        let fault = if self.id.is_empty() || self.secret.expose().is_empty() {
            "the access key id or the secret key is empty"
        } else if self.id.len() > 128 || !self.id.chars().all(is_id_char) {
            "the access key id has characters that no key id has"
        } else if self.id.len() == SECRET_KEY_LENGTH && self.secret.expose().len() == KEY_ID_LENGTH {
            "the access key id is as long as a secret key, and the secret key as short as an id"
        } else if !is_clean(&self.secret) || !self.session_token.iter().all(is_clean) {
            "the secret key or the session token has a space, a line break or a character outside ASCII"
        } else {
            return Ok(());
        };
        Err(Error::invalid(fault, "check that the values are whole, unquoted and not swapped"))
    }

    pub(crate) fn secrets(&self) -> Vec<&str> {
        [&self.secret].into_iter().chain(&self.session_token).map(Secret::expose).collect()
    }

    pub(crate) fn to_sdk(&self) -> Credentials {
        let token = self.session_token.as_ref().map(|token| token.expose().to_owned());
        let expires = self.expires.and_then(|time| SystemTime::try_from(time).ok());
        Credentials::new(&self.id, self.secret.expose(), token, expires, "eksplain")
    }

    pub(crate) fn from_sdk(credentials: &Credentials) -> Self {
        let expires = credentials.expiry().and_then(|time| Timestamp::try_from(time).ok());
        let (id, secret) = (credentials.access_key_id(), credentials.secret_access_key());
        Self { expires, ..Self::new(id, secret, credentials.session_token()) }
    }
}

pub(crate) fn parse_time(text: &str) -> Option<Timestamp> {
    text.parse().ok()
}

/// RFC 3339 in whole seconds, rounded down.
pub(crate) fn format_time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}
