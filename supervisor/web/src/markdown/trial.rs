//! A trial parse, which builds nothing and can stop at any point.
//!
//! An HTML parser cannot be interrupted, and its cost is not bounded by its input: time grows with
//! the square of the nesting, and each new paragraph gets a copy of every unclosed `<b>` and `<a>`.

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use html5ever::tendril::{StrTendril, TendrilSink};
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, ParseOpts, QualName, TokenizerResult, local_name, ns, parse_document};

use super::MAX_DEPTH;

const MAX_TIME: Duration = Duration::from_secs(10);
/// For the tree and the Markdown together, roughly.
const MAX_BYTES: usize = 96 << 20;
const NODE_BYTES: usize = 200;
const STEP_BYTES: usize = 2048;

pub(super) fn is_affordable(mut html: &str) -> bool {
    let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
    let (bill, start) = (Bill::default(), Instant::now());
    let mut parser = parse_document(&bill, ParseOpts { tree_builder, ..Default::default() });
    while !html.is_empty() {
        let (step, rest) = html.split_at(html.floor_char_boundary(STEP_BYTES));
        parser.process(step.into());
        if bill.depth.get() > MAX_DEPTH
            || bill.bytes.get() > MAX_BYTES
            || start.elapsed() > MAX_TIME
        {
            return false;
        }
        html = rest;
    }
    true
}

/// The first charset that a `<meta>` names. The text must be short, as nothing bounds this parse.
pub(crate) fn meta_charset(html: &str) -> Option<String> {
    let bill = Bill::default();
    let parser = parse_document(&bill, ParseOpts::default());
    parser.input_buffer.push_back(html.into());
    loop {
        match parser.tokenizer.feed(&parser.input_buffer) {
            TokenizerResult::EncodingIndicator(label) => return Some(label.to_string()),
            TokenizerResult::Script(_) => {}
            TokenizerResult::Done => return None,
        }
    }
}

/// What the tree would have cost so far.
#[derive(Default)]
struct Bill {
    depth: Cell<usize>,
    bytes: Cell<usize>,
}

struct Node {
    name: QualName,
    depth: Cell<usize>,
    /// How many lines it adds by itself.
    lines: usize,
}

impl Bill {
    fn node(&self, name: QualName, attributes: &[Attribute]) -> Rc<Node> {
        let values = || attributes.iter().map(|attribute| &*attribute.value);
        let bytes: usize = values().map(|value| size_of::<Attribute>() + value.len()).sum();
        self.bytes.update(|so_far| so_far + NODE_BYTES + bytes);
        let lines = 1 + values().map(line_breaks).sum::<usize>();
        Rc::new(Node { name, depth: Cell::new(0), lines })
    }

    fn nameless(&self) -> Rc<Node> {
        self.node(QualName::new(None, ns!(), local_name!("")), &[])
    }

    /// Quotes and lists indent every line inside them, once for each level.
    fn place(&self, child: NodeOrText<Rc<Node>>, depth: usize) {
        let lines = match child {
            NodeOrText::AppendText(text) => line_breaks(&text),
            NodeOrText::AppendNode(node) => {
                node.depth.set(depth);
                node.lines
            }
        };
        self.depth.update(|deepest| deepest.max(depth));
        self.bytes.update(|so_far| so_far + 2 * lines * depth);
    }
}

fn line_breaks(text: &str) -> usize {
    text.matches('\n').count()
}

impl TreeSink for &Bill {
    type Handle = Rc<Node>;
    type Output = ();
    type ElemName<'a>
        = &'a QualName
    where
        Self: 'a;

    fn get_document(&self) -> Rc<Node> {
        self.nameless()
    }

    fn create_element(&self, name: QualName, attrs: Vec<Attribute>, _: ElementFlags) -> Rc<Node> {
        self.node(name, &attrs)
    }

    fn create_comment(&self, _: StrTendril) -> Rc<Node> {
        self.nameless()
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> Rc<Node> {
        self.nameless()
    }

    fn append(&self, parent: &Rc<Node>, child: NodeOrText<Rc<Node>>) {
        self.place(child, parent.depth.get() + 1);
    }

    fn append_based_on_parent_node(&self, at: &Rc<Node>, _: &Rc<Node>, new: NodeOrText<Rc<Node>>) {
        self.append(at, new);
    }

    fn append_before_sibling(&self, sibling: &Rc<Node>, new: NodeOrText<Rc<Node>>) {
        self.place(new, sibling.depth.get());
    }

    fn elem_name<'a>(&'a self, target: &'a Rc<Node>) -> &'a QualName {
        &target.name
    }

    fn get_template_contents(&self, target: &Rc<Node>) -> Rc<Node> {
        Rc::clone(target)
    }

    fn same_node(&self, one: &Rc<Node>, other: &Rc<Node>) -> bool {
        Rc::ptr_eq(one, other)
    }

    /// Each repeated `<body>` has its attributes compared with all that came before.
    fn add_attrs_if_missing(&self, _: &Rc<Node>, attrs: Vec<Attribute>) {
        self.bytes.update(|so_far| so_far + attrs.len() * (MAX_BYTES / 1000));
    }

    fn finish(self) {}
    fn parse_error(&self, _: Cow<'static, str>) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn remove_from_parent(&self, _: &Rc<Node>) {}
    fn reparent_children(&self, _: &Rc<Node>, _: &Rc<Node>) {}
}
