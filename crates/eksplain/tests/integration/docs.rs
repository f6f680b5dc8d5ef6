//! Keeps the manual true. `UPDATE_DOCS=1` rewrites the generated pages.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use crate::project::{Project, repository};

const GENERATED: &str = "<!-- Generated: run `UPDATE_DOCS=1 cargo test docs` after a change. -->";

#[track_caller]
fn assert_current(path: &str, wanted: &str) {
    let file = repository().join(path);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&file, wanted).unwrap();
    }
    let stored = fs::read_to_string(file).unwrap_or_default().replace("\r\n", "\n");
    assert!(stored == wanted, "{path} is stale: run `UPDATE_DOCS=1 cargo test docs`");
}

#[test]
fn the_list_of_rules_is_current() {
    let mut page = format!("{GENERATED}\n# Rules\n\n`eksplain rules NAME` prints any of these pages.\n\n");
    page += "| Rule | What it means |\n|---|---|\n";
    for rule in Project::empty().run("rules --format json").json(0)["rules"].as_array().unwrap() {
        let [name, summary] = ["name", "summary"].map(|field| rule[field].as_str().unwrap());
        writeln!(page, "| [{name}]({name}.md) | {} |", summary.replace('|', "\\|")).unwrap();
    }
    assert_current("docs/rules/README.md", &page);
}

#[test]
#[cfg_attr(not(all(feature = "live", unix)), ignore = "the page describes the full build, as named on Unix")]
fn the_command_line_reference_is_current() {
    fn describe(project: &Project, command: &str, page: &mut String) {
        let help = project.run(&format!("{} --help", command.trim_start_matches("eksplain"))).stdout;
        let lines: Vec<_> = help.lines().map(str::trim_end).collect();
        write!(page, "\n## {command}\n\n```text\n{}\n```\n", lines.join("\n")).unwrap();
        let listed = lines.iter().skip_while(|line| **line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
        names.filter(|name| *name != "help").for_each(|name| describe(project, &format!("{command} {name}"), page));
    }
    let mut page = format!("{GENERATED}\n# Command line\n\nThe `--help` of every command.\n");
    describe(&Project::empty(), "eksplain", &mut page);
    assert_current("docs/cli.md", &page);
}

fn pages() -> Vec<PathBuf> {
    let folders = ["", "docs", "docs/rules", "examples"].map(|folder| fs::read_dir(repository().join(folder)));
    let files = folders.into_iter().flatten().flatten().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

#[test]
fn links_between_pages_lead_somewhere() {
    let mut dead = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose = text.split("```").step_by(2);
        let targets =
            prose.flat_map(|prose| prose.split("](").skip(1)).filter_map(|rest| rest.split([')', '#']).next());
        let missing = targets.filter(|target| !target.contains("://") && !page.with_file_name(target).exists());
        dead.extend(missing.map(|target| format!("{}: {target}", page.display())));
    }
    assert_eq!(dead, [""; 0]);
}

/// Runs each `console` block in a copy of the examples. A line `...` stands for any number of lines.
#[test]
#[cfg(unix)]
fn console_examples_print_what_the_pages_show() {
    let mut ran = 0;
    let mut wrong = String::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for block in text.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next()) {
            let printed = transcript(block);
            let [shown, lines] =
                [block, &printed].map(|text| text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>());
            if !fits(&shown, &lines) {
                writeln!(wrong, "{} shows:\n{block}but this is printed:\n{printed}", page.display()).unwrap();
            }
            ran += 1;
        }
    }
    assert!(ran > 0 && wrong.is_empty(), "{wrong}");
}

/// What a terminal would show after the block's commands were typed.
#[cfg(unix)]
fn transcript(block: &str) -> String {
    let project = Project::empty();
    project.copy(&repository().join("examples"), Path::new("examples"));
    // `cargo run FLAGS -- ARGS` runs the binary under test.
    let mut script = String::from(
        "exec 2>&1; status=0\ncargo() { while [ \"${1?}\" != -- ]; do shift; done; shift; eksplain \"$@\"; }\n",
    );
    let mut lines = block.lines();
    while let Some(line) = lines.next() {
        let Some(mut command) = line.strip_prefix("$ ").map(str::to_owned) else { continue };
        while command.ends_with('\\') {
            command = format!("{command}\n{}", lines.next().unwrap());
        }
        writeln!(script, "cat <<'TYPED'\n$ {command}\nTYPED\n(exit $status)\n{command}\nstatus=$?").unwrap();
    }
    let installed = Path::new(env!("CARGO_BIN_EXE_eksplain")).parent().unwrap();
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script]).current_dir(project.path("")).env_clear().env("HOME", project.path(""));
    shell.env("PATH", format!("{}:/usr/bin:/bin", installed.display()));
    // No example may reach AWS.
    shell.env("AWS_EC2_METADATA_DISABLED", "true").env("AWS_ENDPOINT_URL", "http://127.0.0.1:0");
    crate::project::Ran::of(&mut shell, "").stdout
}

#[cfg(unix)]
fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [gap, rest @ ..] if gap.trim() == "..." => (0..=printed.len()).any(|skipped| fits(rest, &printed[skipped..])),
        [line, rest @ ..] => printed.first() == Some(line) && fits(rest, &printed[1..]),
    }
}
