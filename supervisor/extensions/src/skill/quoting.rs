//! Puts text into a shell command so that it stays text, whichever quotes are open around it.

use std::mem;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Open {
    #[default]
    Nothing,
    SingleQuote,
    DoubleQuote,
    /// Syntax that is not followed here, such as a here-document.
    Unknown,
}

#[derive(Default)]
pub(super) struct CommandLine {
    text: String,
    open: Open,
    /// What was open outside each open parenthesis.
    outer: Vec<Open>,
    is_escaping: bool,
}

/// An argument stands where no quoting is known to hold.
pub(super) struct Unquotable;

impl CommandLine {
    /// Adds the author's own shell code.
    pub(super) fn push_code(&mut self, code: &str) {
        for character in code.chars() {
            if !mem::take(&mut self.is_escaping) {
                self.open = self.after(character);
            }
            self.text.push(character);
        }
    }

    /// Adds `words`, or within quotes the text `whole` that they were split from.
    pub(super) fn push_text(&mut self, whole: &str, words: &[String]) -> Result<(), Unquotable> {
        if self.is_escaping || self.text.ends_with('$') {
            return Err(Unquotable);
        }
        self.text += &match self.open {
            Open::Nothing => words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "),
            Open::SingleQuote => whole.replace('\'', r"'\''"),
            Open::DoubleQuote => format!("\"{}\"", quote(whole)),
            Open::Unknown => return Err(Unquotable),
        };
        Ok(())
    }

    pub(super) fn finish(self) -> String {
        self.text
    }

    fn after(&mut self, character: char) -> Open {
        let last = self.text.chars().next_back().unwrap_or(' ');
        match (self.open, last, character) {
            (Open::SingleQuote, _, '\'') | (Open::DoubleQuote, _, '"') => Open::Nothing,
            (Open::SingleQuote | Open::Unknown, ..) => self.open,
            (_, _, '\\') => {
                self.is_escaping = true;
                self.open
            }
            (_, _, '`') | (_, '$', '{' | '[') => Open::Unknown,
            (Open::DoubleQuote, '$', '(') if self.text.ends_with("\\$") => Open::Unknown,
            (Open::DoubleQuote, '$', '(') => self.enter(),
            (Open::DoubleQuote, ..) => self.open,
            (_, '<', '<') | (_, '(', '(') | (_, '$', '\'') => Open::Unknown,
            (_, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')', '#') => Open::Unknown,
            (_, _, '\'') => Open::SingleQuote,
            (_, _, '"') => Open::DoubleQuote,
            (_, _, '(') => self.enter(),
            // The patterns of a `case` end with a parenthesis that closes nothing.
            (_, _, ')') if !self.outer.is_empty() && self.text.contains("case") => Open::Unknown,
            (_, _, ')') => self.outer.pop().unwrap_or_default(),
            _ => self.open,
        }
    }

    fn enter(&mut self) -> Open {
        self.outer.push(self.open);
        Open::Nothing
    }

    /// Adds `${NAME}`, a variable of the shell's own, which leaves the quoting as it was.
    pub(super) fn push_variable(&mut self, variable: &str) {
        self.is_escaping = false;
        self.text += variable;
    }
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
