//! The three-way merge of one file.

use similar::TextMerge;

use super::{Change, Content, Kind};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Merged {
    Clean(Option<Content>),
    /// Text that holds both sides of each conflict, between git's markers.
    Marked(Content),
    /// Both have changed what has no lines, or one has removed what the other has changed.
    Clash,
}

pub(super) fn merge(yours: Option<&Content>, change: &Change) -> Merged {
    let (base, theirs) = (change.old.as_ref(), change.new.as_ref());
    if let Some(settled) = settle(base, yours, theirs) {
        return Merged::Clean(settled.cloned());
    }
    let has_link = [base, yours, theirs].into_iter().flatten().any(|it| it.kind == Kind::Link);
    let (Some(yours), Some(theirs), false) = (yours, theirs, has_link) else {
        return Merged::Clash;
    };
    let kind = if base.is_some_and(|it| it.kind == yours.kind) { theirs.kind } else { yours.kind };
    let base: &[u8] = base.map_or(&[][..], |base| &base.bytes[..]);
    let (yours, theirs) = (&yours.bytes[..], &theirs.bytes[..]);
    if let Some(bytes) = settle(base, yours, theirs) {
        return Merged::Clean(Some(Content { kind, bytes: bytes.to_vec() }));
    } else if [base, yours, theirs].iter().any(|bytes| bytes.contains(&0)) {
        return Merged::Clash;
    }
    let (mut lines, mut bytes) = (TextMerge::from_lines(base, yours, theirs), Vec::new());
    lines.labels("base", "yours", "pulled").to_writer(&mut bytes).expect("a vector takes it all");
    match lines.is_conflicted() {
        true => Merged::Marked(Content { kind, bytes }),
        false => Merged::Clean(Some(Content { kind, bytes })),
    }
}

/// The result, unless each side has made a change of its own.
fn settle<T: PartialEq>(base: T, yours: T, theirs: T) -> Option<T> {
    if yours == base { Some(theirs) } else { (theirs == base || theirs == yours).then_some(yours) }
}
