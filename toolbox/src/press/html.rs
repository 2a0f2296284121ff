//! Markdown as the HTML that `print.css` and `tidy.lua` expect.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};
use regex::Regex;

use super::cjk;

/// What front matter may give, in the order in which it is shown.
const FIELDS: [&str; 4] = ["title", "subtitle", "author", "date"];

static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\A---[ \t]*\r?\n([A-Za-z_-]+:(?s:.*?))\n---[ \t]*(?:\r?\n|\z)")
        .expect("the pattern is valid")
});

static LONE_IMAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"<p>(<img src="[^"]*" alt="([^"]*)"[^>]*>)</p>"#).expect("the pattern is valid")
});

static END_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"</([A-Za-z0-9-]+)").expect("the pattern is valid"));

/// Elements whose content is not shown as a part of the page.
static OPAQUE_TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\A\s*<(iframe|noscript|script|select|style|template|textarea|title)[\s>]")
        .expect("the pattern is valid")
});

pub(crate) fn from_markdown(markdown: &str) -> String {
    let mut page = String::new();
    let mut body = markdown;
    // The parser's own front matter may stand anywhere, and would swallow a slide between two rules.
    if let Some(found) = FRONT_MATTER.captures(markdown) {
        body = &markdown[found[0].len()..];
        for field in FIELDS {
            let Some(value) = value_of(field, &found[1]) else { continue };
            page.push_str(&format!(r#"<div data-field="{field}">"#));
            html::push_html(&mut page, [Event::Text(value.into())].into_iter());
            page.push_str("</div>\n");
        }
    }

    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS;
    let mut notes = Vec::new();
    let body = cjk::pad_emphasis(body);
    let events = Vec::from_iter(Parser::new_ext(&body, options));
    let closed = closed_tags(&events);
    let events = events.into_iter().map(|event| match event {
        Event::InlineHtml(tag) if is_placeholder(&tag, &closed) => Event::Text(tag),
        Event::InlineHtml(raw) | Event::Html(raw) if swallows(&raw, &closed) => Event::Text(raw),
        Event::TaskListMarker(is_done) => Event::Text(if is_done { "☑ " } else { "☐ " }.into()),
        Event::FootnoteReference(name) => {
            let n = number(&mut notes, &name);
            Event::Html(format!(r##"<sup><a href="#note-{n}">{n}</a></sup>"##).into())
        }
        Event::Start(Tag::FootnoteDefinition(name)) => {
            let n = number(&mut notes, &name);
            Event::Html(format!(r#"<div class="footnote" id="note-{n}" data-number="{n}">"#).into())
        }
        Event::End(TagEnd::FootnoteDefinition) => Event::Html("</div>\n".into()),
        other => other,
    });
    let mut events = Vec::from_iter(events);
    name_headings(&mut events);
    cjk::join_lines(&mut events);
    html::push_html(&mut page, events.into_iter());
    let page = cjk::unpad(&page);
    LONE_IMAGE.replace_all(&page, "<figure>${1}<figcaption>${2}</figcaption></figure>").into_owned()
}

/// An end tag in a sample of code closes nothing.
fn closed_tags(events: &[Event<'_>]) -> HashSet<String> {
    let mut closed = HashSet::new();
    for event in events {
        if let Event::Html(raw) | Event::InlineHtml(raw) = event {
            closed.extend(END_TAG.captures_iter(raw).map(|tag| tag[1].to_ascii_lowercase()));
        }
    }
    closed
}

/// Whether `raw` opens an element that would take the rest of the document with it.
fn swallows(raw: &str, closed: &HashSet<String>) -> bool {
    OPAQUE_TAG.captures(raw).is_some_and(|tag| !closed.contains(&tag[1].to_ascii_lowercase()))
}

/// In `Vec<String>`, a bare tag that nothing closes is meant to be read. As HTML it would vanish.
fn is_placeholder(tag: &str, closed: &HashSet<String>) -> bool {
    let name = tag.trim_matches(['<', '>']).to_ascii_lowercase();
    name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
        && !["br", "hr", "wbr", "li", "p"].contains(&name.as_str())
        && !closed.contains(&name)
}

/// Names them as GitHub does, so that a table of contents leads to them.
fn name_headings(events: &mut [Event<'_>]) {
    let mut seen = HashMap::new();
    for index in 0..events.len() {
        let [Event::Start(Tag::Heading { id, .. }), rest @ ..] = &mut events[index..] else {
            continue;
        };
        let mut name = String::new();
        for event in rest.iter().take_while(|it| !matches!(it, Event::End(TagEnd::Heading(_)))) {
            if let Event::Text(text) | Event::Code(text) = event {
                name += &text.to_lowercase().replace(' ', "-");
            }
        }
        name.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        let before = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0_usize);
        *id = Some(if before == 0 { name } else { format!("{name}-{before}") }.into());
    }
}

fn value_of<'a>(field: &str, front_matter: &'a str) -> Option<&'a str> {
    let mut lines = front_matter.lines();
    let value = lines.find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?.trim();
    let within = |quote: char| value.strip_prefix(quote)?.strip_suffix(quote);
    Some(within('"').or_else(|| within('\'')).unwrap_or(value)).filter(|value| !value.is_empty())
}

/// Footnotes are numbered as they first appear.
fn number(notes: &mut Vec<String>, name: &str) -> usize {
    let name = name.to_lowercase();
    let known = notes.iter().position(|note| *note == name);
    1 + known.unwrap_or_else(|| {
        notes.push(name);
        notes.len() - 1
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn front_matter_is_text_and_counts_only_at_the_start() {
        let page = from_markdown("---\r\nlang: en\r\ntitle: \"A <b>: c\"\r\n---\r\nOne\r\n");
        assert_eq!(page, "<div data-field=\"title\">A &lt;b&gt;: c</div>\n<p>One</p>\n");
        assert!(from_markdown("One\n\n---\nNote: kept\n\n---\n").contains("Note: kept"));
    }

    #[test]
    fn an_image_on_its_own_is_a_figure_and_one_in_a_sentence_is_not() {
        assert!(from_markdown("![Sales](a.png)").contains("<figcaption>Sales</figcaption>"));
        assert!(!from_markdown("See ![Sales](a.png)").contains("<figure>"));
    }

    #[test]
    fn a_tag_that_nothing_closes_is_text() {
        assert_eq!(
            from_markdown("Vec<String>, <title><br><B>bold</b>"),
            "<p>Vec&lt;String&gt;, &lt;title&gt;<br><B>bold</b></p>\n"
        );
    }

    #[test]
    fn no_tag_swallows_the_rest_of_the_document() {
        for markdown in [
            "<title> names a page.\n\nEnd",
            "Add <script src=a.js> to it.\n\nEnd",
            "Give it a <title>.\n\n```\n<title>A</title>\n```\n\nEnd",
        ] {
            let page = from_markdown(markdown);
            assert!(!page.contains("<title") && !page.contains("<script"), "{page}");
            assert!(page.ends_with("<p>End</p>\n"), "{page}");
        }
        assert!(from_markdown("<style>\np { color: red }\n</style>").starts_with("<style>"));
    }

    #[test]
    fn headings_are_named_as_on_github() {
        let page = from_markdown("# What's `new`?\n## 概要\n## 概要");
        for id in ["whats-new", "概要", "概要-1"] {
            assert!(page.contains(&format!(r#" id="{id}">"#)), "{page}");
        }
    }

    #[test]
    fn a_footnote_keeps_its_number() {
        let page = from_markdown("a[^y] b[^x]\n\n[^x]: X\n\n[^y]: Y\n");
        assert!(page.contains(r##"b<sup><a href="#note-2">2</a></sup>"##), "{page}");
        assert!(page.contains("data-number=\"2\">\n<p>X</p>"), "{page}");
    }
}
