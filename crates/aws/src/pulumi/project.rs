//! Finding a project, its selected stack and that stack's file, by Pulumi's rules.

use std::path::{Path, PathBuf};

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde_json::{Map, Value};

use super::secrets::SecretsProvider;
use super::{Stack, config};
use crate::cache::hex;
use crate::{Environment, Error, file};

/// Parses YAML or JSON. Its error says where the text is wrong, and must not quote it.
pub type Parse = fn(&str) -> Result<Value, String>;

const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];

pub struct Project {
    folder: PathBuf,
    extension: &'static str,
    document: Value,
    parse: Parse,
}

impl Project {
    /// The project in a folder, given as an absolute path, or in the nearest one above it.
    pub fn find(start: &Path, parse: Parse) -> Result<Option<Self>, Error> {
        if !start.is_dir() {
            let problem = format!("there is no folder {}", start.display());
            return Err(Error::invalid(problem, "give the Pulumi project's folder as --pulumi-dir"));
        }
        for folder in start.ancestors() {
            for extension in EXTENSIONS {
                if let Some(document) = read_document(&folder.join("Pulumi").with_extension(extension), parse)? {
                    return Ok(Some(Self { folder: folder.to_owned(), extension, document, parse }));
                }
            }
        }
        Ok(None)
    }

    /// The stack that `pulumi` would take without `--stack`, when that is plain from the environment and its workspace.
    pub fn selected_stack(&self, env: &Environment) -> Option<String> {
        if let Some(name) = env.get("PULUMI_STACK") {
            return Some(name.to_owned());
        }
        let path = self.folder.join("Pulumi").with_extension(self.extension);
        let hash = hex(digest(&SHA1_FOR_LEGACY_USE_ONLY, path.as_os_str().as_encoded_bytes()).as_ref());
        let home = env.path("PULUMI_HOME").unwrap_or_else(|| env.expand("~/.pulumi"));
        let name = format!("{}-{hash}-workspace.json", self.document["name"].as_str()?);
        let workspace = read_document(&home.join("workspaces").join(name), self.parse).ok()??;
        let backend = env.get("PULUMI_BACKEND_URL").or(self.document["backend"]["url"].as_str());
        let selected = match (workspace["stacks"].as_object(), backend) {
            (Some(stacks), Some(backend)) => stacks.get(backend)?,
            (Some(stacks), None) => stacks.values().next().filter(|first| stacks.values().all(|it| it == *first))?,
            (None, _) => &workspace["stack"],
        };
        selected.as_str().map(str::to_owned)
    }

    pub fn stack(&self, name: &str) -> Result<Stack, Error> {
        // A `config` that is a string is the old spelling of `stackConfigDir`.
        let stated = self.document["stackConfigDir"].as_str().or(self.document["config"].as_str());
        let folder = stated.map_or_else(|| self.folder.clone(), |stated| self.folder.join(stated));
        let path_of = |stem: &str| folder.join(format!("Pulumi.{stem}.{}", self.extension));
        // In `organization/project/stack`, only the last part names the file.
        let dashed = path_of(&name.replace('/', "-"));
        let path = if dashed.exists() { dashed } else { path_of(name.rsplit('/').next().unwrap_or(name)) };
        let document = read_document(&path, self.parse)?.ok_or_else(|| {
            let problem = format!("Pulumi stack {name} has no file {}", path.display());
            Error::invalid(problem, "check --pulumi-stack and --pulumi-dir")
        })?;

        let mut config = Map::new();
        config.extend(settings_of(&self.document).map(|(key, it)| (key, it.get("value").unwrap_or(it).clone())));
        config.extend(settings_of(&document).map(|(key, value)| (key, value.clone())));
        let imports = match &document["environment"] {
            Value::Array(names) => !names.is_empty(),
            other => !other.is_null(),
        };
        let secrets = SecretsProvider::of(&document);
        Ok(Stack { name: name.to_owned(), folder: self.folder.clone(), config, secrets, imports })
    }
}

fn settings_of(document: &Value) -> impl Iterator<Item = (String, &Value)> {
    let entries = document["config"].as_object().into_iter().flatten();
    entries.filter_map(|(key, value)| Some((config::setting_name(key)?, value)))
}

fn read_document(path: &Path, parse: Parse) -> Result<Option<Value>, Error> {
    let Some(text) = file::read_optional(path)? else { return Ok(None) };
    let fault = match parse(&text) {
        Ok(document) if document.is_object() || document.is_null() => return Ok(Some(document)),
        Ok(_) => "it is not a map of settings".to_owned(),
        Err(fault) => fault,
    };
    Err(Error::invalid(format_args!("{}: {fault}", path.display()), "correct the file"))
}
