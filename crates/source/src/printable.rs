//! Makes text from the user's files safe for a terminal.

/// Replaces control characters, but for line feeds and tabs, so that input cannot become an escape sequence.
pub fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(
            |c| if (c.is_control() && c != '\n' && c != '\t') || reorders(c) { char::REPLACEMENT_CHARACTER } else { c },
        )
        .collect()
}
