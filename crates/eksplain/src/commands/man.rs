//! `eksplain man`.

use std::io::Write;

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::cli::{Cli, EXIT_CODES};
use crate::outcome::{Exit, Outcome, print};

/// Print the man page, which covers every command
#[derive(clap::Args)]
#[command(after_help = "Examples:
  eksplain man | man -l -
  eksplain man > ~/.local/share/man/man1/eksplain.1")]
pub struct Args {}

pub fn run(_: &Args) -> Outcome {
    let mut top = Cli::command().disable_help_subcommand(true);
    top.build();
    let (mut page, man) = (Vec::new(), Man::new(top.clone()));
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    commands(&top, &mut page)?;
    verbatim(Roff::new().control("SH", ["EXIT STATUS"]), EXIT_CODES).to_writer(&mut page)?;
    print(&String::from_utf8_lossy(&page))?;
    Ok(Exit::Clean)
}

fn commands(parent: &Command, page: &mut Vec<u8>) -> std::io::Result<()> {
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set()) {
        let title = command.get_bin_name().unwrap_or(command.get_name()).to_uppercase();
        Roff::new().control("SH", [title.as_str()]).to_writer(page)?;
        let (mut sections, man) = (Vec::new(), Man::new(command.clone()));
        man.render_description_section(&mut sections)?;
        man.render_synopsis_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        // These are a page's sections, and here they are a command's subsections.
        page.write_all(String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS ").as_bytes())?;
        if let Some(examples) = command.get_after_long_help().or(command.get_after_help()) {
            verbatim(Roff::new().control("PP", []), &examples.to_string()).to_writer(page)?;
        }
        commands(command, page)?;
    }
    Ok(())
}

fn verbatim<'a>(roff: &'a mut Roff, text: &str) -> &'a mut Roff {
    roff.control("nf", []).text([roman(text)]).control("fi", [])
}
