//! What is known about particular programs and their options.

pub(crate) mod catastrophe;
mod find;
pub(crate) mod git;
pub(crate) mod operands;
mod options;
pub(crate) mod read_only;
mod shells;
mod text_filters;
pub(crate) mod variables;
pub(crate) mod wrappers;

/// Whether `name` is in `list`, whose entries are separated by blanks.
pub(crate) fn listed(name: &str, list: &str) -> bool {
    list.split_whitespace().any(|entry| entry == name)
}
