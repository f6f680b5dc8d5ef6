//! `eksplain policy needs`: each call of a version, with its trigger and what breaks if it is denied.

use std::fmt::Write;
use std::path::PathBuf;

use eksplain_model::catalogue::{Listed, Version};
use serde_json::{Value as Json, json};

use super::release::{self, Release};
use crate::commands::Format;
use crate::outcome::{Exit, Outcome, print};

/// Lists what a controller calls, when, and what breaks if the call is denied
#[derive(clap::Args)]
#[command(after_help = "Examples:
  eksplain policy needs karpenter@1.1.1
  eksplain policy needs karpenter@1.14 --since 1.1")]
pub struct Args {
    /// The controller and its version, such as karpenter@1.1.1, ebs-csi@1.38 or external-dns@latest
    #[arg(value_name = "CONTROLLER@VERSION")]
    release: String,
    /// Show only what differs from this version
    #[arg(long, value_name = "VERSION")]
    since: Option<String>,
    /// A file that describes a controller of your own
    #[arg(long, value_name = "FILE")]
    catalogue: Vec<PathBuf>,
    /// How to print the calls
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// Resources beyond this many are counted.
const MOST_SHOWN: usize = 3;

pub fn run(args: &Args) -> Outcome {
    let release = Release::named(&release::catalogue(&args.catalogue)?, &args.release)?;
    let since = args.since.as_deref().map(|text| release::version_of(&release.controller, text)).transpose()?;
    let calls = release.controller.listing(&release.version);
    let output = match (args.format, &since) {
        (Format::Text, None) => format!("{} calls:\n{}", release.title(), lines(&calls)),
        (Format::Text, Some(since)) => upgrade(&release, since),
        (Format::Json, _) => format!("{:#}\n", as_json(&release, since.as_ref(), &calls)),
    };
    print(&eksplain_report::inert(&output))?;
    Ok(Exit::Clean)
}

fn lines(calls: &[Listed]) -> String {
    let mut text = String::new();
    for same in calls.chunk_by(|left, right| left.action == right.action) {
        for (index, call) in same.iter().enumerate() {
            if index == 0 {
                let since = call.since.as_ref().map(|version| format!(" (since {version})")).unwrap_or_default();
                let _ = writeln!(text, "\n{}{since}", call.action);
            }
            let inferred = if call.verified { "" } else { " (inferred)" };
            let _ = writeln!(text, "  {}; if denied, it {}{inferred}", call.when, call.consequence);
            let shown = call.resources.iter().filter(|resource| *resource != "*").take(MOST_SHOWN);
            let shown = shown.map(|resource| {
                resource.strip_prefix("arn:").and_then(|arn| arn.splitn(5, ':').nth(4)).unwrap_or(resource)
            });
            let more = call.resources.len().checked_sub(MOST_SHOWN + 1).map(|more| format!("{} more", more + 1));
            let shown: Vec<_> = shown.chain(more.as_deref()).collect();
            if !shown.is_empty() {
                let _ = writeln!(text, "    on {}", shown.join(", "));
            }
        }
    }
    text
}

fn upgrade(release: &Release, since: &Version) -> String {
    let upgrade = release.controller.upgrade(since, &release.version);
    let mut text = format!("{} compared with {since}\n", release.title());
    let sections = [("Adds", &upgrade.added), ("Calls in a new way", &upgrade.changed), ("Drops", &upgrade.dropped)];
    for (heading, calls) in sections.into_iter().filter(|(_, calls)| !calls.is_empty()) {
        let _ = write!(text, "\n== {heading}\n{}", lines(calls));
    }
    for (heading, tags) in
        [("Starts to set the tags", &upgrade.tags_added), ("No longer sets the tags", &upgrade.tags_dropped)]
    {
        if !tags.is_empty() {
            let _ = writeln!(text, "\n== {heading}\n\n{}", tags.join("\n"));
        }
    }
    if text.lines().count() == 1 {
        text.push_str("\nThey make the same calls.\n");
    }
    text
}

fn as_json(release: &Release, since: Option<&Version>, calls: &[Listed]) -> Json {
    let call = |call: &Listed| {
        json!({
            "action": call.action, "resources": call.resources, "when": call.when, "features": call.features,
            "effect": call.effect.name(), "consequence": call.consequence,
            "since": call.since.as_ref().map(Version::to_string), "verified": call.verified,
        })
    };
    let all = |calls: &[Listed]| calls.iter().map(call).collect::<Json>();
    let upgrade = since.map(|since| {
        let upgrade = release.controller.upgrade(since, &release.version);
        json!({
            "since": since.to_string(), "added": all(&upgrade.added), "changed": all(&upgrade.changed),
            "dropped": all(&upgrade.dropped), "tags_added": upgrade.tags_added, "tags_dropped": upgrade.tags_dropped,
        })
    });
    let (controller, version) = (&release.controller.name, release.version.to_string());
    json!({ "schema": 1, "controller": controller, "version": version, "calls": all(calls), "upgrade": upgrade })
}
