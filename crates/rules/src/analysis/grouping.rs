//! Gathers what shares a cause, so that each cause gives one finding.

use eksplain_model::Client;

use crate::wording::list;

/// In the order of each group's first item.
pub fn by_cause<T, K: PartialEq>(items: impl IntoIterator<Item = T>, cause: impl Fn(&T) -> K) -> Vec<Group<T>> {
    let mut groups: Vec<(K, Group<T>)> = vec![];
    for item in items {
        let key = cause(&item);
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, group)) => group.others.push(item),
            None => groups.push((key, Group { first: item, others: vec![] })),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

pub struct Group<T> {
    pub first: T,
    pub others: Vec<T>,
}

impl<T> Group<T> {
    pub fn all(&self) -> impl Iterator<Item = &T> {
        [&self.first].into_iter().chain(&self.others)
    }

    pub fn names<'a>(&'a self, client: impl Fn(&'a T) -> &'a Client) -> String {
        list(self.all().map(|item| &client(item).name))
    }
}
