//! Reads a bash command line into the programs that it runs and the files that it redirects to.
//!
//! The reading errs towards saying less: what only the running shell can know stays unknown, and
//! where tree-sitter and bash might disagree, the whole line is in [`Doubt`].

mod directory;
mod embedded;
mod heredoc;
mod lexer;
mod quoting;
mod reader;
mod respelling;
mod simple;
mod steps;
mod syntax;
mod word;

use std::fmt;
use std::path::Path;

pub(crate) use directory::Directory;
pub(crate) use word::{Piece, Word};

use crate::Target;

/// The longest command line that is read. Linux passes no longer argument to `bash -c` either.
pub const MAX_LINE_BYTES: usize = 128 * 1024;
/// How deep blocks, substitutions and wrappers may nest, in levels of the syntax tree.
pub const MAX_NESTING: usize = 64;

/// What a command line would do, whichever of its branches were taken.
#[derive(Debug, Default)]
pub(crate) struct Script {
    /// Every simple command, also those inside substitutions and behind wrappers.
    pub(crate) invocations: Vec<Invocation>,
    pub(crate) redirects: Vec<Redirect>,
    /// The first construct whose effect cannot be told from the line, such as arithmetic on a
    /// variable, which bash evaluates as code.
    pub(crate) obscurity: Option<&'static str>,
    pub(crate) doubt: Option<Doubt>,
    pub(crate) has_fork_bomb: bool,
}

impl Script {
    pub(crate) fn read(line: &str, directory: &Path, home: &Path) -> Self {
        if line.len() > MAX_LINE_BYTES {
            return Self { doubt: Some(Doubt::TooLong), ..Self::default() };
        }
        reader::Reader::new(directory, home).read(line)
    }
}

/// One simple command.
#[derive(Debug)]
pub(crate) struct Invocation {
    /// The assignments, then the program and its arguments.
    pub(crate) words: Vec<Word>,
    assignments: usize,
    pub(crate) directory: Directory,
}

impl Invocation {
    pub(crate) fn assignments(&self) -> &[Word] {
        &self.words[..self.assignments]
    }

    /// The program and its arguments; empty if the command only sets variables.
    pub(crate) fn command(&self) -> &[Word] {
        &self.words[self.assignments..]
    }

    /// The program's name without its folder, and the arguments.
    pub(crate) fn program(&self) -> Option<(&str, &[Word])> {
        let (program, arguments) = self.command().split_first()?;
        Some((program.file_name()?, arguments))
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, word) in self.words.iter().enumerate() {
            write!(f, "{}{word}", if index == 0 { "" } else { " " })?;
        }
        Ok(())
    }
}

/// A file that the shell itself opens.
#[derive(Debug)]
pub(crate) enum Redirect {
    Read(Target),
    /// Reads a file that is known only at run time.
    ReadUnknown,
    Write(Target),
}

/// Why a [`Script`] may be incomplete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Doubt {
    #[error("the command cannot be checked, as it does not parse as plain bash")]
    Syntax,
    #[error("the command cannot be checked, as it is over {} KiB long", MAX_LINE_BYTES / 1024)]
    TooLong,
    #[error("the command cannot be checked, as it is too intricate or nested too deeply")]
    TooIntricate,
}
