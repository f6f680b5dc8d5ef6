//! Partitions and their regions.

use std::sync::LazyLock;

use super::table::{Row, Table};

#[derive(Debug, PartialEq, Eq)]
pub struct Partition {
    pub name: &'static str,
    pub dns_suffix: &'static str,
    /// Where its global services, such as IAM, are signed for.
    pub global_region: &'static str,
    /// What its regions' names start with: `us-gov` for `us-gov-west-1`.
    region_prefixes: Vec<&'static str>,
    pub regions: Vec<&'static str>,
}

static PARTITIONS: LazyLock<Vec<Partition>> =
    LazyLock::new(|| Table(include_str!("../../data/partitions.tsv")).rows().filter_map(read).collect());

fn read(mut fields: Row) -> Option<Partition> {
    Some(Partition {
        name: fields.next()?,
        dns_suffix: fields.next()?,
        global_region: fields.next()?,
        region_prefixes: fields.next()?.split(' ').collect(),
        regions: fields.next()?.split(' ').collect(),
    })
}

pub fn partitions() -> &'static [Partition] {
    &PARTITIONS
}

pub fn partition(name: &str) -> Option<&'static Partition> {
    PARTITIONS.iter().find(|partition| partition.name == name)
}

/// Goes by the form of the name, so a region newer than the data is placed too.
pub fn partition_of(region: &str) -> Option<&'static Partition> {
    let (rest, number) = region.rsplit_once('-')?;
    let (prefix, area) = rest.rsplit_once('-')?;
    let made_of = |part: &str, class: fn(&u8) -> bool| !part.is_empty() && part.as_bytes().iter().all(class);
    let well_formed = made_of(number, u8::is_ascii_digit) && made_of(area, u8::is_ascii_lowercase);
    PARTITIONS.iter().find(|partition| well_formed && partition.region_prefixes.contains(&prefix))
}
