//! Walks the syntax tree, into every place where bash would run something.

use std::path::Path;

use tree_sitter::{Node, Tree};

use super::heredoc::{self, Heredoc};
use super::quoting::{Segment, segments};
use super::steps::{Joint, is_bracket_command, steps};
use super::syntax::{Allowance, children, is_true_comment, text};
use super::{Directory, Doubt, Invocation, MAX_NESTING, Piece, Script, Word, embedded, respelling};

const EVALUATES_A_VARIABLE: &str = "an expression that may run a variable's value as code";

pub(super) struct Reader<'a> {
    pub(super) script: Script,
    pub(super) directory: Directory,
    /// What `~` stands for, until the line changes it.
    pub(super) home: Option<&'a str>,
    /// Those of the script being walked, in order.
    pub(super) heredocs: Vec<Heredoc>,
    allowance: Allowance,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(directory: &Path, home: &'a Path) -> Self {
        Self {
            script: Script::default(),
            directory: Directory::new(directory),
            home: home.to_str(),
            heredocs: Vec::new(),
            allowance: Allowance::new(),
            depth: 0,
        }
    }

    pub(super) fn read(mut self, line: &str) -> Script {
        self.line(line);
        self.script
    }

    /// A line with errors is still walked: what can be made out of it may be reason to deny it.
    pub(super) fn line(&mut self, source: &str) {
        let Some((tree, heredocs)) = self.parse(source) else {
            return self.doubt(Doubt::TooIntricate);
        };
        let root = tree.root_node();
        if root.has_error() || source.contains('\0') || !heredoc::start_as_taken(&heredocs, root) {
            self.doubt(Doubt::Syntax);
        }
        let outer = std::mem::replace(&mut self.heredocs, heredocs);
        self.visit(root, source);
        self.heredocs = outer;
    }

    fn parse(&mut self, source: &str) -> Option<(Tree, Vec<Heredoc>)> {
        let mut dismissed = Vec::new();
        loop {
            let heredocs = heredoc::candidates(source, &dismissed);
            let tree = self.allowance.parse(&respelling::for_the_grammar(source, &heredocs))?;
            match heredoc::first_impostor(&heredocs, tree.root_node()) {
                Some(start) => dismissed.push(start),
                None => return Some((tree, heredocs)),
            }
        }
    }

    pub(super) fn doubt(&mut self, doubt: Doubt) {
        self.script.doubt.get_or_insert(doubt);
    }

    pub(super) fn obscure(&mut self, construct: &'static str) {
        self.script.obscurity.get_or_insert(construct);
    }

    /// All recursion passes through here.
    pub(super) fn deeper(&mut self, read: impl FnOnce(&mut Self)) {
        if self.depth == MAX_NESTING {
            return self.doubt(Doubt::TooIntricate);
        }
        self.depth += 1;
        read(self);
        self.depth -= 1;
    }

    /// Reads code that runs in a process of its own, whose `cd` ends with it.
    pub(super) fn apart(&mut self, read: impl FnOnce(&mut Self)) {
        let before = self.directory.clone();
        read(self);
        self.directory = before;
    }

    pub(super) fn visit(&mut self, node: Node<'_>, source: &str) {
        self.deeper(|reader| reader.dispatch(node, source));
    }

    fn dispatch(&mut self, node: Node<'_>, source: &str) {
        let written = text(node, source).trim_start();
        match node.kind() {
            "list"
            | "pipeline"
            | "redirected_statement"
            | "negated_command"
            | "command"
            | "declaration_command"
            | "unset_command"
            | "variable_assignment"
            | "variable_assignments"
            | "file_redirect" => self.list(node, source),
            "test_command" if is_bracket_command(node) => self.list(node, source),
            "test_command" => self.condition(node, source),

            "if_statement" | "while_statement" | "case_statement" => self.branches(node, source),
            "for_statement" => self.for_loop(node, source),
            "c_style_for_statement" => {
                self.obscure(EVALUATES_A_VARIABLE);
                self.branches(node, source);
            }
            "function_definition" => self.function(node, source),

            "command_substitution" if !written.starts_with("$(") => self.expanded_text(written),
            "subshell" | "command_substitution" | "process_substitution" => {
                self.apart(|reader| reader.inside(node, source));
            }
            "compound_statement" if written.starts_with("((") => self.arithmetic(written),
            "arithmetic_expansion" => self.arithmetic(written.trim_start_matches('$')),
            "subscript" => self.arithmetic(written),
            "string" => segments(node, source).for_each(|segment| match segment {
                Segment::Text(text) => self.expanded_text(text),
                Segment::Expansion(node) => self.visit(node, source),
            }),
            "expansion" | "word" | "regex" | "extglob_pattern" => {
                // Outside quotes these may also hold a process substitution, which reads the same.
                self.expanded_text(&written.replace("<(", "$(").replace(">(", "$("));
            }
            "heredoc_redirect" => {
                // One that bash's rules did not find is unclosed, or has a strange delimiter.
                self.doubt(Doubt::Syntax);
                self.inside(node, source);
            }
            "comment" if !is_true_comment(node, source) => self.doubt(Doubt::Syntax),
            _ => self.inside(node, source),
        }
    }

    pub(super) fn inside(&mut self, node: Node<'_>, source: &str) {
        let children = children(node);
        for (index, child) in children.iter().enumerate().filter(|(_, child)| child.is_named()) {
            if children.get(index + 1).is_some_and(|next| next.kind() == "&") {
                self.apart(|reader| reader.visit(*child, source));
            } else {
                self.visit(*child, source);
            }
        }
    }

    /// Text in which the shell expands variables and substitutes commands.
    pub(super) fn expanded_text(&mut self, text: &str) {
        if embedded::evaluates_variables(text) {
            self.obscure(EVALUATES_A_VARIABLE);
        }
        match embedded::substitutions(text) {
            Ok(lines) => lines.iter().for_each(|line| self.apart(|reader| reader.line(line))),
            Err(doubt) => self.doubt(doubt),
        }
    }

    fn list(&mut self, node: Node<'_>, source: &str) {
        let start = self.directory.clone();
        let steps = steps(node);
        for (index, step) in steps.iter().enumerate() {
            let before = self.directory.clone();
            self.step(step, source);
            match (step.joint, steps.get(index + 1).map(|next| next.joint)) {
                (Joint::Pipe, _) | (_, Some(Joint::Pipe)) => self.directory = before,
                (Joint::Or, _) => self.directory.merge(&before),
                (_, Some(Joint::And)) => self.directory.confirm(&before),
                _ => {}
            }
            if steps.get(index + 1).is_none_or(|next| next.joint == Joint::Or) {
                self.directory.unconfirm(&start);
            }
        }
    }

    fn branches(&mut self, node: Node<'_>, source: &str) {
        let before = self.directory.clone();
        self.inside(node, source);
        self.directory.merge(&before);
    }

    fn for_loop(&mut self, node: Node<'_>, source: &str) {
        if let Some(variable) = node.child_by_field_name("variable") {
            let name = Piece::Text(format!("{}=", text(variable, source)));
            let words = vec![Word::from_iter([name, Piece::Value])];
            self.record(Invocation { words, assignments: 1, directory: self.directory.clone() });
        }
        self.branches(node, source);
    }

    /// A function's body is judged where it is defined, whether or not it is called.
    fn function(&mut self, node: Node<'_>, source: &str) {
        self.obscure("a function definition");
        let first = self.script.invocations.len();
        self.branches(node, source);

        let name = node.child_by_field_name("name").map(|name| text(name, source));
        let own_calls = self.script.invocations[first..]
            .iter()
            .filter(|invocation| invocation.program().map(|(program, _)| program) == name)
            .count();
        let body: String = text(node, source).split_whitespace().collect();
        let pipes_into_itself = name.is_some_and(|name| body.contains(&format!("{name}|{name}")));
        self.script.has_fork_bomb |= own_calls > 1 && pipes_into_itself;
    }

    fn condition(&mut self, node: Node<'_>, source: &str) {
        let evaluates =
            |operator| matches!(operator, "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge" | "-v");
        if text(node, source).split(|c: char| !c.is_alphabetic() && c != '-').any(evaluates) {
            self.obscure(EVALUATES_A_VARIABLE);
        }
        self.inside(node, source);
    }

    fn arithmetic(&mut self, expression: &str) {
        if expression.contains(|c: char| c.is_alphabetic() || "_$`".contains(c)) {
            self.obscure(EVALUATES_A_VARIABLE);
        }
        self.expanded_text(expression);
    }
}
