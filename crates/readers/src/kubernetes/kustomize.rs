//! Kustomize is not run. Its `namespace` is applied, and the files that it would change in other ways are left unread,
//! since a base without its patches is not what reaches the cluster.

use std::collections::{HashMap, HashSet};

use eksplain_source::{Node, join_paths};

use crate::input::{Content, Input};
use crate::parts::Parts;

const REWRITING: [&str; 11] = [
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "images",
    "namePrefix",
    "nameSuffix",
    "commonAnnotations",
    "components",
    "replacements",
    "transformers",
    "helmCharts",
];
/// A file with none of these has nothing for any rule.
const OF_INTEREST: [&str; 6] = ["amazonaws.com", "aws-", ".aws", "arn:", "karpenter", "cluster-autoscaler"];

#[derive(Default)]
pub struct Overlays<'a> {
    /// Each kustomization that rewrites, with the files that it takes in.
    rewriting: Vec<(&'a Input, HashSet<String>)>,
    rewritten: HashSet<String>,
    namespaces: HashMap<String, &'a Node>,
}

type ByFolder<'a> = HashMap<String, (&'a Input, &'a Node)>;

impl<'a> Overlays<'a> {
    pub fn new(inputs: &'a [Input]) -> Self {
        let listed = inputs.iter().filter_map(|input| match &input.content {
            Content::Kustomization(body) => Some((join_paths(&input.path, ".."), (input, body))),
            _ => None,
        });
        let listed: Vec<_> = listed.collect();
        let by_folder: ByFolder<'a> = listed.iter().cloned().collect();
        let mut overlays = Self::default();
        let reaches: Vec<_> = listed.iter().map(|(folder, _)| reach(folder, &by_folder)).collect();
        let mut outermost_first: Vec<_> = listed.iter().zip(reaches).collect();
        outermost_first.sort_by_key(|(_, paths)| std::cmp::Reverse(paths.len()));
        let mut placed = HashSet::new();
        for ((folder, (input, body)), paths) in outermost_first {
            let namespace = Some(body.get("namespace")).filter(|node| !node.is_null() && !placed.contains(folder));
            let mut rewrites = REWRITING.iter().any(|key| !body.get(key).items().is_empty())
                || body.get("configMapGenerator").items().iter().any(|map| map.get("name").text() == Some("aws-auth"));
            for (path, namespace) in paths.iter().filter_map(|path| Some((path, namespace?))) {
                placed.insert(path.clone());
                // Two overlays that put one base into different namespaces make two of each object.
                rewrites |= *overlays.namespaces.entry(path.clone()).or_insert(namespace) != namespace;
            }
            if rewrites {
                overlays.rewritten.extend(paths.iter().chain([&input.path]).cloned());
                overlays.rewriting.push((input, paths));
            }
        }
        overlays
    }

    pub fn rewrites(&self, input: &Input) -> bool {
        self.rewritten.contains(&input.path)
    }

    pub fn namespace(&self, input: &Input) -> Option<&'a Node> {
        self.namespaces.get(&input.path).copied()
    }

    pub fn report(&self, inputs: &[Input], parts: &mut Parts<'_>) {
        let matters = |input: &Input| input.mentions(&OF_INTEREST);
        let mattering: HashSet<_> =
            inputs.iter().filter(|input| self.rewrites(input) && matters(input)).map(Input::path).collect();
        for (input, paths) in &self.rewriting {
            if matters(input) || paths.iter().any(|path| mattering.contains(path.as_str())) {
                let folder = join_paths(&input.path, "..");
                let folder = if folder.is_empty() { "." } else { &folder };
                let message = format!("the manifests of {} were not read, because it changes them", input.path);
                let needs = format!("its output: kustomize build {folder} | eksplain check - <the other paths>");
                parts.unreadable(&message, &needs, &input.origin);
            }
        }
    }
}

/// The files and folders that a kustomization takes in, at any depth, itself included.
fn reach(folder: &str, by_folder: &ByFolder<'_>) -> HashSet<String> {
    let (mut reached, mut pending) = (HashSet::new(), vec![folder.to_owned()]);
    while let Some(path) = pending.pop() {
        if let (true, Some((_, body))) = (reached.insert(path.clone()), by_folder.get(&path)) {
            let lists = ["resources", "bases", "components", "patchesStrategicMerge", "patches"];
            let named = lists.iter().flat_map(|key| body.get(key).items());
            pending.extend(
                named.filter_map(|item| item.text().or(item.get("path").text())).map(|name| join_paths(&path, name)),
            );
        }
    }
    reached
}
