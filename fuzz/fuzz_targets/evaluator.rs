//! Any text as a root module, through the evaluator, the mapping, every rule and the wording of fixes.
#![no_main]

use std::sync::{Arc, LazyLock};

use eksplain_model::{Ambient, Given};
use eksplain_source::{Files, Loader};
use eksplain_terraform::{Input, Options, ParseCache, Sources};

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a scratch folder"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = FOLDER.path();
    std::fs::write(folder.join("main.tf"), bytes).expect("a scratch file");
    let loader = &Loader::new(Arc::new(Files::default()), folder, &[folder.to_owned()]);
    let inputs: Vec<_> = Input::folder(folder, loader).into_iter().collect();
    let (options, ambient, cache) = (&Options::default(), &Ambient::default(), &ParseCache::default());
    let sources = Sources { inputs: &inputs, options, ambient, loader, cache };
    let Ok(stack) = sources.stack() else { return };
    let checked = eksplain_rules::check(&stack, &Given::default());
    let remedies: Vec<_> = checked.faults.iter().flat_map(|fault| &fault.remedies).collect();
    if !remedies.is_empty() {
        sources.translate(&remedies);
    }
});
