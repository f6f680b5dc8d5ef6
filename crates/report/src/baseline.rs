//! The findings of an earlier run, read from its JSON report.

use eksplain_source::{Files, Finding, Severity};
use serde::Deserialize;

use crate::fingerprint::fingerprint;
use crate::json::SCHEMA;
use crate::place::{Place, one_line};
use crate::{Section, Suppressed, Suppressor};

#[derive(Debug)]
pub struct Baseline(Vec<Known>);

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error("it is not a JSON report of `eksplain check`: the trouble starts at line {line}, column {column}")]
    Malformed { line: usize, column: usize },
    #[error("it has schema {0}, and this eksplain reads schema {SCHEMA}")]
    Schema(u64),
}

#[derive(Deserialize)]
struct Header {
    schema: u64,
}

#[derive(Deserialize)]
struct Stored {
    findings: Vec<Known>,
    #[serde(default)]
    suppressed: Vec<Known>,
}

#[derive(Debug, Deserialize)]
struct Known {
    fingerprint: String,
    severity: StoredSeverity,
    actions: Vec<String>,
    by: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredSeverity {
    Note,
    Warning,
    Error,
}

impl Baseline {
    pub fn parse(json: &str) -> Result<Self, BaselineError> {
        // Serde's own message may quote a value, and the file may be a state given by mistake.
        let malformed =
            |error: serde_json::Error| BaselineError::Malformed { line: error.line(), column: error.column() };
        let Header { schema } = serde_json::from_str(json).map_err(malformed)?;
        if schema != SCHEMA {
            return Err(BaselineError::Schema(schema));
        }
        let Stored { mut findings, suppressed } = serde_json::from_str(json).map_err(malformed)?;
        // So that a report made with a baseline can be the next baseline.
        findings
            .extend(suppressed.into_iter().filter(|known| known.by.as_deref() == Some(Suppressor::Baseline.name())));
        // Narrowest first, so that a finding does not take the entry that a wider one needs.
        findings.sort_by_key(|known| (known.actions.len(), known.severity as u8));
        Ok(Self(findings))
    }

    /// Sets aside the findings that are known. Each entry answers for one, so a second of its kind is new.
    pub fn apply(mut self, stacks: &mut [Section], files: &Files, folder: &str) {
        for section in stacks {
            for finding in std::mem::take(&mut section.report.findings) {
                let name = fingerprint(finding.rule, &Place::of(&finding.primary.origin, files, folder));
                match self.0.iter().position(|known| known.fingerprint == name && known.covers(&finding)) {
                    Some(index) => {
                        self.0.remove(index);
                        section.suppressed.push(Suppressed { finding, by: Suppressor::Baseline, reason: None });
                    }
                    None => section.report.findings.push(finding),
                }
            }
        }
    }
}

impl Known {
    /// A finding that has grown worse, or breaks a further action, is new.
    fn covers(&self, finding: &Finding) -> bool {
        let severity = match self.severity {
            StoredSeverity::Note => Severity::Note,
            StoredSeverity::Warning => Severity::Warning,
            StoredSeverity::Error => Severity::Error,
        };
        finding.severity <= severity && finding.actions.iter().all(|action| self.actions.contains(&one_line(action)))
    }
}
