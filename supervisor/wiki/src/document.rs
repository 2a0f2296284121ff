//! A page's Markdown, cut into blocks.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::files::{Digest, composed};
use crate::link::Spot;

/// What GitHub understands.
const DIALECT: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);

/// The code to which a formatter of Markdown gives other spaces, quotes and commas.
const REFORMATTED: &str =
    "js jsx javascript ts tsx typescript json jsonc json5 css scss less graphql";

#[derive(Debug, Default)]
pub(crate) struct Document {
    pub(crate) text: String,
    pub(crate) blocks: Vec<Block>,
    pub(crate) headings: Vec<Heading>,
}

/// The least that has one author: a paragraph, a heading, a fence, an item of a list, a row of a table.
#[derive(Debug, Default)]
pub(crate) struct Block {
    pub(crate) line: u32,
    span: Range<usize>,
    /// What it says, however it is wrapped or marked up, without where its links lead.
    pub(crate) words: String,
    /// Each with its line.
    pub(crate) links: Vec<(u32, String)>,
    pub(crate) mentions: Vec<(u32, Spot)>,
    pub(crate) fences: Vec<Fence>,
}

#[derive(Debug)]
pub(crate) struct Fence {
    pub(crate) line: u32,
    pub(crate) language: String,
    pub(crate) code: String,
    pub(crate) is_closed: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Heading {
    pub(crate) line: u32,
    pub(crate) span: Range<usize>,
    pub(crate) is_title: bool,
    pub(crate) text: String,
    pub(crate) anchor: String,
}

impl Document {
    pub(crate) fn parse(text: &str) -> Self {
        let text = composed(text).replace("\r\n", "\n").replace('\r', "\n");
        let (mut blocks, mut headings) = (Vec::<Block>::new(), Vec::<Heading>::new());
        let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
        let line_of = |at: usize| line_ends.partition_point(|end| *end < at) as u32 + 1;
        let (mut depth, mut is_in_heading, mut is_in_fence) = (0, false, false);
        let mut labels = HashSet::new();
        for (event, span) in Parser::new_ext(&text, DIALECT).into_offset_iter() {
            let line = line_of(span.start);
            match (&event, depth) {
                (Event::Start(Tag::List(_) | Tag::Table(_)) | Event::End(_), 0) => continue,
                (_, 0) => blocks.push(Block { line, span: span.clone(), ..Block::default() }),
                _ => {}
            }
            let Some(block) = blocks.last_mut() else { continue };
            if !is_in_fence {
                block.take(&event, line);
            }
            match event {
                Event::Start(tag) => {
                    depth += 1;
                    if let Tag::Heading { level, .. } = tag {
                        let is_title = level as usize == 1;
                        headings.push(Heading { line, span, is_title, ..Heading::default() });
                        is_in_heading = true;
                    } else if let Tag::CodeBlock(CodeBlockKind::Fenced(info)) = tag {
                        block.fences.push(Fence::new(line, &info, &text[span]));
                        is_in_fence = true;
                    } else if let Tag::Link { id, .. } | Tag::Image { id, .. } = tag {
                        labels.insert(id.to_lowercase());
                    }
                }
                Event::End(tag) => {
                    depth -= 1;
                    is_in_heading &= !matches!(tag, TagEnd::Heading(_));
                    is_in_fence = false;
                }
                Event::Text(words) | Event::Code(words) => {
                    let fence = block.fences.last_mut().filter(|_| is_in_fence);
                    let heading = headings.last_mut().filter(|_| is_in_heading);
                    if let Some(open) =
                        fence.map(|it| &mut it.code).or(heading.map(|it| &mut it.text))
                    {
                        open.push_str(&words);
                    }
                }
                _ => {}
            }
        }
        for span in unused_definitions(&text, &blocks, &labels) {
            let (line, words) = (line_of(span.start), text[span.clone()].to_owned());
            blocks.push(Block { line, span, words, ..Block::default() });
        }
        blocks.sort_by_key(|block| block.span.start);
        for Block { words, fences, .. } in &mut blocks {
            *words = words.split_whitespace().collect::<Vec<_>>().join(" ");
            words.extend(fences.iter().map(Fence::gist));
        }
        give_anchors(&mut headings);
        Self { text, blocks, headings }
    }

    pub(crate) fn title(&self) -> Option<&str> {
        self.headings.iter().find(|heading| heading.is_title).map(|heading| &*heading.text)
    }

    /// A block as it is written.
    pub(crate) fn source(&self, block: &Block) -> &str {
        self.text[block.span.clone()].trim_end()
    }

    /// HTML can make anchors too.
    pub(crate) fn has_anchor(&self, anchor: &str) -> bool {
        let lower = anchor.to_lowercase();
        self.headings.iter().any(|heading| heading.anchor == lower)
            || self.text.contains(&format!("=\"{anchor}\""))
    }
}

impl Block {
    pub(crate) fn digest(&self) -> Digest {
        let links = self.links.iter().map(|(_, link)| &**link);
        Digest::of(&links.chain([&*self.words]).collect::<Vec<_>>().join("\n"))
    }

    fn take(&mut self, event: &Event<'_>, line: u32) {
        let words = &mut self.words;
        match event {
            Event::Start(Tag::Link { link_type: LinkType::Email, .. }) => {}
            Event::Start(
                Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. },
            ) => {
                words.push_str(title);
                self.links.push((line, dest_url.to_string()));
            }
            Event::Start(Tag::Heading { level, .. }) => {
                words.push_str(&"#".repeat(*level as usize))
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => words.push_str(info),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => words.push('*'),
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => words.push_str("**"),
            Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) => words.push('~'),
            Event::Code(code) => {
                words.extend(["`", &**code, "`"]);
                self.mentions.extend(Spot::mentioned_in(code).map(|spot| (line, spot)));
            }
            Event::Text(text)
            | Event::Html(text)
            | Event::InlineHtml(text)
            | Event::FootnoteReference(text) => words.push_str(text),
            Event::TaskListMarker(is_done) => words.push_str(if *is_done { "[x]" } else { "[ ]" }),
            Event::Rule => words.push_str("---"),
            _ => words.push(' '),
        }
    }
}

impl Fence {
    fn new(line: u32, info: &str, source: &str) -> Self {
        let language = info.split_whitespace().next().unwrap_or_default().to_lowercase();
        let last = source.trim_end().lines().skip(1).last().unwrap_or_default();
        let is_closed = last.ends_with("```") || last.ends_with("~~~");
        Self { line, language, code: String::new(), is_closed }
    }

    /// Its code, without what a formatter may change.
    fn gist(&self) -> String {
        match REFORMATTED.split(' ').any(|it| it == self.language) {
            true => self.code.replace(|c: char| c.is_whitespace() || "'\";,()".contains(c), ""),
            false => self.code.lines().flat_map(|line| ["\n", line.trim_end()]).collect(),
        }
    }
}

/// The parser passes over these, and people keep notes in them, as in `[//]: # (a note)`.
fn unused_definitions(text: &str, blocks: &[Block], used: &HashSet<String>) -> Vec<Range<usize>> {
    let ends = [0].into_iter().chain(blocks.iter().map(|block| block.span.end));
    let starts = blocks.iter().map(|block| block.span.start).chain([text.len()]);
    let mut spans = Vec::new();
    for (from, mut to) in ends.zip(starts) {
        let gap = text.get(from..to).unwrap_or_default();
        for start in gap.rmatch_indices('[').map(|(at, _)| from + at) {
            let before = text[..start].trim_end_matches(' ');
            if (before.is_empty() || before.ends_with('\n'))
                && let Some((label, _)) = text[start + 1..to].split_once("]:")
            {
                spans.extend((!used.contains(&label.to_lowercase())).then_some(start..to));
                to = start;
            }
        }
    }
    spans
}

fn give_anchors(headings: &mut [Heading]) {
    let mut seen = HashMap::<String, u32>::new();
    for heading in headings {
        let mut anchor = heading.text.to_lowercase().replace(' ', "-");
        anchor.retain(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
        let earlier = seen.entry(anchor.clone()).or_default();
        heading.anchor = if *earlier == 0 { anchor } else { format!("{anchor}-{earlier}") };
        *earlier += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digests(text: &str) -> Vec<Digest> {
        Document::parse(text).blocks.iter().map(Block::digest).collect()
    }

    #[test]
    fn a_formatter_changes_no_block_and_an_edit_only_its_own() {
        let page = "# T\n\nOne  *two*\n[three](a).\n\n* x\n* y\n\n|a|b|\n|-|-|\n|1|2|\n";
        let formatted = "T\n=\n\nOne _two_ [three][r].\n\n- x\n\n- y\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n[r]: a\n";
        assert_eq!(digests(page).len(), 6);
        assert_eq!(digests(page), digests(formatted));
        for (from, to) in
            [("(a)", "(b)"), ("(a)", "(a 'b')"), ("*two*", "two"), ("* y", "* z"), ("|2|", "|3|")]
        {
            let pairs = digests(page).into_iter().zip(digests(&page.replace(from, to)));
            assert_eq!(pairs.filter(|(old, new)| old != new).count(), 1, "{from}");
        }
    }

    #[test]
    fn code_is_changed_by_all_but_what_a_formatter_does_to_it() {
        let is_same = |language: &str, [a, b]: [&str; 2]| {
            let [a, b] = [a, b].map(|code| digests(&format!("```{language}\n{code}\n```")));
            a == b
        };
        assert!(is_same("js", ["f = a => g({b:'c'})", "f = (a) => g({ b: \"c\" });"]));
        assert!(is_same("python", ["a\nb", "a  \nb"]));
        assert!(!is_same("js", ["f(1)", "f(2)"]));
        assert!(!is_same("python", ["a\nb", "a\n b"]));
        assert!(!is_same("mermaid", ["a[f(x)]", "a[\"f(x)\"]"]));
    }

    #[test]
    fn code_holds_no_links_or_headings_and_anchors_are_githubs() {
        let text = "# The `a.b` Part!\n\n```sh\n# no [link](x)\n```\n\n## The a.b part\n\n`[no](y)` [z](z)";
        let document = Document::parse(text);
        let anchors: Vec<_> = document.headings.iter().map(|it| &*it.anchor).collect();
        let links: Vec<_> = document.blocks.iter().flat_map(|it| it.links.clone()).collect();
        assert_eq!(anchors, ["the-ab-part", "the-ab-part-1"]);
        assert_eq!(links, [(9, "z".to_owned())]);
    }
}
