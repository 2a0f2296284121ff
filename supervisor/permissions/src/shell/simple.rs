//! Reads one step of a list: its redirects, its command, and the commands behind that one.

use tree_sitter::Node;

use super::heredoc::Body;
use super::lexer::{Lexer, Words};
use super::reader::Reader;
use super::steps::Step;
use super::syntax::children;
use super::{Doubt, Invocation, Piece, Redirect, Word};
use crate::paths::is_stream;
use crate::programs::variables::assigned_name;
use crate::programs::wrappers::{self, Inner, Start};

/// Where a command's standard input comes from, which for a shell is its script.
#[derive(Clone, Debug)]
enum Input {
    Text(Word),
    File,
    Unknown,
}

impl Reader<'_> {
    pub(super) fn step(&mut self, step: &Step<'_>, source: &str) {
        let mut lexer = Lexer::new(source, self.home);
        let mut input = Input::Unknown;
        for &part in &step.parts {
            let redirected = match part.kind() {
                "file_redirect" => self.redirect(part, source, &mut lexer),
                kind => {
                    lexer.feed(part);
                    match kind {
                        // Visiting these would take them for steps of their own again.
                        "variable_assignment" | "test_command" => self.inside(part, source),
                        _ => self.visit(part, source),
                    }
                    None
                }
            };
            let is_for_stdin = part.child_by_field_name("descriptor").is_none();
            if let Some(redirected) = redirected {
                input = if is_for_stdin { redirected } else { Input::Unknown };
            }
        }
        let Words { words, assignments, misread } = lexer.finish();
        if misread {
            self.doubt(Doubt::Syntax);
        }
        self.run(words, assignments, &input);
        step.blocks.iter().for_each(|block| self.visit(*block, source));
    }

    /// Notes the file that a redirect opens. For a redirect of input, returns what it supplies.
    fn redirect(&mut self, node: Node<'_>, source: &str, lexer: &mut Lexer<'_>) -> Option<Input> {
        let parts = children(node);
        let operator = parts.iter().position(|part| !part.is_named())?;
        let (operator, operands) = (parts[operator], &parts[operator + 1..]);
        operands.iter().for_each(|operand| self.visit(*operand, source));

        // The grammar was shown a plain `<` or `>` in place of the operators that it is bad at.
        let start = operator.end_byte().checked_sub(operator.kind().len())?;
        if let Ok(index) = self.heredocs.binary_search_by_key(&start, |found| found.opening.start) {
            lexer.skip(node.start_byte()..self.heredocs[index].opening.end);
            operands.iter().skip(1).for_each(|word| lexer.feed(*word));
            return Some(self.heredoc(self.heredocs[index].body.clone()));
        }
        let respelled = ["<<<", "<>"]
            .into_iter()
            .find(|written| source.get(start..).is_some_and(|rest| rest.starts_with(written)));
        let operator = respelled.unwrap_or(operator.kind());
        lexer.skip(node.start_byte()..start + operator.len());
        if operator.ends_with('-') {
            operands.iter().for_each(|word| lexer.feed(*word));
            return None;
        }

        let operand = lexer.operand(operands)?;
        let is_pipe = operands.first().is_some_and(|first| first.kind() == "process_substitution");
        let is_descriptor = |text: &str| text.bytes().all(|b| b.is_ascii_digit() || b == b'-');
        match (operator, self.directory.locate(&operand)) {
            ("<<<", _) => return Some(Input::Text(operand)),
            ("<", Some(file)) if file.real == *"/dev/null" => return Some(Input::File),
            ("<", Some(file)) => {
                let is_on_disk = !file.real.starts_with("/dev") && !file.real.starts_with("/proc");
                self.script.redirects.push(Redirect::Read(file));
                return Some(if is_on_disk { Input::File } else { Input::Unknown });
            }
            ("<" | "<&", _) => {
                self.script.redirects.push(Redirect::ReadUnknown);
                return Some(Input::Unknown);
            }
            (">&", _) if operand.literal().is_some_and(is_descriptor) => {}
            (_, Some(file)) if is_stream(&file.given) && is_stream(&file.real) => {}
            (_, Some(file)) => self.script.redirects.push(Redirect::Write(file)),
            (_, None) if is_pipe => {}
            (_, None) => self.obscure("a redirect to a file that is known only at run time"),
        }
        None
    }

    fn heredoc(&mut self, body: Body) -> Input {
        Input::Text(match body {
            Body::Verbatim(text) => Piece::Text(text).into(),
            Body::Expanded(text) => {
                self.expanded_text(&text);
                let changes = text.contains(['$', '`', '\\']).then_some(Piece::Value);
                [Piece::Text(text)].into_iter().chain(changes).collect()
            }
        })
    }

    fn run(&mut self, words: Vec<Word>, assignments: usize, input: &Input) {
        if words.is_empty() {
            return;
        }
        let invocation = Invocation { words, assignments, directory: self.directory.clone() };
        let wrapping = invocation.program().and_then(|(name, arguments)| {
            self.follow_directory(name, arguments);
            wrappers::unwrap(name, arguments)
        });
        self.record(invocation);

        let Some(wrapping) = wrapping else { return };
        let read_inner = |reader: &mut Self| {
            if wrapping.start == Start::Elsewhere {
                reader.directory.forget();
            }
            for inner in wrapping.inner {
                reader.deeper(|reader| reader.run_inner(inner, input));
            }
        };
        match wrapping.start {
            Start::SameShell => read_inner(self),
            Start::Child | Start::Elsewhere => self.apart(read_inner),
        }
    }

    fn run_inner(&mut self, inner: Inner, input: &Input) {
        match (inner, input) {
            (Inner::Command { words, assignments }, _) => self.run(words, assignments, input),
            (Inner::Line(line), _) => self.run_line(&line),
            (Inner::StandardInput, Input::Text(line)) => self.run_line(line),
            (Inner::StandardInput, Input::Unknown) => self.run_line(&Piece::Words.into()),
            (Inner::StandardInput, Input::File) => {}
        }
    }

    /// A hole in a line may hold a whole command, wherever it stands.
    fn run_line(&mut self, line: &Word) {
        if !line.may_vanish() {
            self.line(&line.to_source());
        }
        if line.literal().is_none() {
            self.run(vec![Piece::Words.into()], 0, &Input::Unknown);
        }
    }

    pub(super) fn record(&mut self, invocation: Invocation) {
        let sets_home = |word: &Word| assigned_name(word.prefix()) == Some("HOME");
        if invocation.words.iter().any(sets_home) {
            self.home = None;
        }
        self.script.invocations.push(invocation);
    }

    fn follow_directory(&mut self, program: &str, arguments: &[Word]) {
        let mut operands = arguments.iter().filter(|word| !word.is_any("-L -P -e --"));
        match (program, operands.next(), self.home) {
            ("cd", None, Some(home)) => self.directory.change_to(&home.into()),
            ("cd" | "pushd", Some(target), _) if !target.prefix().starts_with(['-', '+']) => {
                self.directory.change_to(target);
            }
            ("cd" | "pushd" | "popd", ..) => self.directory.forget(),
            _ => {}
        }
    }
}
