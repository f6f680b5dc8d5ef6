//! The shared config and credentials files.
//!
//! The SDK's parser merges the two, but the CLI ranks keys by the file they are in, and accepts indented settings that
//! the SDK refuses. So this follows the CLI's INI dialect and keeps the files apart.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::{Environment, Error, Order, Secret, Settings, file};

/// Lower-case names to values. A nested setting is held as `parent.child`.
pub(crate) type Section = BTreeMap<String, Secret>;

#[derive(Default)]
pub(crate) struct Profiles {
    config: BTreeMap<String, Section>,
    credentials: BTreeMap<String, Section>,
    /// The other sections of the config file by kind and name, such as `sso-session` and `work`.
    others: BTreeMap<(String, String), Section>,
    pub paths: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
pub(crate) struct Profile<'a> {
    pub name: &'a str,
    pub config: Option<&'a Section>,
    pub credentials: Option<&'a Section>,
}

impl<'a> Profile<'a> {
    pub fn exists(self) -> bool {
        self.config.is_some() || self.credentials.is_some()
    }

    /// A setting of either file. The credentials file wins.
    pub fn get(self, key: &str) -> Option<&'a str> {
        value(self.credentials, key).or_else(|| value(self.config, key))
    }

    pub fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }
}

pub(crate) fn value<'a>(section: Option<&'a Section>, key: &str) -> Option<&'a str> {
    section?.get(key).map(Secret::expose).filter(|value| !value.is_empty())
}

impl Profiles {
    pub fn load(settings: &Settings, env: &Environment) -> Result<Self, Error> {
        let chosen = |stated: &[PathBuf], variable: &str, name: &str| -> Vec<PathBuf> {
            let usual = || env.path(variable).or_else(|| Some(env.home()?.join(".aws").join(name)));
            let paths = if stated.is_empty() { usual().into_iter().collect() } else { stated.to_vec() };
            paths.into_iter().map(|path| env.expand(path)).collect()
        };
        let mut profiles = Self::default();
        for path in chosen(&settings.config_files, "AWS_CONFIG_FILE", "config") {
            for (header, section) in read_sections(&path, settings.order)? {
                profiles.add_config_section(&header, section);
            }
            profiles.paths.push(path);
        }
        for path in chosen(&settings.credentials_files, "AWS_SHARED_CREDENTIALS_FILE", "credentials") {
            for (header, section) in read_sections(&path, settings.order)? {
                profiles.credentials.entry(header).or_default().extend(section);
            }
            profiles.paths.push(path);
        }
        Ok(profiles)
    }

    pub fn profile<'a>(&'a self, name: &'a str) -> Profile<'a> {
        Profile { name, config: self.config.get(name), credentials: self.credentials.get(name) }
    }

    pub fn section(&self, kind: &str, name: &str) -> Option<&Section> {
        self.others.get(&(kind.to_owned(), name.to_owned()))
    }

    fn add_config_section(&mut self, header: &str, section: Section) {
        let (kind, name) = match header.split_once(char::is_whitespace) {
            Some((kind, name)) => (kind, name.trim().trim_matches(['"', '\'']).to_owned()),
            None if header == "default" => ("profile", header.to_owned()),
            None => return,
        };
        let known = match kind {
            "profile" => self.config.entry(name).or_default(),
            _ => self.others.entry((kind.to_owned(), name)).or_default(),
        };
        known.extend(section);
    }
}

fn read_sections(path: &Path, order: Order) -> Result<Vec<(String, Section)>, Error> {
    let Some(text) = file::read_optional(path)? else { return Ok(Vec::new()) };
    parse(&text, order).map_err(|line| {
        // The line itself may hold a secret.
        Error::invalid(
            format_args!("{}:{line}: this is neither a `[section]` nor a `name = value` inside one", path.display()),
            "correct that line",
        )
    })
}

/// Fails with the number of a line that cannot be read. The Go SDK skips such lines.
fn parse(text: &str, order: Order) -> Result<Vec<(String, Section)>, usize> {
    let mut sections: Vec<(String, Section)> = Vec::new();
    // The last setting, with its indentation. Deeper lines belong to it.
    let mut open: Option<(String, usize)> = None;
    for (index, whole) in text.lines().flat_map(|line| line.split('\r')).enumerate() {
        let line = whole.trim();
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        let indent = whole.len() - whole.trim_start().len();
        let setting = split_setting(line, order);
        if let (Some((parent, depth)), Some((_, section))) = (&open, sections.last_mut())
            && indent > *depth
        {
            match (value(Some(section), parent), &setting) {
                (None, Some((name, nested))) => {
                    section.insert(format!("{parent}.{name}"), Secret::new(*nested));
                    continue;
                }
                (Some(_), Some(_)) if order == Order::Go => {}
                _ => {
                    section.entry(parent.clone()).or_default().push_line(line);
                    continue;
                }
            }
        }
        let header = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        match (header, setting, sections.last_mut()) {
            (Some((header, _)), ..) => {
                sections.push((header.trim().to_owned(), Section::new()));
                open = None;
            }
            (None, Some((name, text)), Some((_, section))) => {
                section.insert(name.clone(), Secret::new(text));
                open = Some((name, indent));
            }
            _ if order == Order::Go => {}
            _ => return Err(index + 1),
        }
    }
    Ok(sections)
}

/// The CLI takes a value to the end of its line. The Go SDK drops a trailing comment and surrounding quotes.
fn split_setting(line: &str, order: Order) -> Option<(String, &str)> {
    let (name, mut text) = line.split_once(['=', ':']).filter(|(name, _)| !name.is_empty())?;
    if order == Order::Go {
        let comment = [" #", " ;", "\t#", "\t;"].iter().filter_map(|mark| text.find(mark)).min();
        text = text.split_at(comment.unwrap_or(text.len())).0.trim();
        let unquoted = ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote));
        text = unquoted.unwrap_or(text);
    }
    Some((name.trim().to_ascii_lowercase(), text.trim()))
}
