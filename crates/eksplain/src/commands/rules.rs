//! `eksplain rules`.

use std::fmt::Write;

use anstyle::Style;
use serde_json::json;

use crate::commands::Format;
use crate::outcome::{Exit, Failure, Outcome, print};
use crate::pages;

/// List the rules, or print one rule's page
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  eksplain rules\n  eksplain rules permission-missing")]
pub struct Args {
    /// A rule, as a finding names it in square brackets
    name: Option<String>,

    /// How to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &Args) -> Outcome {
    let chosen = match &args.name {
        Some(name) => {
            vec![
                pages::named(name)
                    .map_err(|remedy| Failure::with_remedy(format!("no rule is named `{name}`"), remedy))?,
            ]
        }
        None => pages::all().collect(),
    };
    let mut out = String::new();
    match args.format {
        Format::Json => {
            let rules =
                chosen.iter().map(|page| json!({"name": page.name, "summary": page.summary, "page": page.markdown}));
            out = format!("{:#}\n", json!({"schema": 1, "rules": rules.collect::<Vec<_>>()}));
        }
        Format::Text if args.name.is_some() => out.extend(chosen.iter().map(|page| page.markdown)),
        Format::Text => {
            let (bold, width) = (Style::new().bold(), chosen.iter().map(|page| page.name.len()).max().unwrap_or(0));
            for page in chosen {
                writeln!(out, "{bold}{:width$}{bold:#}  {}", page.name, page.summary).map_err(Failure::new)?;
            }
        }
    }
    print(&out)?;
    Ok(Exit::Clean)
}
