//! Where a value or an object came from.

use std::sync::Arc;

use crate::{FileId, Span};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The place in the user's own files. For what a downloaded module defines, that is the call of the module.
    /// In a file without text the range is empty and only the file counts.
    pub span: Option<Span>,
    /// A Terraform address, Pulumi URN, logical id, ARN or flag: the name to show where there is no text.
    pub address: Option<Arc<str>>,
}

impl Origin {
    pub fn at(span: Span) -> Self {
        Self { span: Some(span), address: None }
    }

    pub fn in_file(file: FileId) -> Self {
        Self::at(Span::new(file, 0..0))
    }

    /// For what no file holds, such as a flag.
    pub fn named(address: impl Into<Arc<str>>) -> Self {
        Self { span: None, address: Some(address.into()) }
    }

    #[must_use]
    pub fn with_address(self, address: impl Into<Arc<str>>) -> Self {
        Self { address: Some(address.into()), ..self }
    }

    /// This origin, completed by that of the object that holds it.
    #[must_use]
    pub fn or(&self, outer: &Self) -> Self {
        Self { span: self.span.or(outer.span), address: self.address.clone().or_else(|| outer.address.clone()) }
    }
}
