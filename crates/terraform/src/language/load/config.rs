//! The declarations of one module, gathered from its files.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use eksplain_source::{Origin, Span, Undecided};
use indexmap::IndexMap;

use super::{CORRECT_IT, without_host};
use crate::language::Mode;
use crate::language::syntax::{Attribute, Block, Body, Expr, Name};

pub type ResourceKey = (Mode, Name, Name);

#[derive(Default)]
pub struct Config {
    pub variables: IndexMap<Name, Arc<Block>>,
    pub locals: HashMap<Name, Arc<Attribute>>,
    pub outputs: IndexMap<Name, Arc<Block>>,
    pub resources: IndexMap<ResourceKey, Arc<Block>>,
    pub calls: IndexMap<Name, Arc<Block>>,
    /// By local name and alias.
    pub providers: IndexMap<(Name, Option<Name>), Arc<Block>>,
    pub required_providers: IndexMap<Name, Arc<Attribute>>,
    /// A `backend` or `cloud` block.
    pub backend: Option<Arc<Block>>,
    pub imports: Vec<Arc<Block>>,
    pub problems: Vec<Undecided>,
}

impl Config {
    /// Override files must come last.
    pub(super) fn add(&mut self, file: &Body, overrides: bool) {
        for attribute in &file.attributes {
            self.reject(attribute.span, format!("`{}` is outside any block", attribute.name));
        }
        for block in &file.blocks {
            let mut resource = |mode, of: &Name, name: &Name| {
                put(&mut self.resources, (mode, of.clone(), name.clone()), block, overrides)
            };
            let is_new = match (&*block.name, &block.labels[..]) {
                ("resource", [of, name]) => resource(Mode::Managed, of, name),
                ("data", [of, name]) => resource(Mode::Data, of, name),
                ("ephemeral", [of, name]) => resource(Mode::Ephemeral, of, name),
                ("variable", [name]) => put(&mut self.variables, name.clone(), block, overrides),
                ("output", [name]) => put(&mut self.outputs, name.clone(), block, overrides),
                ("module", [name]) => put(&mut self.calls, name.clone(), block, overrides),
                ("provider", [name]) => {
                    put(&mut self.providers, (name.clone(), block.body.literal("alias").cloned()), block, overrides)
                }
                _ => {
                    self.add_unnamed(block, overrides);
                    true
                }
            };
            if !is_new {
                self.reject(block.header, format!("{} {} is declared twice", block.name, block.labels.join(".")));
            }
        }
    }

    fn add_unnamed(&mut self, block: &Arc<Block>, overrides: bool) {
        match &*block.name {
            "locals" => {
                for local in &block.body.attributes {
                    if self.locals.insert(local.name.clone(), local.clone()).is_some() && !overrides {
                        self.reject(local.span, format!("local.{} is declared twice", local.name));
                    }
                }
            }
            "terraform" => {
                let required = block.body.blocks_named("required_providers").flat_map(|block| &block.body.attributes);
                self.required_providers.extend(required.map(|provider| (provider.name.clone(), provider.clone())));
                let backend = block.body.blocks.iter().find(|block| matches!(&*block.name, "backend" | "cloud"));
                self.backend = backend.cloned().or(self.backend.take());
            }
            "resource" | "data" | "ephemeral" | "variable" | "output" | "module" | "provider" => {
                self.reject(block.header, format!("a {} block has the wrong number of labels", block.name));
            }
            "import" => self.imports.push(block.clone()),
            "moved" | "removed" | "check" | "action" | "language" => {}
            other => self.reject(block.header, format!("`{other}` is not a block that Terraform knows")),
        }
    }

    fn reject(&mut self, span: Span, message: String) {
        self.problems.push(Undecided::unreadable(message, CORRECT_IT, Origin::at(span)));
    }

    /// The source address, without the host, of the provider with this local name.
    pub fn provider_source(&self, name: &str) -> String {
        let required = self.required_providers.get(name).and_then(|required| required.value.entry("source"));
        without_host(required.and_then(Expr::literal).map_or(name, |source| source))
    }

    pub fn provider_constraint(&self, name: &str) -> Option<&Name> {
        let required = &self.required_providers.get(name)?.value;
        required.entry("version").unwrap_or(required).literal()
    }
}

/// False for a second declaration outside an override file.
fn put<K: Hash + Eq>(blocks: &mut IndexMap<K, Arc<Block>>, key: K, block: &Arc<Block>, overrides: bool) -> bool {
    match blocks.get_mut(&key) {
        None => drop(blocks.insert(key, block.clone())),
        Some(_) if !overrides => return false,
        Some(base) => {
            // An argument replaces its namesake, and nested blocks replace all those of their type.
            let (body, new) = (&mut Arc::make_mut(base).body, &block.body);
            let is_replaced =
                |name: &Name| new.attribute(name).is_some() || new.blocks.iter().any(|block| block.yields() == name);
            body.attributes.retain(|attribute| !is_replaced(&attribute.name));
            body.blocks.retain(|block| !is_replaced(block.yields()));
            body.attributes.extend(new.attributes.iter().cloned());
            body.blocks.extend(new.blocks.iter().cloned());
        }
    }
    true
}
