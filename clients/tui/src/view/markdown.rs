//! Markdown as styled lines.

use std::mem;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;

use super::code;
use super::layout::{Line, Lines, Span, block, flow, label, rule, span, width_of};
use super::table::Table;
use super::theme::{ACCENT, DIM, PLAIN, STRONG};
use crate::wrap::{Break, columns};

pub(super) fn render(markdown: &str, width: usize) -> Lines {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut writer = Writer { width, ..Writer::default() };
    Parser::new_ext(&block(markdown), options).for_each(|event| writer.take(event));
    writer.lines
}

#[derive(Default)]
struct Writer {
    width: usize,
    lines: Lines,
    /// The text of the block that is open.
    spans: Vec<Span>,
    styles: Vec<Style>,
    /// For each quote or item that is open, what starts its next line and what starts later ones.
    margins: Vec<(Span, Span)>,
    /// The next number of each list that is open.
    lists: Vec<Option<u64>>,
    /// The address of each link that is open, and where its text starts.
    links: Vec<(String, usize)>,
    language: String,
    table: Table,
    /// A blank line is due before the next.
    is_parted: bool,
}

impl Writer {
    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.write(&text, PLAIN)
            }
            Event::Code(text) => self.write(&text, ACCENT),
            Event::SoftBreak | Event::HardBreak => self.write("\n", PLAIN),
            Event::TaskListMarker(is_done) => {
                self.write(if is_done { "[x] " } else { "[ ] " }, DIM)
            }
            Event::Rule => {
                self.end_text();
                self.end_block(vec![rule(self.room().min(40), DIM)]);
            }
            _ => {}
        }
    }

    /// An entity such as `&#27;` has only now become a character, so the text is cleaned again.
    fn write(&mut self, text: &str, style: Style) {
        self.spans.push(span(block(text), self.style().patch(style)));
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn stress(&mut self, style: Style) {
        self.styles.push(self.style().patch(style));
    }

    fn open(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Emphasis => self.stress(PLAIN.italic()),
            Tag::Strong => self.stress(STRONG),
            Tag::Strikethrough => self.stress(PLAIN.crossed_out()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.into_string(), self.spans.len()));
                self.stress(PLAIN.underlined());
            }
            tag => {
                self.end_text();
                self.open_block(tag);
            }
        }
    }

    fn open_block(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Heading { level: HeadingLevel::H1, .. } => self.stress(STRONG.underlined()),
            Tag::Heading { .. } | Tag::TableHead => self.stress(STRONG),
            Tag::BlockQuote(_) => {
                self.part();
                self.margins.push((span("│ ", DIM), span("│ ", DIM)));
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
                self.language = info.split([' ', ',']).next().unwrap_or_default().to_owned();
            }
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let mark = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", mem::replace(number, *number + 1)),
                    _ => "- ".to_owned(),
                };
                let indent = span(" ".repeat(columns(&mark)), PLAIN);
                self.margins.push((span(mark, PLAIN), indent));
            }
            Tag::Table(alignments) => self.table = Table::new(alignments),
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        use TagEnd::*;
        if matches!(tag, Emphasis | Strong | Strikethrough | Link | Image | Heading(_) | TableHead)
        {
            self.styles.pop();
        }
        match tag {
            Link | Image => {
                let (address, start) = self.links.pop().unwrap_or_default();
                let text: String = self.spans.iter().skip(start).map(|it| &*it.content).collect();
                if text != address {
                    self.spans.extend([span(" ", PLAIN), label(&format!("({address})"), DIM)]);
                }
            }
            Paragraph | Heading(_) | HtmlBlock => {
                self.end_text();
                self.is_parted = true;
            }
            CodeBlock => {
                let text: String = self.spans.drain(..).map(|it| it.content).collect();
                let lines = Vec::from_iter(text.lines().map(str::to_owned));
                let lines = code::highlight(&mem::take(&mut self.language), &lines);
                let room = self.room();
                self.end_block(
                    lines.iter().flat_map(|it| flow(it, room, Break::Anywhere)).collect(),
                );
            }
            Item | BlockQuote(_) => {
                self.end_text();
                self.margins.pop();
            }
            List(_) => {
                self.lists.pop();
                self.is_parted |= self.lists.is_empty();
            }
            TableCell => self.table.add_cell(mem::take(&mut self.spans)),
            Table => self.end_block(self.table.lines(self.room())),
            _ => {}
        }
    }

    /// Nesting beyond half the width is not indented further.
    fn depth(&self) -> usize {
        self.margins.len().min(self.width / 8)
    }

    fn margin(&self) -> Vec<Span> {
        self.margins[..self.depth()].iter().map(|(next, _)| next.clone()).collect()
    }

    fn room(&self) -> usize {
        self.width.saturating_sub(width_of(&self.margin()))
    }

    fn end_text(&mut self) {
        if !self.spans.is_empty() {
            let mut lines = flow(&mem::take(&mut self.spans), self.room(), Break::Words);
            lines.pop_if(|last| last.spans.is_empty());
            self.add(lines);
        }
    }

    fn end_block(&mut self, lines: Lines) {
        self.add(lines);
        self.is_parted = true;
    }

    fn part(&mut self) {
        if mem::take(&mut self.is_parted) && !self.lines.is_empty() {
            let margin = self.margins[..self.depth()].iter().map(|(_, later)| later.clone());
            self.lines.push(Line::from_iter(margin.filter(|it| it.content != "  ")));
        }
    }

    fn add(&mut self, lines: Lines) {
        self.part();
        for line in lines {
            self.lines.push([self.margin(), line.spans].concat().into());
            let depth = self.depth();
            self.margins[..depth].iter_mut().for_each(|(next, later)| next.clone_from(later));
        }
    }
}
