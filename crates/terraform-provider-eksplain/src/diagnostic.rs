//! Problems, and the arguments that they are about.

use std::fmt;

use serde_json::Value;

use crate::plugin::messages::{AttributePath, Diagnostic, Selector, Severity, Step};

/// An argument of the provider block, such as `assume_role[0].role_arn`. The default is the block itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place(Vec<Selector>);

impl Place {
    pub fn named(name: &str) -> Self {
        Self::default().attribute(name)
    }

    pub fn attribute(&self, name: &str) -> Self {
        self.then(Selector::Name(name.to_owned()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.then(Selector::Index(index.try_into().unwrap_or(i64::MAX)))
    }

    fn then(&self, selector: Selector) -> Self {
        Self(self.0.iter().cloned().chain([selector]).collect())
    }

    pub fn is_within(&self, outer: &Self) -> bool {
        self.0.starts_with(&outer.0)
    }

    pub fn last_name(&self) -> Option<&str> {
        match self.0.last()? {
            Selector::Name(name) => Some(name),
            Selector::Index(_) => None,
        }
    }

    pub fn find<'a>(&self, block: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(block, |value, selector| match selector {
            Selector::Name(name) => value.get(name),
            Selector::Index(index) => value.get(usize::try_from(*index).ok()?),
        })
    }

    pub fn error(&self, summary: impl Into<String>, detail: impl Into<String>) -> Diagnostic {
        self.diagnostic(Severity::Error, summary.into(), detail.into())
    }

    pub fn warning(&self, summary: impl Into<String>, detail: impl Into<String>) -> Diagnostic {
        self.diagnostic(Severity::Warning, summary.into(), detail.into())
    }

    fn diagnostic(&self, severity: Severity, summary: String, detail: String) -> Diagnostic {
        let steps: Vec<Step> = self.0.iter().map(|selector| Step { selector: Some(selector.clone()) }).collect();
        let attribute = (!steps.is_empty()).then_some(AttributePath { steps });
        Diagnostic { severity: severity.into(), summary, detail, attribute }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("configuration");
        }
        self.0.iter().enumerate().try_for_each(|(position, selector)| match selector {
            Selector::Name(name) if position == 0 => write!(f, "{name}"),
            Selector::Name(name) => write!(f, ".{name}"),
            Selector::Index(index) => write!(f, "[{index}]"),
        })
    }
}

/// An error that no argument of the block at hand is to blame for.
pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Diagnostic {
    Place::default().error(summary, detail)
}

pub fn has_error(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity() == Severity::Error)
}
