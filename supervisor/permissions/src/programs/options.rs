//! Splits arguments into options and operands, the way `getopt_long` does.

use crate::shell::Word;

/// The options of a program that take a value. All others are taken to be flags.
#[derive(Clone, Copy, Debug)]
pub(super) struct Syntax {
    /// As for `getopt`: a letter with `:` takes a value, and one with `::` only an attached one.
    pub(super) short: &'static str,
    /// Names separated by blanks.
    pub(super) long: &'static str,
}

#[derive(Debug)]
pub(super) enum Argument<'w> {
    Short(char, Option<Word>),
    Long(&'w str, Option<Word>),
    Operand(&'w Word),
    /// Known only at run time, when it may turn out to be any option.
    Unknown,
}

impl Argument<'_> {
    /// Whether this is one of the options in `names`, such as `"o output"`. A long option may be
    /// abbreviated.
    pub(super) fn is_any(&self, names: &str) -> bool {
        names.split_whitespace().any(|name| match self {
            Self::Short(letter, _) => name.chars().eq([*letter]),
            Self::Long(given, _) => name.len() > 1 && !given.is_empty() && name.starts_with(given),
            Self::Operand(_) | Self::Unknown => false,
        })
    }

    pub(super) fn may_be_any(&self, names: &str) -> bool {
        self.is_any(names) || (matches!(self, Self::Unknown) && !names.is_empty())
    }

    pub(super) fn value(&self) -> Option<&Word> {
        match self {
            Self::Short(_, value) | Self::Long(_, value) => value.as_ref(),
            Self::Operand(_) | Self::Unknown => None,
        }
    }
}

impl Syntax {
    pub(super) const FLAGS: Self = Self::new("", "");

    pub(super) const fn new(short: &'static str, long: &'static str) -> Self {
        Self { short, long }
    }

    pub(super) fn scan(self, arguments: &[Word]) -> Scanner<'_> {
        Scanner { syntax: self, rest: arguments, cluster: None, state: State::Options }
    }

    /// Whether none of the options in `names` is given, nor can be.
    pub(super) fn lacks(self, arguments: &[Word], names: &str) -> bool {
        !self.scan(arguments).any(|argument| argument.may_be_any(names))
    }

    /// The options before the first operand, and the arguments from that one on.
    pub(super) fn leading(self, arguments: &[Word]) -> (Vec<Argument<'_>>, &[Word]) {
        let mut scanner = self.scan(arguments);
        let mut options = Vec::new();
        loop {
            let rest = scanner.rest;
            match scanner.next() {
                Some(Argument::Long("", _)) => return (options, scanner.rest),
                Some(option @ (Argument::Short(..) | Argument::Long(..))) => options.push(option),
                _ => return (options, rest),
            }
        }
    }
}

pub(super) struct Scanner<'w> {
    syntax: Syntax,
    rest: &'w [Word],
    /// A word of short options, and how much of it has been read.
    cluster: Option<(&'w Word, usize)>,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Options,
    /// After an option that may take a value after all, in which case a `--` would be that value.
    AfterFlag,
    Operands,
}

impl<'w> Iterator for Scanner<'w> {
    type Item = Argument<'w>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some((word, offset)) = self.cluster.take() {
            return Some(self.short(word, offset));
        }
        let word = self.rest.split_off_first()?;
        if self.state == State::Operands {
            return Some(Argument::Operand(word));
        }
        let previous = std::mem::replace(&mut self.state, State::Options);
        Some(match word.prefix() {
            _ if word.may_be_anything() => Argument::Unknown,
            "--" if word.is("--") => {
                if previous == State::Options {
                    self.state = State::Operands;
                }
                Argument::Long("", None)
            }
            prefix if prefix.starts_with("--") => self.long(word),
            prefix if prefix.starts_with('-') && !word.is("-") => self.short(word, 1),
            _ => Argument::Operand(word),
        })
    }
}

impl<'w> Scanner<'w> {
    fn long(&mut self, word: &'w Word) -> Argument<'w> {
        let written = &word.prefix()[2..];
        if let Some((name, _)) = written.split_once('=') {
            return Argument::Long(name, Some(word.after(name.len() + 3)));
        }
        let flag = Argument::Long(written, None);
        if word.literal().is_none() {
            Argument::Unknown
        } else if flag.is_any(self.syntax.long) {
            Argument::Long(written, self.separate_value())
        } else {
            self.state = State::AfterFlag;
            flag
        }
    }

    fn short(&mut self, word: &'w Word, offset: usize) -> Argument<'w> {
        let Some(letter) = word.prefix()[offset..].chars().next() else { return Argument::Unknown };
        let end = offset + letter.len_utf8();
        let is_last = word.literal().is_some_and(|text| text.len() == end);
        let colons = self.syntax.short.split_once(letter).map_or("", |(_, after)| after);
        let value = match (colons.starts_with(':') && letter != ':', is_last) {
            (true, false) => Some(word.after(end)),
            (true, true) if colons.starts_with("::") => None,
            (true, true) => self.separate_value(),
            (false, false) => {
                self.cluster = Some((word, end));
                None
            }
            (false, true) => {
                self.state = State::AfterFlag;
                None
            }
        };
        Argument::Short(letter, value)
    }

    /// A word that may split is left to be read as unknown: only its first part would be the value.
    fn separate_value(&mut self) -> Option<Word> {
        self.rest.first().filter(|word| !word.may_split())?;
        self.rest.split_off_first().cloned()
    }
}
