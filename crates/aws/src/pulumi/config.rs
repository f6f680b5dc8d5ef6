//! The settings of pulumi-aws, versions 6 and 7, that bear on its identity.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::{AssumeRole, Error, Keys, Order, Secret, Settings, WebIdentity, WebIdentityToken, parse_duration};

/// These hold the identity in themselves.
const IDENTITY: [&str; 5] = ["accessKey", "secretKey", "token", "assumeRole", "assumeRoles"];
/// These say where to look for it, or where to call.
const LOCATION: [&str; 11] = [
    "assumeRoleWithWebIdentity",
    "customCaBundle",
    "endpoints",
    "profile",
    "region",
    "sharedConfigFiles",
    "sharedCredentialsFiles",
    "skipMetadataApiCheck",
    "stsRegion",
    "useDualstackEndpoint",
    "useFipsEndpoint",
];

/// `region` for `aws:region` or the older `aws:config:region`, if it is a setting that matters here.
pub(super) fn setting_name(key: &str) -> Option<String> {
    let name = key.strip_prefix("aws:config:").or_else(|| key.strip_prefix("aws:"))?;
    is_provider_setting(name).then(|| name.to_owned())
}

/// Whether [`provider_settings`] reads the argument of this name.
pub fn is_provider_setting(name: &str) -> bool {
    IDENTITY.contains(&name) || locates_source(name)
}

pub(super) fn locates_source(name: &str) -> bool {
    LOCATION.contains(&name)
}

/// Reads an AWS provider's arguments, by their Pulumi names.
pub fn provider_settings(config: &Map<String, Value>, origin: String) -> Result<Settings, Error> {
    let config = Fields { map: Cow::Borrowed(config), path: String::new() };
    let keys = match (config.text("accessKey")?, config.text("secretKey")?, config.text("token")?) {
        (Some(id), Some(secret), token) => Some(Keys::new(&id, &secret, token.as_deref())),
        (None, None, None) => None,
        _ => return Err(Error::invalid("it has only some of its keys", "set both the access key and the secret key")),
    };
    let roles = config.objects("assumeRole")?.into_iter().chain(config.objects("assumeRoles")?);
    let mut assume_roles = roles.map(|fields| fields.role()).collect::<Result<Vec<_>, _>>()?;
    // The provider skips an entry without an ARN.
    assume_roles.retain(|role| !role.role_arn.is_empty());
    let endpoints = config.objects("endpoints")?.iter().map(|it| it.text("sts")).collect::<Result<Vec<_>, _>>()?;
    let paths = |key| Ok::<_, Error>(config.texts(key)?.into_iter().map(PathBuf::from).collect());
    Ok(Settings {
        order: Order::Go,
        origin: Some(origin),
        region: config.text("region")?,
        profile: config.text("profile")?,
        keys,
        web_identity: config.objects("assumeRoleWithWebIdentity")?.first().map(Fields::web_identity).transpose()?,
        assume_roles,
        config_files: paths("sharedConfigFiles")?,
        credentials_files: paths("sharedCredentialsFiles")?,
        sts_endpoint: endpoints.into_iter().flatten().last(),
        sts_region: config.text("stsRegion")?,
        use_fips: config.flag("useFipsEndpoint")?,
        use_dual_stack: config.flag("useDualstackEndpoint")?,
        ca_bundle: config.text("customCaBundle")?.map(PathBuf::from),
        skip_instance_metadata: config.flag("skipMetadataApiCheck")?.unwrap_or(false),
        ..Settings::default()
    })
}

/// A map of settings. One of the wrong shape is an error: skipping it would give another identity.
struct Fields<'a> {
    map: Cow<'a, Map<String, Value>>,
    /// What goes before a key in messages.
    path: String,
}

impl Fields<'_> {
    fn role(&self) -> Result<AssumeRole, Error> {
        let duration = self.text("duration")?.map(|text| parse_duration(&text));
        let mut tags = BTreeMap::new();
        for fields in self.objects("tags")? {
            for key in fields.map.keys() {
                tags.insert(key.clone(), fields.text(key)?.unwrap_or_default());
            }
        }
        Ok(AssumeRole {
            session_name: self.text("sessionName")?,
            external_id: self.text("externalId")?,
            duration: duration.map(|it| it.ok_or_else(|| self.wrong("duration", "such as 1h or 30m"))).transpose()?,
            policy: self.text("policy")?,
            policy_arns: self.texts("policyArns")?,
            source_identity: self.text("sourceIdentity")?,
            tags,
            transitive_tag_keys: self.texts("transitiveTagKeys")?,
            ..AssumeRole::new(self.text("roleArn")?.unwrap_or_default())
        })
    }

    fn web_identity(&self) -> Result<WebIdentity, Error> {
        let token = match (self.text("webIdentityToken")?, self.text("webIdentityTokenFile")?) {
            (Some(token), _) => WebIdentityToken::Value(Secret::new(token)),
            (None, Some(path)) => WebIdentityToken::File(path.into()),
            (None, None) => WebIdentityToken::FromEnvironment,
        };
        Ok(WebIdentity { role: self.role()?, token })
    }

    fn text(&self, key: &str) -> Result<Option<String>, Error> {
        match self.map.get(key).unwrap_or(&Value::Null) {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.clone()).filter(|text| !text.is_empty())),
            scalar @ (Value::Bool(_) | Value::Number(_)) => Ok(Some(scalar.to_string())),
            Value::Array(_) | Value::Object(_) => Err(self.wrong(key, "a string")),
        }
    }

    fn flag(&self, key: &str) -> Result<Option<bool>, Error> {
        let parse = |text: String| text.to_ascii_lowercase().parse().map_err(|_| self.wrong(key, "true or false"));
        self.text(key)?.map(parse).transpose()
    }

    fn texts(&self, key: &str) -> Result<Vec<String>, Error> {
        let text = |item: Value| item.as_str().map(str::to_owned).ok_or_else(|| self.wrong(key, "a list of strings"));
        self.items(key).into_iter().map(text).collect()
    }

    fn objects(&self, key: &str) -> Result<Vec<Fields<'static>>, Error> {
        let fields = |item| match item {
            Value::Object(map) => Ok(Fields { map: Cow::Owned(map), path: format!("{}{key}.", self.path) }),
            _ => Err(self.wrong(key, "an object or a list of objects")),
        };
        self.items(key).into_iter().map(fields).collect()
    }

    /// A list's items, or a single value as a list of one. Pulumi often holds either as JSON inside a string.
    fn items(&self, key: &str) -> Vec<Value> {
        let value = self.map.get(key).unwrap_or(&Value::Null);
        match value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone()) {
            Value::Null => Vec::new(),
            Value::String(text) if text.is_empty() => Vec::new(),
            Value::Array(items) => items,
            single => vec![single],
        }
    }

    fn wrong(&self, key: &str, wanted: &str) -> Error {
        Error::invalid(format_args!("{}{key} has the wrong form", self.path), format_args!("it must be {wanted}"))
    }
}
