//! Any bytes through the log explainer.
#![no_main]

use eksplain_model::catalogue::Catalogue;
use eksplain_rules::why::Explainer;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let catalogue = Catalogue::default();
    let mut explainer = Explainer::new(&catalogue);
    bytes.chunks(257).for_each(|chunk| explainer.feed(chunk));
    explainer.finish();
});
