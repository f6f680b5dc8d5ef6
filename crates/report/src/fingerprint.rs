//! A name for a finding that stays the same from one commit to the next.

use sha2::{Digest, Sha256};

use crate::place::Place;

/// Takes no line number and no message, since lines move and messages count things.
///
/// What has an address may also move to another file of its folder. What has none is known by the text of its line.
pub fn fingerprint(rule: &str, place: &Place) -> String {
    let file = place.repository_file.as_str();
    let (scope, name) = match (&place.address, &place.quote) {
        (Some(address), _) => (file.rsplit_once('/').map_or("", |(folder, _)| folder), address.clone()),
        (None, Some(quote)) => (file, quote.parts().concat().split_whitespace().collect()),
        (None, None) => (file, String::new()),
    };
    Sha256::digest([rule, scope, &name].join("\n")).iter().take(12).map(|byte| format!("{byte:02x}")).collect()
}
