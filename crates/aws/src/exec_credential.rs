//! The answer of a Kubernetes exec credential plugin.

use serde_json::{Value, json};

use crate::Token;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ApiVersion {
    V1Alpha1,
    #[default]
    V1Beta1,
    V1,
}

impl ApiVersion {
    /// The version that a client asks for in `KUBERNETES_EXEC_INFO`, with a warning for the user when one is due.
    pub fn requested(exec_info: Option<&str>) -> (Self, Option<&'static str>) {
        let Some(exec_info) = exec_info.filter(|text| !text.is_empty()) else { return (Self::default(), None) };
        let info: Value = serde_json::from_str(exec_info).unwrap_or_default();
        match [Self::V1Alpha1, Self::V1Beta1, Self::V1].into_iter().find(|it| info["apiVersion"] == it.as_str()) {
            Some(Self::V1Alpha1) => {
                (Self::V1Alpha1, Some("Kubernetes 1.24 removed the exec apiVersion v1alpha1; use v1beta1 or v1"))
            }
            Some(version) => (version, None),
            None => (Self::default(), Some("KUBERNETES_EXEC_INFO names no known apiVersion; answering in v1beta1")),
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::V1Alpha1 => "client.authentication.k8s.io/v1alpha1",
            Self::V1Beta1 => "client.authentication.k8s.io/v1beta1",
            Self::V1 => "client.authentication.k8s.io/v1",
        }
    }
}

/// The `ExecCredential` object, which holds the token.
pub fn exec_credential(token: &Token, version: ApiVersion) -> Value {
    json!({
        "kind": "ExecCredential",
        "apiVersion": version.as_str(),
        "spec": {},
        "status": {"expirationTimestamp": token.expiration(), "token": token.value.expose()},
    })
}
