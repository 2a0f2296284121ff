//! Patterns with `*`, matched against words that may have holes in them.
//!
//! All positions that the pattern could have reached are tracked at once, so the time taken is the
//! input's length times the pattern's, with no backtracking.

use crate::shell::{Piece, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Char(char),
    /// The end of a word, which a blank inside quotes is not.
    Gap,
    Star,
}

/// How a hole in the input is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holes {
    /// The pattern must match whatever fills it.
    MustMatch,
    /// It is filled with whatever suits the pattern.
    MayMatch,
}

#[derive(Clone, Debug)]
pub(super) struct Wildcard(pub(super) Vec<Token>);

impl Wildcard {
    pub(super) fn of_text(text: &str) -> Self {
        Self(text.chars().map(|c| if c == '*' { Token::Star } else { Token::Char(c) }).collect())
    }

    pub(super) fn matches(&self, text: &str) -> bool {
        let mut progress = self.start(Holes::MustMatch);
        progress.text(text);
        progress.is_complete()
    }

    pub(super) fn start(&self, holes: Holes) -> Progress<'_> {
        let mut reached = vec![false; self.0.len() + 1];
        reached[0] = true;
        let mut progress = Progress { tokens: &self.0, reached, holes };
        progress.skip(|token| token == Token::Star);
        progress
    }
}

/// A match under way.
#[derive(Clone, Debug)]
pub(super) struct Progress<'p> {
    tokens: &'p [Token],
    /// For each number of tokens, whether the input so far can have used up just that many.
    reached: Vec<bool>,
    holes: Holes,
}

impl Progress<'_> {
    pub(super) fn is_complete(&self) -> bool {
        self.reached[self.tokens.len()]
    }

    pub(super) fn words<'w>(mut self, words: impl IntoIterator<Item = &'w Word>) -> Self {
        for word in words {
            if self.has_failed() {
                break;
            }
            let without =
                (self.holes == Holes::MayMatch && word.may_vanish()).then(|| self.clone());
            word.pieces().iter().for_each(|piece| self.piece(piece));
            self.consume(Token::Gap);
            without.iter().for_each(|other| self.include(other));
        }
        self
    }

    /// Adds the positions that another reading of the input has reached.
    pub(super) fn include(&mut self, other: &Self) {
        self.reached.iter_mut().zip(&other.reached).for_each(|(own, other)| *own |= other);
    }

    fn has_failed(&self) -> bool {
        !self.reached.contains(&true)
    }

    fn piece(&mut self, piece: &Piece) {
        match (piece, self.holes) {
            (Piece::Text(text), _) => self.text(text),
            (_, Holes::MustMatch) => self.consume(Token::Star),
            (Piece::Words, Holes::MayMatch) => self.skip(|_| true),
            (_, Holes::MayMatch) => self.skip(|token| token != Token::Gap),
        }
    }

    fn text(&mut self, text: &str) {
        for character in text.chars() {
            if self.has_failed() {
                break;
            }
            self.consume(Token::Char(character));
        }
    }

    fn consume(&mut self, input: Token) {
        self.reached[self.tokens.len()] = false;
        for (index, &token) in self.tokens.iter().enumerate().rev() {
            if token != Token::Star {
                let advances = std::mem::take(&mut self.reached[index]) && token == input;
                self.reached[index + 1] |= advances;
            }
        }
        self.skip(|token| token == Token::Star);
    }

    fn skip(&mut self, may_skip: impl Fn(Token) -> bool) {
        for (index, &token) in self.tokens.iter().enumerate() {
            self.reached[index + 1] |= self.reached[index] && may_skip(token);
        }
    }
}
