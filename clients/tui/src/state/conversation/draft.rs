//! A reply as it streams. Its finished Markdown is given out early, so that the start of a long
//! reply can be read in the scrollback while the end is still being written.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::{Entry, Seam};

/// Less is held back: it fits the screen, and can still be withdrawn.
const MIN_PIECE_BYTES: usize = 512;

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub(crate) reasoning: String,
    pub(crate) text: String,
    /// Where the part that has not been given out begins.
    pub(crate) seam: Seam,
    given: usize,
    /// The opening line of a block of code that the given part ends in.
    fence: String,
    /// Looking for a seam takes a parse, so each look that fails puts the next further off.
    next_look: usize,
}

impl Draft {
    /// What has not been given out, as Markdown of its own.
    pub(crate) fn rest(&self) -> String {
        format!("{}{}", self.fence, &self.text[self.given..])
    }

    pub(super) fn has_given(&self) -> bool {
        self.seam != Seam::Start
    }

    /// The entries that no further text can change.
    pub(super) fn settle(&mut self) -> Vec<Entry> {
        let length = self.text.len() - self.given;
        if length < self.next_look.max(MIN_PIECE_BYTES) {
            return Vec::new();
        }
        let mut piece = self.rest();
        let Some(cut) = Cut::find(&piece).filter(|cut| cut.at > self.fence.len()) else {
            self.next_look = length + length / 8;
            return Vec::new();
        };
        piece.truncate(cut.at);
        let entries = self.entries(piece);
        self.given += cut.at - self.fence.len();
        (self.seam, self.fence, self.next_look) = (cut.seam, cut.fence, 0);
        entries
    }

    /// Whether the whole reply begins with what was given out. Deltas can be lost.
    pub(super) fn agrees_with(&self, text: &str) -> bool {
        text.starts_with(&self.text[..self.given])
    }

    /// What is left of a reply that it agrees with.
    pub(super) fn finish(mut self, reasoning: String, text: String) -> Vec<Entry> {
        (self.reasoning, self.text) = (reasoning, text);
        self.abandon()
    }

    /// What is left of a reply that will get no further.
    pub(super) fn abandon(self) -> Vec<Entry> {
        self.entries(self.rest())
    }

    fn entries(&self, text: String) -> Vec<Entry> {
        let has_thought = !self.has_given() && !self.reasoning.trim().is_empty();
        let reasoning = has_thought.then(|| Entry::Reasoning(self.reasoning.clone()));
        let reply = (!text.trim().is_empty()).then_some(Entry::Reply { text, seam: self.seam });
        reasoning.into_iter().chain(reply).collect()
    }
}

struct Cut {
    at: usize,
    seam: Seam,
    fence: String,
}

impl Cut {
    /// Before the last block, or else before the last item or lines of the only block.
    fn find(markdown: &str) -> Option<Self> {
        let text = &markdown[..=markdown.rfind('\n')?];
        let line_at = |offset: usize| text[..offset].rfind('\n').map_or(0, |end| end + 1);
        let (mut depth, mut blocks, mut items, mut is_fenced) = (0, Vec::new(), Vec::new(), false);
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(tag) => {
                    is_fenced =
                        matches!(tag, Tag::CodeBlock(CodeBlockKind::Fenced(_))) && depth == 0;
                    blocks.extend((depth == 0).then_some(range.start));
                    items.extend((depth == 1 && tag == Tag::Item).then_some(range.start));
                    depth += 1;
                }
                Event::End(_) => depth -= 1,
                _ => {}
            }
        }
        match (&blocks[..], &items[..]) {
            ([_, .., last], _) => {
                Some(Self { at: line_at(*last), seam: Seam::Block, fence: "".into() })
            }
            (_, [_, .., last]) => {
                Some(Self { at: line_at(*last), seam: Seam::Line, fence: "".into() })
            }
            ([only], _) if is_fenced => {
                let fence = text[line_at(*only)..].split_inclusive('\n').next()?.to_owned();
                // Two lines stay, since the last may be the one that closes the block.
                let at = line_at(line_at(text.len() - 1).checked_sub(1)?);
                (at > only + fence.len()).then_some(Self { at, seam: Seam::Line, fence })
            }
            _ => None,
        }
    }
}
