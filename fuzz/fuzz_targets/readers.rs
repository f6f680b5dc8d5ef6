//! Any file through recognition, its reader and every rule.
#![no_main]

use std::path::Path;
use std::sync::Arc;

use eksplain_model::{Ambient, Given, Stack};
use eksplain_source::{Files, Loader, decode};
use eksplain_terraform::{Options, ParseCache, Sources};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = decode(bytes.to_vec()) else { return };
    // With no paths given, the loader refuses every file that the input refers to.
    let loader = Loader::new(Arc::new(Files::default()), Path::new("."), &[]);
    let Some(stack) = read(text, &loader) else { return };
    let checked = eksplain_rules::check(&stack, &Given::default());
    checked.into_report(|remedy| eksplain_readers::snippet(remedy, &stack));
});

fn read(text: String, loader: &Loader) -> Option<Stack> {
    let ambient = &Ambient::default();
    let json = serde_json::from_str(&text).ok();
    if let Some(recorded) = json.and_then(|json| eksplain_terraform::Input::json("input.json", &json, loader.files())) {
        let (options, cache) = (&Options::default(), &ParseCache::default());
        return Sources { inputs: &[recorded.ok()?], options, ambient, loader, cache }.stack().ok();
    }
    let input = eksplain_readers::Input::recognise("input.yaml", text, loader.files()).ok()?;
    Some(eksplain_readers::read(&[input], &eksplain_readers::Context { ambient, variables: &[], loader }))
}
