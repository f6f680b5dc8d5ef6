//! The messages of plugin protocol 6 that this provider uses, with only the fields that it reads or writes.
//!
//! Tags are fixed by the protocol. Protocol Buffers skips the fields that are not declared.

use std::collections::BTreeMap;

use prost::{Enumeration, Message, Oneof};

/// Any message of which nothing is read or written.
#[derive(PartialEq, Message)]
pub struct Empty {}

#[derive(PartialEq, Message)]
#[prost(skip_debug)]
pub struct DynamicValue {
    #[prost(bytes, tag = 1)]
    pub msgpack: Vec<u8>,
}

impl std::fmt::Debug for DynamicValue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("DynamicValue(may hold secrets)")
    }
}

#[derive(PartialEq, Message)]
pub struct Diagnostic {
    #[prost(enumeration = "Severity", tag = 1)]
    pub severity: i32,
    #[prost(string, tag = 2)]
    pub summary: String,
    #[prost(string, tag = 3)]
    pub detail: String,
    #[prost(message, optional, tag = 4)]
    pub attribute: Option<AttributePath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum Severity {
    Invalid = 0,
    Error = 1,
    Warning = 2,
}

#[derive(Clone, PartialEq, Message)]
pub struct AttributePath {
    #[prost(message, repeated, tag = 1)]
    pub steps: Vec<Step>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Step {
    #[prost(oneof = "Selector", tags = "1, 3")]
    pub selector: Option<Selector>,
}

#[derive(Clone, PartialEq, Oneof)]
pub enum Selector {
    #[prost(string, tag = 1)]
    Name(String),
    #[prost(int64, tag = 3)]
    Index(i64),
}

#[derive(PartialEq, Message)]
pub struct Schema {
    #[prost(message, optional, tag = 2)]
    pub block: Option<Block>,
}

#[derive(PartialEq, Message)]
pub struct Block {
    #[prost(message, repeated, tag = 2)]
    pub attributes: Vec<Attribute>,
    #[prost(message, repeated, tag = 3)]
    pub block_types: Vec<NestedBlock>,
    #[prost(string, tag = 4)]
    pub description: String,
}

#[derive(PartialEq, Message)]
pub struct Attribute {
    #[prost(string, tag = 1)]
    pub name: String,
    /// The type in go-cty's JSON form.
    #[prost(bytes, tag = 2)]
    pub r#type: Vec<u8>,
    #[prost(string, tag = 3)]
    pub description: String,
    #[prost(bool, tag = 5)]
    pub optional: bool,
    #[prost(bool, tag = 6)]
    pub computed: bool,
    #[prost(bool, tag = 7)]
    pub sensitive: bool,
}

#[derive(PartialEq, Message)]
pub struct NestedBlock {
    #[prost(string, tag = 1)]
    pub type_name: String,
    #[prost(message, optional, tag = 2)]
    pub block: Option<Block>,
    #[prost(enumeration = "Nesting", tag = 3)]
    pub nesting: i32,
    /// Zero means no limit.
    #[prost(int64, tag = 5)]
    pub max_items: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum Nesting {
    Invalid = 0,
    List = 2,
}

#[derive(PartialEq, Message)]
pub struct SchemaResponse {
    #[prost(message, optional, tag = 1)]
    pub provider: Option<Schema>,
    #[prost(btree_map = "string, message", tag = 3)]
    pub data_sources: BTreeMap<String, Schema>,
    #[prost(message, optional, tag = 6)]
    pub capabilities: Option<ServerCapabilities>,
    #[prost(btree_map = "string, message", tag = 8)]
    pub ephemeral_resources: BTreeMap<String, Schema>,
}

#[derive(PartialEq, Message)]
pub struct ServerCapabilities {
    #[prost(bool, tag = 2)]
    pub get_provider_schema_optional: bool,
}

#[derive(PartialEq, Message)]
pub struct ValidateProviderRequest {
    #[prost(message, optional, tag = 1)]
    pub config: Option<DynamicValue>,
}

#[derive(PartialEq, Message)]
pub struct ValidateProviderResponse {
    #[prost(message, repeated, tag = 2)]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(PartialEq, Message)]
pub struct ConfigureRequest {
    #[prost(message, optional, tag = 2)]
    pub config: Option<DynamicValue>,
}

/// The request to validate, read or open a data source or an ephemeral resource.
#[derive(PartialEq, Message)]
pub struct ResourceRequest {
    #[prost(string, tag = 1)]
    pub type_name: String,
}

/// The response to configuring the provider and to validating a resource.
#[derive(PartialEq, Message)]
pub struct DiagnosticsResponse {
    #[prost(message, repeated, tag = 1)]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(PartialEq, Message)]
pub struct ReadDataSourceResponse {
    #[prost(message, optional, tag = 1)]
    pub state: Option<DynamicValue>,
    #[prost(message, repeated, tag = 2)]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(PartialEq, Message)]
pub struct OpenEphemeralResponse {
    #[prost(message, repeated, tag = 1)]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(message, optional, tag = 3)]
    pub result: Option<DynamicValue>,
}
