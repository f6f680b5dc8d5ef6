//! Documents that are written inside a string, such as Helm values in an Argo CD Application.

use std::ops::Range;

use super::{Error, Origins, Parsed, json_or_yaml};
use crate::{Files, Node, Origin, Span};

/// Parses the text of a string node. Where the file holds its lines as they are, as in a literal block, values get
/// their own places; otherwise they all have the string's.
pub fn embedded(files: &Files, string: &Node) -> Result<Parsed, Error> {
    let text = string.text().unwrap_or_default();
    let located = string.origin.span.and_then(|span| {
        let file = files.get(span.file);
        Some((span.file, line_offsets(file.text.as_deref()?, span.end as usize, text)?))
    });
    let Some((file, lines)) = located else { return json_or_yaml(text, Origins::Fixed(&string.origin)) };
    let place = |at: usize| {
        let line = lines.partition_point(|&(inner, _)| inner <= at).saturating_sub(1);
        lines.get(line).map_or(0, |&(inner, outer)| outer + at - inner)
    };
    let origin = |range: Range<usize>| Origin {
        span: Some(Span::new(file, place(range.start)..place(range.end))),
        address: string.origin.address.clone(),
    };
    json_or_yaml(text, Origins::Mapped(&origin))
}

/// Where each line of `inner` starts in it and in `outer`, in which it is to begin on the line after `from`.
fn line_offsets(outer: &str, from: usize, inner: &str) -> Option<Vec<(usize, usize)>> {
    let mut outer_at = from + outer.get(from..)?.find('\n')? + 1;
    let mut inner_at = 0;
    let mut outer_lines = outer[outer_at..].split_inclusive('\n');
    let pair = |inner_line: &str| {
        let outer_line = outer_lines.next()?;
        let indent = outer_line.trim_end().strip_suffix(inner_line.trim_end())?;
        let starts = (inner_at, outer_at + indent.len());
        inner_at += inner_line.len();
        outer_at += outer_line.len();
        indent.trim().is_empty().then_some(starts)
    };
    inner.split_inclusive('\n').map(pair).collect::<Option<Vec<_>>>().filter(|lines| !lines.is_empty())
}
