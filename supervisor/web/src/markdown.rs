//! HTML as Markdown, without what only a browser has a use for.

mod trial;

use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::Options;
use htmd::{Element, HtmlToMarkdown};

pub(crate) use self::trial::meta_charset;

/// The converter recurses, and a stack that overflows would take the whole process with it.
pub(crate) const MAX_DEPTH: usize = 200;
const SKIPPED: [&str; 6] = ["script", "style", "template", "svg", "canvas", "iframe"];

/// `None` if converting would take undue time, memory or stack.
pub(crate) fn of(html: &str) -> Option<String> {
    if !trial::is_affordable(html) {
        return None;
    }
    let converter = HtmlToMarkdown::builder()
        .options(Options { ul_bullet_spacing: 1, ol_number_spacing: 1, ..Options::default() })
        .scripting_enabled(false)
        .skip_tags(SKIPPED.into())
        .add_handler(vec!["img"], image)
        .add_handler(vec!["table"], table)
        .build();
    let tree = converter.html_to_tree(html).ok()?;
    // The trial does not see what the parser moves about to mend misnested tags.
    is_within(&tree.root(), MAX_DEPTH).then(|| converter.convert(&tree).ok())?
}

fn is_within(node: &Node<'_>, depth: usize) -> bool {
    children(node).all(|child| depth > 0 && is_within(&child, depth - 1))
}

fn children<'a>(node: &Node<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    std::iter::successors(node.first_child(), Node::next_sibling)
}

/// An embedded image would fill pages with base64.
fn image(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    match element.node.attr("src").is_some_and(|source| source.starts_with("data:")) {
        true => element.node.attr("alt").map(|alt| alt.to_string().into()),
        false => handlers.fallback(element),
    }
}

/// The library pads each cell to its column's width, so one wide cell would multiply by the rows.
fn table(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let holds_blocks = |node: &Node<'_>| matches!(node.tag_name(), Some("table" | "pre"));
    let is_layout = children(element.node).any(|part| part.find(holds_blocks).is_some());
    let mut parts = Vec::new();
    let mut grid = String::new();
    for section in children(element.node) {
        if section.tag_name() == Some("caption") {
            parts.push(handlers.walk_children_content(&section, Context::BLOCK));
            continue;
        }
        for row in children(&section).filter(|row| row.tag_name() == Some("tr")) {
            let cells = children(&row).filter(|cell| matches!(cell.tag_name(), Some("td" | "th")));
            let cells = cells.map(|cell| handlers.walk_children_content(&cell, Context::BLOCK));
            match is_layout {
                true => parts.extend(cells),
                false => push_row(&mut grid, &cells.collect::<Vec<_>>()),
            }
        }
    }
    let parts = parts.iter().chain([&grid]).map(|part| part.trim()).filter(|part| !part.is_empty());
    Some(format!("\n\n{}\n\n", parts.collect::<Vec<_>>().join("\n\n")).into())
}

fn push_row(grid: &mut String, cells: &[String]) {
    let is_first = grid.is_empty();
    for cell in cells {
        let words: Vec<_> = cell.split_whitespace().collect();
        grid.extend(["| ", &words.join(" ").replace('|', r"\|"), " "]);
    }
    grid.push_str("|\n");
    if is_first {
        grid.extend([&"|---".repeat(cells.len()), "|\n"]);
    }
}
