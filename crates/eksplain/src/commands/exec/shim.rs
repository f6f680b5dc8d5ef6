//! The private `aws`: a script that calls eksplain back with the flags that were chosen. It holds no secret.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use clap::{Args as _, FromArgMatches};
use eksplain_aws::Environment;

use crate::commands::credentials::{SourceArgs, path_text};
use crate::outcome::Failure;

/// Starts the comment that marks a shim and lists its flags as JSON. The number is the format's version.
const MARK: &str = "eksplain shim 1: ";
const NAME: &str = if cfg!(windows) { "aws.cmd" } else { "aws" };
const EXTENSIONS: &[&str] = if cfg!(windows) { &["exe", "cmd", "bat"] } else { &[""] };
const MAX_BYTES: u64 = 64 << 10;

/// Writes the shim into a folder, which is made owner-only if it is new. It replaces nothing but another shim.
pub fn write(folder: &Path, source: &SourceArgs) -> Result<PathBuf, Failure> {
    let path = folder.join(NAME);
    if path.symlink_metadata().is_ok() && flags_of(&path).is_none() {
        return Err(Failure::new(format_args!("{} exists and is not a shim; choose another folder", path.display())));
    }
    let script = script(path_text(&std::env::current_exe()?)?, &source.to_arguments()?);
    save(folder, &path, &script).map_err(|error| {
        Failure::new(format_args!("cannot write {}: {error}; choose a folder that you own", path.display()))
    })?;
    // A search of PATH would skip it in silence, and find the real `aws` with the wrong credentials.
    if !is_executable(&path) {
        return Err(Failure::new(format_args!(
            "programs cannot run from {}; choose a folder, or a TMPDIR, that is not mounted noexec",
            folder.display()
        )));
    }
    Ok(path)
}

/// Every program of this name on PATH, in order.
pub fn on_path(name: &str, env: &Environment) -> impl Iterator<Item = PathBuf> {
    let folders = std::env::split_paths(env.raw("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute());
    let candidates =
        folders.flat_map(move |folder| EXTENSIONS.iter().map(move |it| folder.join(name).with_extension(it)));
    candidates.filter(|path| is_executable(path))
}

/// Whether a program is a shim, or eksplain under another name.
pub fn is_ours(program: &Path) -> bool {
    let own = std::env::current_exe().and_then(fs::canonicalize).ok();
    flags_of(program).is_some() || (own.is_some() && fs::canonicalize(program).ok() == own)
}

/// The flags that a shim was written with, or `None` for any other file.
pub fn flags_of(program: &Path) -> Option<SourceArgs> {
    let mut start = Vec::new();
    File::open(program).ok()?.take(MAX_BYTES).read_to_end(&mut start).ok()?;
    let (_, list) = str::from_utf8(&start).ok()?.lines().nth(1)?.split_once(MARK)?;
    let flags: Vec<String> = serde_json::from_str(list).ok()?;
    let parser = SourceArgs::augment_args(clap::Command::new("aws").no_binary_name(true));
    SourceArgs::from_arg_matches(&parser.try_get_matches_from(flags).ok()?).ok()
}

fn script(eksplain: &str, flags: &[String]) -> String {
    let words = [eksplain, "exec", "--as-aws"].into_iter().chain(flags.iter().map(String::as_str));
    let list = serde_json::Value::from(flags);
    if cfg!(windows) {
        let call: Vec<_> = words.map(|word| format!("\"{}\"", word.replace('%', "%%").replace('"', "\"\""))).collect();
        format!("@echo off\r\nrem {MARK}{list}\r\n{} -- %*\r\n", call.join(" "))
    } else {
        let call: Vec<_> = words.map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
        format!("#!/bin/sh\n# {MARK}{list}\nexec {} -- \"$@\"\n", call.join(" "))
    }
}

/// By renaming, so that a program that is using the old shim never runs half of the new one.
fn save(folder: &Path, path: &Path, script: &str) -> io::Result<()> {
    let mut folders = fs::DirBuilder::new();
    let mut files = tempfile::Builder::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
        folders.mode(0o700);
        files.permissions(fs::Permissions::from_mode(0o700));
    }
    folders.recursive(true).create(folder)?;
    let mut draft = files.prefix(".aws-").tempfile_in(folder)?;
    draft.write_all(script.as_bytes())?;
    Ok(draft.into_temp_path().persist(path)?)
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

#[cfg(not(unix))]
fn is_executable(path: &Path) -> bool {
    path.is_file()
}
