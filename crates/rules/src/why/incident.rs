//! Groups what was read into incidents.

use std::collections::HashMap;
use std::sync::LazyLock;

use eksplain_model::catalogue::Catalogue;
use regex::bytes::Regex;

use super::grammar::{self, Pattern, pattern};
use super::records::Records;
use super::{Facts, Reading, denial, plain, signatures, time};

/// Further ones are only counted.
pub const MOST_INCIDENTS: usize = 500;

/// A record with none of these fragments holds no error, and is not looked at again. They are short, so that a line
/// break seldom falls into each of those in an error.
static SUSPECT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"rror|RROR|ail|FAIL|nvalid|enied|uthoriz|xception|nable|not |Deny|orbidden|loopback|NoCred|exceed|refused|imeout|No Open|ncorrect|no client|uthenticat|provide cred").ok()
});
static REPEATS: Pattern = pattern!(r"\(x(\d{1,9}) over ");

#[derive(Clone, Debug)]
pub struct Incident {
    pub reading: Reading,
    /// Of its first occurrence.
    pub facts: Facts,
    pub count: u64,
    pub first: Option<String>,
    pub last: Option<String>,
    /// The apply may have recorded changes that the cluster never got.
    pub state_may_be_wrong: bool,
    pub releases: Vec<Release>,
}

/// The release of a controller that began to call a denied action.
#[derive(Clone, Debug)]
pub struct Release {
    pub controller: String,
    pub title: String,
    pub version: String,
    /// What the same release began to call, and so will be denied next.
    pub next: Vec<String>,
}

pub struct Explainer<'a> {
    records: Records,
    tally: Tally<'a>,
}

struct Tally<'a> {
    catalogue: &'a Catalogue,
    incidents: Vec<Incident>,
    places: HashMap<String, usize>,
    left_out: u64,
}

impl<'a> Explainer<'a> {
    pub fn new(catalogue: &'a Catalogue) -> Self {
        Self {
            records: Records::default(),
            tally: Tally { catalogue, incidents: vec![], places: HashMap::new(), left_out: 0 },
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.records.feed(bytes, &mut |record| self.tally.read(record));
    }

    /// The incidents in the order of their first occurrence, and how many errors lay past `MOST_INCIDENTS`.
    pub fn finish(mut self) -> (Vec<Incident>, u64) {
        self.records.finish(&mut |record| self.tally.read(record));
        (self.tally.incidents, self.tally.left_out)
    }
}

impl Tally<'_> {
    fn read(&mut self, record: &[u8]) {
        if !SUSPECT.as_ref().is_none_or(|suspect| suspect.is_match(record)) {
            return;
        }
        let mut readings = plain::readings(record).map(|text| (signatures::read(&text), text));
        let Some((signed, text)) = readings.find(|(signed, text)| signed.is_some() || grammar::may_be_denial(text))
        else {
            return;
        };
        for facts in grammar::read(&text) {
            // A denial that is spelt out says more than any phrase around it.
            let is_spelt =
                facts.denied && facts.principal.is_some() && facts.action.is_some() && facts.explicit_deny.is_some();
            let is_by_sts = facts.denied && facts.action.as_deref().is_some_and(|action| action.starts_with("sts:"));
            let reading = match &signed {
                Some(reading) if !is_spelt && !is_by_sts => reading.clone(),
                _ if facts.denied => denial::read(&facts, &text, self.catalogue),
                _ => continue,
            };
            self.count(reading, facts, &text, time::of(record));
        }
    }

    fn count(&mut self, reading: Reading, facts: Facts, text: &str, time: Option<String>) {
        let repeats = REPEATS.value(text).and_then(|count| count.parse().ok()).unwrap_or(1);
        let (key, next) = (key(&reading, &facts), self.incidents.len());
        if next == MOST_INCIDENTS && !self.places.contains_key(&key) {
            self.left_out += repeats;
            return;
        }
        let place = *self.places.entry(key).or_insert(next);
        let in_apply =
            reading.title == signatures::UNAUTHORIZED && (facts.address.is_some() || text.contains("Error: "));
        if place == next {
            let releases = self.releases(&reading, &facts);
            self.incidents.push(Incident {
                reading,
                facts,
                count: 0,
                first: None,
                last: None,
                state_may_be_wrong: false,
                releases,
            });
        }
        let incident = &mut self.incidents[place];
        incident.count += repeats;
        incident.state_may_be_wrong |= in_apply;
        incident.first = incident.first.take().into_iter().chain(time.clone()).min();
        incident.last = incident.last.take().max(time);
    }

    fn releases(&self, reading: &Reading, facts: &Facts) -> Vec<Release> {
        let Some(action) = facts.action.as_deref().filter(|_| reading.causes.contains(&"permission-missing")) else {
            return vec![];
        };
        let controllers = self.catalogue.all();
        let calling: Vec<_> =
            controllers.iter().filter(|controller| controller.calls_using(action).next().is_some()).collect();
        // Several controllers share some actions, and roles tend to be named after theirs.
        let role = facts.caller().map(|(role, _)| role.to_lowercase()).unwrap_or_default();
        let named: Vec<_> = calling
            .iter()
            .filter(|controller| controller.aliases.iter().chain([&controller.name]).any(|name| role.contains(name)))
            .copied()
            .collect();
        let release = |controller: &std::sync::Arc<eksplain_model::catalogue::Controller>| {
            let introduction = controller.introduction(action)?;
            Some(Release {
                controller: controller.name.clone(),
                title: controller.title.clone(),
                version: introduction.version.to_string(),
                next: introduction.with,
            })
        };
        if named.is_empty() { calling } else { named }.into_iter().filter_map(release).collect()
    }
}

/// Repeats differ in their session and in the id of their resource, but a role or a key is a matter of its own.
fn key(reading: &Reading, facts: &Facts) -> String {
    let resource = facts.resource.as_deref().unwrap_or_default();
    let is_named = [":role/", ":key/"].iter().any(|kind| resource.contains(kind));
    let kind = if is_named { resource } else { resource.split(['/', ' ']).next().unwrap_or_default() };
    let caller = facts.caller().map(|(name, _)| name);
    format!("{}|{:?}|{caller:?}|{:?}|{kind}", reading.title, facts.policy_type, facts.action)
}
