//! Items by name, where a later one replaces an earlier one.

use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub(super) struct Shelf<T> {
    items: BTreeMap<String, T>,
    /// Other names, which count where no item has them for its own.
    aliases: BTreeMap<String, String>,
}

impl<T> Shelf<T> {
    pub(super) fn new() -> Self {
        Self { items: BTreeMap::new(), aliases: BTreeMap::new() }
    }

    /// `a:b:c` can also be had as `b:c` and `c`.
    pub(super) fn put(&mut self, name: &str, item: T) {
        for (colon, _) in name.match_indices(':') {
            self.alias(&name[colon + 1..], name);
        }
        self.items.insert(name.to_owned(), item);
    }

    pub(super) fn alias(&mut self, alias: &str, name: &str) {
        if alias != name {
            self.aliases.insert(alias.to_owned(), name.to_owned());
        }
    }

    pub(super) fn remove(&mut self, name: &str) {
        self.items.remove(name);
    }

    pub(super) fn get(&self, name: &str) -> Option<&T> {
        self.items.get(name).or_else(|| self.items.get(self.aliases.get(name)?))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &T> {
        self.items.values()
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.items.values_mut()
    }
}
