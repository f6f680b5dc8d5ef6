//! Remedies in Terraform's terms: code to paste, and edits to the user's own files.

use eksplain_model::Remedy;
use eksplain_source::{Edit, Snippet};

use crate::input::Root;

#[derive(Clone, Debug, Default)]
pub struct Translation {
    pub snippet: Option<Snippet>,
    /// Alternatives, best first. None has been checked.
    pub patches: Vec<Vec<Edit>>,
}

pub fn translate(_: Root, _: &[&Remedy], _: &mut [Translation]) {}

pub fn translate_without_source(_: &[&Remedy], _: &mut [Translation]) {}
