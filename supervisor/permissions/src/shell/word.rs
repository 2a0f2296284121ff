//! A word after quote removal, with holes for what only the running shell knows.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    Text(String),
    /// Unknown text that stays within its word, as `"$x"` does.
    Value,
    /// Unknown text that may make any number of words, as `$x` does.
    Words,
    /// Part of a file name, filled in by the wildcard that opens with this character.
    Glob(char),
}

/// No two texts are adjacent, and none is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word(Vec<Piece>);

impl Word {
    pub(crate) fn pieces(&self) -> &[Piece] {
        &self.0
    }

    pub(crate) fn push(&mut self, piece: Piece) {
        match piece {
            Piece::Text(text) => self.push_str(&text),
            hole => self.0.push(hole),
        }
    }

    pub(crate) fn push_str(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Piece::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Piece::Text(text.to_owned())),
        }
    }

    /// The whole word, if all of it is known.
    pub(crate) fn literal(&self) -> Option<&str> {
        match self.pieces() {
            [] => Some(""),
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub(crate) fn is(&self, text: &str) -> bool {
        self.literal() == Some(text)
    }

    /// Whether the word is one of `names`, which are separated by spaces.
    pub(crate) fn is_any(&self, names: &str) -> bool {
        names.split_whitespace().any(|name| self.is(name))
    }

    /// The known text that the word starts with.
    pub(crate) fn prefix(&self) -> &str {
        match self.0.first() {
            Some(Piece::Text(text)) => text,
            _ => "",
        }
    }

    /// The word without the first `length` bytes of its prefix.
    pub(crate) fn after(&self, length: usize) -> Self {
        let rest = self.0.iter().skip(usize::from(!self.prefix().is_empty())).cloned();
        std::iter::once(Piece::Text(self.prefix()[length..].to_owned())).chain(rest).collect()
    }

    /// What follows the last slash, if that is known.
    pub(crate) fn file_name(&self) -> Option<&str> {
        let Some(Piece::Text(last)) = self.0.last() else { return None };
        last.rsplit_once('/').map(|(_, name)| name).or_else(|| self.literal())
    }

    /// Whether the shell may turn it into several words, of which the later ones could be anything.
    pub(crate) fn may_split(&self) -> bool {
        self.0.contains(&Piece::Words) || matches!(self.0.first(), Some(Piece::Glob(_)))
    }

    /// Whether the shell may turn it into no word at all.
    pub(crate) fn may_vanish(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(|piece| *piece == Piece::Words)
    }

    /// Whether it is not known even how the word, or each word made from it, begins.
    pub(crate) fn may_be_anything(&self) -> bool {
        self.may_split() || self.0.first() == Some(&Piece::Value)
    }

    /// The word with a [`Piece::Value`] wherever `marker` stands.
    pub(crate) fn with_holes_at(&self, marker: &str) -> Self {
        let mut word = Self::default();
        for piece in &self.0 {
            let Piece::Text(text) = piece else {
                word.push(piece.clone());
                continue;
            };
            for (index, part) in text.split(marker).enumerate() {
                word.0.extend((index > 0).then_some(Piece::Value));
                word.push_str(part);
            }
        }
        word
    }

    /// The word as source for another shell, where each hole is an unknown variable.
    pub(crate) fn to_source(&self) -> String {
        let source = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => text,
            _ => "${unknown}",
        });
        source.collect()
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Piece::Text(text.to_owned()).into()
    }
}

impl From<Piece> for Word {
    fn from(piece: Piece) -> Self {
        Self::from_iter([piece])
    }
}

impl FromIterator<Piece> for Word {
    fn from_iter<I: IntoIterator<Item = Piece>>(pieces: I) -> Self {
        let mut word = Self::default();
        pieces.into_iter().for_each(|piece| word.push(piece));
        word
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Text(text) => f.write_str(text),
            Piece::Value | Piece::Words => f.write_str("$…"),
            Piece::Glob('[') => f.write_str("[…]"),
            Piece::Glob(wildcard) => wildcard.fmt(f),
        })
    }
}
