//! Text with a cursor, and the editing keys of a shell's command line.

use std::collections::VecDeque;
use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::Key;
use crate::wrap::{self, Break};

const UNDO_STEPS: usize = 100;

/// Its text holds no controls but line breaks and tabs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Editor {
    text: String,
    cursor: usize,
    killed: String,
    /// Pieces of text that are removed whole, and that nothing is typed into.
    pub(super) atoms: Vec<String>,
    earlier: VecDeque<(String, usize)>,
}

impl Editor {
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn before_cursor(&self) -> &str {
        &self.text[..self.cursor]
    }

    pub(crate) fn set(&mut self, text: &str) {
        self.replace(0..self.text.len(), text);
    }

    pub(crate) fn insert(&mut self, text: &str) {
        self.replace(self.cursor..self.cursor, text);
    }

    /// Puts `text` in place of the last `length` bytes before the cursor.
    pub(super) fn replace_last(&mut self, length: usize, text: &str) {
        self.replace(self.cursor - length..self.cursor, text);
    }

    fn around_atoms(&self, range: Range<usize>) -> Range<usize> {
        let places = self.atoms.iter().flat_map(|atom| self.text.match_indices(atom));
        places.map(|(start, atom)| start..start + atom.len()).fold(range, |range, atom| match range
            .start
            < atom.end
            && atom.start < range.end
        {
            true if range.is_empty() => atom.end..atom.end,
            true => range.start.min(atom.start)..range.end.max(atom.end),
            false => range,
        })
    }

    fn replace(&mut self, range: Range<usize>, text: &str) {
        let range = self.around_atoms(range);
        // A word that is typed is undone as one.
        let goes_on = range.is_empty()
            && text.chars().count() == 1
            && self.before_cursor().ends_with(char::is_alphanumeric);
        if !goes_on && self.text[range.clone()] != *text {
            self.earlier.push_front((self.text.clone(), self.cursor));
            self.earlier.truncate(UNDO_STEPS);
        }
        self.cursor = range.start + text.len();
        self.text.replace_range(range, text);
    }

    fn kill(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            let range = self.around_atoms(range);
            self.killed = self.text[range.clone()].to_owned();
            self.replace(range, "");
        }
    }

    /// Keys that do not edit are ignored.
    pub(crate) fn key(&mut self, key: Key) {
        let (cursor, (before, after)) = (self.cursor, self.text.split_at(self.cursor));
        let left = cursor - before.graphemes(true).next_back().map_or(0, str::len);
        let right = cursor + after.graphemes(true).next().map_or(0, str::len);
        let home = before.rfind('\n').map_or(0, |end| end + 1);
        let end = cursor + after.find('\n').unwrap_or(after.len());
        let (is_word, is_gap) = (char::is_alphanumeric, |c: char| !c.is_alphanumeric());
        let word_left = before.trim_end_matches(is_gap).trim_end_matches(is_word).len();
        let beyond_word = after.trim_start_matches(is_gap).trim_start_matches(is_word);
        let word_right = self.text.len() - beyond_word.len();
        let argument = before.trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len();
        match key {
            Key::Char(letter) => self.insert(letter.encode_utf8(&mut [0; 4])),
            Key::Newline => self.insert("\n"),
            Key::Left => self.cursor = left,
            Key::Right => self.cursor = right,
            Key::WordLeft => self.cursor = word_left,
            Key::WordRight => self.cursor = word_right,
            Key::Home => self.cursor = home,
            Key::End => self.cursor = end,
            Key::Backspace => self.replace(left..cursor, ""),
            Key::Delete | Key::Ctrl('d') => self.replace(cursor..right, ""),
            Key::DeleteWordLeft => self.kill(word_left..cursor),
            Key::DeleteWordRight => self.kill(cursor..word_right),
            Key::Ctrl('w') => self.kill(argument..cursor),
            Key::Ctrl('u') => self.kill(home.min(left)..cursor),
            Key::Ctrl('k') => self.kill(cursor..end.max(right)),
            Key::Ctrl('y') => self.insert(&self.killed.clone()),
            Key::Undo => {
                if let Some(earlier) = self.earlier.pop_front() {
                    (self.text, self.cursor) = earlier;
                }
            }
            _ => {}
        }
    }

    pub(crate) fn rows(&self, width: usize) -> Vec<Range<usize>> {
        wrap::rows(&self.text, width, Break::Words)
    }

    /// The cursor's row among `rows`, and its column.
    pub(crate) fn place(&self, rows: &[Range<usize>]) -> (usize, usize) {
        let row = rows.iter().rposition(|row| row.start <= self.cursor).unwrap_or_default();
        (row, wrap::columns(&self.text[rows[row].start..self.cursor]))
    }

    /// Moves up or down by rows as they are shown. False if there is no such row.
    pub(super) fn climb(&mut self, by: isize, width: usize) -> bool {
        let rows = self.rows(width);
        let (row, column) = self.place(&rows);
        let Some(target) = row.checked_add_signed(by).filter(|&row| row < rows.len()) else {
            return false;
        };
        let Range { start, end } = rows[target];
        // The end of a wrapped row is the start of the next.
        let is_wrapped = rows.get(target + 1).is_some_and(|next| next.start == end);
        let stops = self.text[start..end].grapheme_indices(true).map(|(offset, _)| start + offset);
        let stops = stops.chain((!is_wrapped).then_some(end));
        let reached = stops.take_while(|&stop| wrap::columns(&self.text[start..stop]) <= column);
        self.cursor = reached.last().unwrap_or(start);
        true
    }
}
