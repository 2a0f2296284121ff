//! Turns the nodes of a simple command into words.
//!
//! The tree is trusted for where quotes and expansions lie. The bare text between them is split
//! here by bash's rules, since the grammar breaks a word at a continued line and can swallow an
//! operator or a line break into one.

use std::ops::Range;

use tree_sitter::Node;

use super::quoting::{Segment, decode_ansi_c, segments, true_start, unescape_quoted};
use super::syntax::{children, text};
use super::{Piece, Word};
use crate::programs::variables::assigned_name;

const WORD_ENDS: &str = " \t\n;&|<>()";

/// The words of a simple command.
#[derive(Debug, Default)]
pub(super) struct Words {
    pub(super) words: Vec<Word>,
    /// How many of the first words are assignments.
    pub(super) assignments: usize,
    /// Whether bash would end the command, or a word, elsewhere than the grammar did.
    pub(super) misread: bool,
}

pub(super) struct Lexer<'a> {
    source: &'a str,
    home: Option<&'a str>,
    done: Words,
    /// The word being read, if one has begun.
    current: Option<Vec<Atom>>,
    /// How far the source has been read. What lies between two nodes is read too.
    position: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
enum Atom {
    Bare(char),
    Quoted(Piece),
}

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a str, home: Option<&'a str>) -> Self {
        Self { source, home, done: Words::default(), current: None, position: None }
    }

    pub(super) fn feed(&mut self, node: Node<'_>) {
        let mut position = self.position.unwrap_or(node.start_byte());
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            if node.kind() == "subscript" {
                // `a[i]=x` assigns to `a`.
                let name = node.child_by_field_name("name").unwrap_or(node);
                self.bare(position..name.end_byte());
                position = node.end_byte();
                continue;
            }
            let Some(pieces) = self.enclosed(node) else {
                pending.extend(children(node).into_iter().rev());
                continue;
            };
            self.bare(position..true_start(node, self.source));
            self.current.get_or_insert_default().extend(pieces.into_iter().map(Atom::Quoted));
            position = node.end_byte();
        }
        self.bare(position..node.end_byte());
        self.position = Some(node.end_byte());
    }

    /// Reads the operand of a redirect. The grammar also gives it any words that come after; those
    /// belong to the command.
    pub(super) fn operand(&mut self, nodes: &[Node<'_>]) -> Option<Word> {
        let mut own = Self { position: self.position, ..Self::new(self.source, self.home) };
        // A first word keeps the operand from being taken for an assignment.
        own.done.words.push(Word::default());
        nodes.iter().for_each(|node| own.feed(*node));
        self.position = own.position;
        let Words { words, misread, .. } = own.finish();
        let mut words = words.into_iter().skip(1);
        let operand = words.next();
        for word in words {
            let assigns = self.expects_assignment() && assigned_name(word.prefix()).is_some();
            self.done.assignments += usize::from(assigns);
            self.done.words.push(word);
        }
        let following = self.position.and_then(|end| self.source.get(end..)).unwrap_or_default();
        let goes_on = following.trim_start_matches("\\\n").starts_with(|c| !WORD_ENDS.contains(c));
        self.done.misread |= misread || goes_on;
        operand
    }

    /// Passes over the operator of a redirect.
    pub(super) fn skip(&mut self, operator: Range<usize>) {
        self.bare(self.position.unwrap_or(operator.start)..operator.start);
        self.end_word();
        self.position = Some(operator.end);
    }

    pub(super) fn finish(mut self) -> Words {
        self.end_word();
        self.done
    }

    fn bare(&mut self, range: Range<usize>) {
        let following = self.source.get(range.end..).and_then(|rest| rest.chars().next());
        let mut characters = self.source.get(range).unwrap_or_default().chars().peekable();
        while let Some(character) = characters.next() {
            let atom = match (character, characters.peek().copied().or(following)) {
                ('\\', _) => match characters.next() {
                    Some('\n') => continue,
                    escaped => Atom::Quoted(Piece::Text(escaped.unwrap_or('\\').into())),
                },
                ('$', Some('"')) => continue,
                ('$', Some(next)) if !next.is_ascii_whitespace() => Atom::Quoted(Piece::Words),
                _ if WORD_ENDS.contains(character) || "`'\"".contains(character) => {
                    self.done.misread |= !matches!(character, ' ' | '\t');
                    self.end_word();
                    continue;
                }
                _ => Atom::Bare(character),
            };
            self.current.get_or_insert_default().push(atom);
        }
    }

    /// What a quotation or an expansion yields; `None` for any other node.
    fn enclosed(&self, node: Node<'_>) -> Option<Vec<Piece>> {
        let written = text(node, self.source).trim_start();
        let inside = |opening| written.get(opening..written.len().saturating_sub(1));
        Some(match node.kind() {
            "raw_string" => vec![Piece::Text(inside(1)?.to_owned())],
            "ansi_c_string" => vec![decode_ansi_c(inside(2)?).map_or(Piece::Value, Piece::Text)],
            "string" => segments(node, self.source).flat_map(|part| self.quoted(part)).collect(),
            // The grammar lets blanks and line breaks stand between a `$` and its name.
            "simple_expansion" if written.contains(char::is_whitespace) => return None,
            "simple_expansion" | "expansion" => vec![self.home_in(written).unwrap_or(Piece::Words)],
            "command_substitution" => vec![Piece::Words],
            "process_substitution" => vec![Piece::Text("/dev/fd/".into()), Piece::Value],
            "arithmetic_expansion" | "array" => vec![Piece::Value],
            _ => return None,
        })
    }

    fn quoted(&self, segment: Segment<'_, '_>) -> Vec<Piece> {
        match segment {
            Segment::Text(text) => unescape_quoted(text),
            Segment::Expansion(node) => {
                let written = text(node, self.source).trim_start();
                let is_list = node.kind().ends_with("expansion") && written.contains('@');
                let unknown = if is_list { Piece::Words } else { Piece::Value };
                vec![self.home_in(written).unwrap_or(unknown)]
            }
        }
    }

    fn home_in(&self, expansion: &str) -> Option<Piece> {
        let home = self.home.filter(|_| matches!(expansion, "$HOME" | "${HOME}"))?;
        Some(Piece::Text(home.to_owned()))
    }

    fn expects_assignment(&self) -> bool {
        self.done.assignments == self.done.words.len()
    }

    fn end_word(&mut self) {
        let Some(atoms) = self.current.take() else { return };
        let bare_start: String = atoms
            .iter()
            .map_while(|atom| if let Atom::Bare(bare) = atom { Some(*bare) } else { None })
            .collect();
        let word = if self.expects_assignment() && assigned_name(&bare_start).is_some() {
            self.done.assignments += 1;
            atoms.into_iter().map(unsplit).collect()
        } else {
            expand(&atoms, self.home)
        };
        self.done.words.push(word);
    }
}

/// The value of an assignment is neither split nor matched against file names.
fn unsplit(atom: Atom) -> Piece {
    match atom {
        Atom::Bare(character) => Piece::Text(character.into()),
        Atom::Quoted(Piece::Words) => Piece::Value,
        Atom::Quoted(piece) => piece,
    }
}

/// Applies the expansions that bare characters call for: tilde, braces and wildcards.
fn expand(atoms: &[Atom], home: Option<&str>) -> Word {
    let last = |bare| atoms.iter().rposition(|atom| *atom == Atom::Bare(bare)).unwrap_or(0);
    let range_dots = atoms.windows(2).rposition(|pair| pair == [Atom::Bare('.'), Atom::Bare('.')]);
    let (last_bracket, last_brace) = (last(']'), last('}'));
    let last_separator = last(',').max(range_dots.unwrap_or(0));

    let mut word = Word::default();
    let mut index = 0;
    while let Some(atom) = atoms.get(index) {
        let (piece, end) = match atom {
            Atom::Bare('~') if index == 0 => {
                let is_own = matches!(atoms.get(1), None | Some(Atom::Bare('/')));
                let home = home.filter(|_| is_own);
                (home.map_or(Piece::Value, |home| Piece::Text(home.to_owned())), index)
            }
            Atom::Bare('{') if index < last_separator.min(last_brace) => (Piece::Words, last_brace),
            Atom::Bare('[') if index < last_bracket => {
                let splits = atoms[index..last_bracket].contains(&Atom::Quoted(Piece::Words));
                (if splits { Piece::Words } else { Piece::Glob('[') }, last_bracket)
            }
            Atom::Bare(wildcard @ ('*' | '?')) => (Piece::Glob(*wildcard), index),
            Atom::Bare(character) => (Piece::Text((*character).into()), index),
            Atom::Quoted(piece) => (piece.clone(), index),
        };
        word.push(piece);
        index = end + 1;
    }
    word
}
