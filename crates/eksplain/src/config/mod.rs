//! `eksplain.toml`. A pull request can change it, so nothing in it can widen what may be read.

mod read;
mod table;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eksplain_source::{Files, Loader, Origin, Severity, repository_of};
use globset::GlobSet;

use crate::input::Facts;
use crate::outcome::Failure;

const FILE_NAME: &str = "eksplain.toml";

#[derive(clap::Args, Clone, Default)]
#[command(about = None, long_about = None)]
pub struct ConfigArgs {
    /// Use this configuration, taking the paths in it from the working directory [default: the nearest eksplain.toml]
    #[arg(id = "config", long, value_name = "FILE", help_heading = "Files")]
    file: Option<PathBuf>,

    /// Read no eksplain.toml
    #[arg(long, conflicts_with = "config", help_heading = "Files")]
    no_config: bool,
}

/// Its paths are ready for the loader.
#[derive(Default)]
pub struct Config {
    /// The file, as places show it.
    pub file: Option<String>,
    /// The folder that the file's paths and patterns start from.
    pub base: PathBuf,
    /// Whether that is the working directory. Only then do `paths` and `recursive` stand in for absent arguments.
    pub is_here: bool,
    pub paths: Vec<PathBuf>,
    pub recursive: bool,
    exclude: Option<GlobSet>,
    pub facts: Facts,
    pub roots: Vec<Root>,
    pub severities: Vec<(&'static str, Severity)>,
    pub ignores: Vec<Ignore>,
    pub fail_on: Option<FailOn>,
    pub strict: bool,
}

/// Settings for one folder alone.
pub struct Root {
    pub folder: PathBuf,
    /// Further inputs of its stack.
    pub paths: Vec<PathBuf>,
    pub facts: Facts,
}

/// Suppresses what matches all that is set.
pub struct Ignore {
    pub rule: &'static str,
    pub path: Option<GlobSet>,
    pub address: Option<String>,
    pub reason: String,
    pub origin: Origin,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FailOn {
    Error,
    #[default]
    Warning,
    Never,
}

impl Config {
    /// Looks from `first_path` up to the top of its repository, and outside a repository in its folder alone.
    pub fn find(args: &ConfigArgs, first_path: &Path, working_dir: &Path, files: &Arc<Files>) -> Result<Self, Failure> {
        let working_dir = working_dir.canonicalize()?;
        let (file, base, bound) = match &args.file {
            Some(file) => (file.clone(), working_dir.clone(), file.clone()),
            None if args.no_config => return Ok(Self::default()),
            None => {
                let start = first_path.canonicalize().unwrap_or_else(|_| working_dir.clone());
                let start = if start.is_dir() { &start } else { start.parent().unwrap_or(&start) };
                let top = repository_of(start).unwrap_or(start);
                let mut folders = start.ancestors().take_while(|folder| folder.starts_with(top));
                let Some(base) = folders.find(|folder| folder.join(FILE_NAME).exists()) else {
                    return Ok(Self::default());
                };
                (base.join(FILE_NAME), base.to_owned(), base.to_owned())
            }
        };
        let loader = Loader::new(Arc::clone(files), &working_dir, &[bound]);
        let mut config = read::config(&loader.read_foreign(&file)?, files, &base)?;
        config.file = Some(loader.display(&file));
        // A file named by --config may come from another commit, which had other folders.
        let absent = config.roots.iter().find(|root| args.file.is_none() && !loader.is_dir(&root.folder));
        if let Some(Root { folder, .. }) = absent {
            let what = format!(
                "{} has settings for {}, which is not a folder here",
                loader.display(&file),
                loader.display(folder)
            );
            return Err(Failure::with_remedy(what, "correct or remove that entry under `roots`"));
        }
        config.is_here = base == working_dir;
        Ok(config)
    }

    pub fn excludes(&self, loader: &Loader, path: &Path) -> bool {
        self.exclude.as_ref().is_some_and(|patterns| self.matches(patterns, loader, &loader.display(path)))
    }

    /// Whether patterns of this file match a path as places show it, or a folder above it.
    pub fn matches(&self, patterns: &GlobSet, loader: &Loader, shown: &str) -> bool {
        let resolved = loader.resolve(Path::new(shown)).ok();
        let relative = resolved.as_deref().and_then(|path| path.strip_prefix(&self.base).ok());
        relative.unwrap_or(Path::new(shown)).ancestors().any(|path| patterns.is_match(path))
    }
}
