//! A version's calls for people to read, whatever the settings, and what an upgrade changes.

use std::collections::BTreeSet;

use eksplain_iam::text;
use semver::Version;

use super::template::View;
use super::{Controller, Effect, Facts};

/// One action under one trigger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    pub action: String,
    /// ARNs with `<names>` for what varies, or `*`.
    pub resources: Vec<String>,
    /// `always`, `when an interruption queue is set`.
    pub when: String,
    /// The settings that must be on, or with `!` off.
    pub features: Vec<String>,
    pub effect: Effect,
    pub consequence: String,
    pub since: Option<Version>,
    pub verified: bool,
}

#[derive(Debug)]
pub struct Upgrade {
    /// The calls of actions that the older version never uses.
    pub added: Vec<Listed>,
    /// Calls of its actions on other resources or under other triggers.
    pub changed: Vec<Listed>,
    pub dropped: Vec<Listed>,
    pub tags_added: Vec<String>,
    pub tags_dropped: Vec<String>,
}

impl Controller {
    /// By action, and then gravest first.
    pub fn listing(&self, version: &Version) -> Vec<Listed> {
        let facts = Facts { cluster: "<cluster>".into(), ..Facts::default() };
        let view = View { facts: &facts, class: None };
        let mut listing: Vec<Listed> = vec![];
        for call in self.calls_of(version) {
            let only = (!call.partitions.is_empty()).then(|| format!(", in {}", call.partitions.join(" and ")));
            let except = (!call.except_partitions.is_empty())
                .then(|| format!(", but not in {}", call.except_partitions.join(" or ")));
            let when: String = [self.describe(&call.when)].into_iter().chain(only).chain(except).collect();
            let resources =
                call.resources.iter().flat_map(|template| view.resources(template)).map(|arn| text::shown(&arn));
            let resources: Vec<_> = resources.chain(call.resources.is_empty().then(|| "*".to_owned())).collect();
            for action in &call.actions {
                let new = Listed {
                    action: action.clone(),
                    resources: vec![],
                    when: when.clone(),
                    features: call.when.clone(),
                    effect: call.effect,
                    consequence: call.consequence().to_owned(),
                    since: self.first_calling(action),
                    verified: !call.unverified,
                };
                let same = |old: &Listed| {
                    (&old.action, &old.when, &old.consequence, old.verified)
                        == (&new.action, &new.when, &new.consequence, new.verified)
                };
                match listing.iter_mut().find(|old| same(old)) {
                    Some(old) => {
                        let further: Vec<_> =
                            resources.iter().filter(|arn| !old.resources.contains(arn)).cloned().collect();
                        old.resources.extend(further);
                    }
                    None => listing.push(Listed { resources: resources.clone(), ..new }),
                }
            }
        }
        listing.sort_by(|left, right| (&left.action, left.effect).cmp(&(&right.action, right.effect)));
        listing
    }

    /// The keys of the tags that a version sends of its own accord.
    fn tag_keys(&self, version: &Version) -> BTreeSet<String> {
        let sets = self.calls_of(version).flat_map(|call| &call.request_tags).filter_map(|set| self.tags.get(set));
        let tags = sets.flatten().map(toml::Spanned::get_ref).filter(|tag| tag.versions.contains(version));
        tags.filter_map(|tag| Some(tag.key.as_ref()?.replace('{', "<").replace('}', ">"))).collect()
    }

    pub fn upgrade(&self, from: &Version, to: &Version) -> Upgrade {
        let (old, new) = (self.listing(from), self.listing(to));
        let uses = |calls: &[Listed], call: &Listed| calls.iter().any(|other| other.action == call.action);
        let new_way = |call: &Listed| {
            let implied = |before: &&Listed| {
                before.action == call.action && before.features.iter().all(|name| call.features.contains(name))
            };
            let is_new = |arn: &&String| !old.iter().filter(implied).any(|before| before.resources.contains(arn));
            let resources: Vec<_> = call.resources.iter().filter(is_new).cloned().collect();
            (uses(&old, call) && !resources.is_empty()).then(|| Listed { resources, ..call.clone() })
        };
        let (old_tags, new_tags) = (self.tag_keys(from), self.tag_keys(to));
        Upgrade {
            added: new.iter().filter(|call| !uses(&old, call)).cloned().collect(),
            changed: new.iter().filter_map(new_way).collect(),
            dropped: old.iter().filter(|call| !uses(&new, call)).cloned().collect(),
            tags_added: new_tags.difference(&old_tags).cloned().collect(),
            tags_dropped: old_tags.difference(&new_tags).cloned().collect(),
        }
    }
}
