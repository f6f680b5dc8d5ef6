//! Partitions and their regions, from `botocore`.

use super::wheel::Wheel;
use super::{entries, items, text, write_table};
use crate::Result;

pub fn generate(wheel: &mut Wheel) -> Result {
    let built = wheel.build_date()?;
    let credit = wheel.credit(&built);

    let mut partitions = Vec::new();
    for partition in items(&wheel.json("botocore/data/partitions.json")?["partitions"]) {
        let outputs = &partition["outputs"];
        let regions = entries(&partition["regions"]).map(|(name, _)| name.as_str());
        partitions.push(vec![
            text(&partition["id"])?,
            text(&outputs["dnsSuffix"])?,
            text(&outputs["implicitGlobalRegion"])?,
            region_prefixes(&text(&partition["regionRegex"])?)?,
            regions.filter(|name| !name.ends_with("-global")).collect::<Vec<_>>().join(" "),
        ]);
    }
    let columns = "partition, DNS suffix, global region, region prefixes, regions";
    write_table("partitions.tsv", &credit, columns, partitions)
}

/// `^(us|eu)\-\w+\-\d+$` gives `us eu`.
fn region_prefixes(regex: &str) -> Result<String> {
    let plain = regex.replace("\\-", "-");
    let prefix = plain.strip_prefix('^').and_then(|rest| rest.strip_suffix("-\\w+-\\d+$"));
    let prefix = prefix.ok_or_else(|| format!("the region pattern {regex} is of a new form"))?;
    let (start, choices) = prefix.trim_end_matches(')').split_once('(').unwrap_or((prefix, ""));
    Ok(choices.split('|').map(|choice| format!("{start}{choice}")).collect::<Vec<_>>().join(" "))
}
