//! Layers on top of each other.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use toml::Value;

use crate::{Entry, Error, Layer};

/// A later value replaces an earlier one. Lists add up instead, so that no layer can drop another's
/// restrictions.
#[derive(Clone, Debug, Default)]
pub struct Stack(BTreeMap<Vec<String>, Entry>);

impl Stack {
    pub fn push(&mut self, layer: Layer) {
        for entry in layer.entries {
            match (self.0.get_mut(&entry.path), &entry.value) {
                (Some(Entry { value: Value::Array(list), origin, .. }), Value::Array(more))
                    if !list.is_empty() =>
                {
                    list.extend(more.iter().cloned());
                    *origin = format!("{origin}, {}", entry.origin);
                }
                _ => drop(self.0.insert(entry.path.clone(), entry)),
            }
        }
    }

    /// The values in force, by key.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.values()
    }

    pub fn resolve<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let merged = Layer { entries: self.entries().cloned().collect() }.to_table();
        merged.try_into().map_err(|error| Error::Value {
            origin: "the settings taken together".to_owned(),
            cause: error.to_string(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_replaced_and_lists_add_up() {
        let mut stack = Stack::default();
        for (origin, text) in [
            ("built-in", "a.list = []\na.kept = 0\na.value = 0"),
            ("user", "a.list = [1]\na.value = 1"),
            ("project", "a.list = [2]\na.value = 2"),
        ] {
            stack.push(Layer::from_table(text.parse().unwrap(), origin));
        }
        let shown = |entry: &Entry| format!("{} = {} # {}", entry.key(), entry.value, entry.origin);
        assert_eq!(
            stack.entries().map(shown).collect::<Vec<_>>(),
            ["a.kept = 0 # built-in", "a.list = [1, 2] # user, project", "a.value = 2 # project"]
        );
    }
}
