//! Runs tree-sitter, within a bound on its work.

use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Point, Tree};

use super::MAX_LINE_BYTES;

/// The parser is handed its input in slices of this size, which is how its reading is measured.
const SLICE_BYTES: usize = 256;
/// Room for the longest line, and for the scripts inside it, each read several times over.
const MAX_BYTES_READ: usize = 64 * MAX_LINE_BYTES;
/// The parser reports progress every hundred steps.
const MAX_PROGRESS_REPORTS: usize = MAX_LINE_BYTES / 8;

/// The work that the parser may still do for one line, over all the scripts inside it. Some inputs
/// take it quadratic time; counting work and not time keeps the verdict the same on any machine.
pub(super) struct Allowance {
    bytes: usize,
    reports: usize,
}

impl Allowance {
    pub(super) fn new() -> Self {
        Self { bytes: MAX_BYTES_READ, reports: MAX_PROGRESS_REPORTS }
    }

    /// The tree of `source`, or `None` once the allowance is spent.
    pub(super) fn parse(&mut self, source: &[u8]) -> Option<Tree> {
        let Self { bytes, reports } = self;
        let mut read = |offset: usize, _: Point| {
            *bytes = bytes.saturating_sub(SLICE_BYTES);
            let rest = source.get(offset..).filter(|_| *bytes > 0).unwrap_or_default();
            &rest[..rest.len().min(SLICE_BYTES)]
        };
        let mut progress = |_: &ParseState| {
            *reports = reports.saturating_sub(1);
            if *reports > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
        let options = ParseOptions::new().progress_callback(&mut progress);
        parser.parse_with_options(&mut read, None, Some(options)).filter(|_| self.bytes > 0)
    }
}

pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

/// `root` and every node under it, in no particular order.
pub(super) fn descendants(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut pending = vec![root];
    std::iter::from_fn(move || pending.pop().inspect(|node| pending.extend(children(*node))))
}

pub(super) fn text<'s>(node: Node<'_>, source: &'s str) -> &'s str {
    source.get(node.byte_range()).unwrap_or_default()
}

/// Whether bash, too, takes this for a comment. To the grammar, an escaped blank or a carriage
/// return also ends a word, and the `#` after one would hide the rest of the line.
pub(super) fn is_true_comment(comment: Node<'_>, source: &str) -> bool {
    let mut before = source.get(..comment.start_byte()).unwrap_or_default();
    while let Some(joined) = before.strip_suffix("\\\n") {
        before = joined;
    }
    before.is_empty()
        || before
            .strip_suffix([' ', '\t', '\n', ';', '&', '|', '('])
            .is_some_and(|rest| !rest.ends_with('\\'))
}
