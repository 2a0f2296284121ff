//! The text that a reader builds: remarks on what is missing, then the body, up to a cap.

const TEXT_BYTES: usize = 16 << 20;
const REMARKS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Text {
    remarks: Vec<String>,
    body: String,
}

impl Text {
    /// Starts a page, sheet or slide. `read_file` finds its way about by lines of this form.
    pub(super) fn part(&mut self, title: &str) {
        self.paragraph(&format!("--- {title} ---"));
    }

    /// Adds `text`, if there is any, after a blank line.
    pub(super) fn paragraph(&mut self, text: &str) {
        let text = text.trim_matches('\n').trim_end();
        if !text.is_empty() {
            if !self.body.is_empty() {
                self.line("");
            }
            self.line(text);
        }
    }

    pub(super) fn line(&mut self, line: &str) {
        if !self.is_full() {
            self.body.extend([line, "\n"]);
        }
    }

    /// Goes at the top, where one who reads only the start sees it.
    pub(super) fn remark(&mut self, remark: String) {
        if self.remarks.len() < REMARKS && !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.body.len() > TEXT_BYTES
    }

    pub(super) fn finish(mut self) -> String {
        if self.is_full() {
            // Half a line could pass for a whole one, with a wrong number at its end.
            let fitting = &self.body[..self.body.floor_char_boundary(TEXT_BYTES)];
            self.body.truncate(fitting.rfind('\n').unwrap_or(fitting.len()));
            let cut = format!(
                "[The text is cut off after {} MiB. Work on the rest with run_shell.]\n",
                TEXT_BYTES >> 20
            );
            self.body = format!("{cut}{}\n{cut}", self.body);
        } else if self.body.is_empty() {
            self.body = "[The document has no text.]\n".to_owned();
        }
        let remarks = self.remarks.iter().map(|remark| format!("[{remark}]\n"));
        let mut text: String = remarks.chain([self.body]).collect();
        text.retain(|character| !character.is_control() || matches!(character, '\n' | '\t'));
        text
    }
}

/// The start of a parser's message, which may quote the file at any length, as one line.
pub(super) fn excerpt(message: &str) -> String {
    message[..message.floor_char_boundary(200)].replace(char::is_control, " ")
}

/// Markdown without its backslashes, since a model quotes and searches for what it reads. Only a
/// bar in a table keeps its own, and code has none.
pub(super) fn unescape(markdown: &str) -> String {
    let (mut plain, mut is_code) = (String::new(), false);
    for line in markdown.split_inclusive('\n') {
        is_code ^= line.starts_with("```");
        let is_escaped =
            |next: &char| next.is_ascii_punctuation() && !(*next == '|' && line.starts_with('|'));
        let mut characters = line.chars().peekable();
        while let Some(character) = characters.next() {
            let is_escape = character == '\\' && !is_code;
            plain.push(
                characters.next_if(|next| is_escape && is_escaped(next)).unwrap_or(character),
            );
        }
    }
    plain
}
