//! Keys by their meaning, whichever chord a terminal or a habit has for them.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    Char(char),
    Ctrl(char),
    Enter,
    Newline,
    Tab,
    BackTab,
    Esc,
    Backspace,
    Delete,
    DeleteWordLeft,
    DeleteWordRight,
    Undo,
    Up,
    Down,
    Left,
    Right,
    WordLeft,
    WordRight,
    Home,
    End,
    PageUp,
    PageDown,
}

impl Key {
    pub(crate) fn of(event: KeyEvent) -> Option<Self> {
        let [ctrl, alt, shift] = [KeyModifiers::CONTROL, KeyModifiers::ALT, KeyModifiers::SHIFT]
            .map(|modifier| event.modifiers.contains(modifier));
        Some(match event.code {
            KeyCode::Char(letter) if ctrl => match letter {
                'a' => Self::Home,
                'b' => Self::Left,
                'e' => Self::End,
                'f' => Self::Right,
                'h' => Self::Backspace,
                'j' => Self::Newline,
                'n' => Self::Down,
                'p' => Self::Up,
                // A plain terminal sends one byte for Ctrl-_ and Ctrl-7.
                '_' | '-' | '7' => Self::Undo,
                other => Self::Ctrl(other),
            },
            KeyCode::Char('b') if alt => Self::WordLeft,
            KeyCode::Char('f') if alt => Self::WordRight,
            KeyCode::Char('d') if alt => Self::DeleteWordRight,
            KeyCode::Char(letter) if !alt && !letter.is_control() => Self::Char(letter),
            KeyCode::Enter if alt || shift || ctrl => Self::Newline,
            KeyCode::Enter => Self::Enter,
            KeyCode::Tab if !shift => Self::Tab,
            KeyCode::Tab | KeyCode::BackTab => Self::BackTab,
            KeyCode::Esc => Self::Esc,
            KeyCode::Backspace if alt || ctrl => Self::DeleteWordLeft,
            KeyCode::Backspace => Self::Backspace,
            KeyCode::Delete if alt || ctrl => Self::DeleteWordRight,
            KeyCode::Delete => Self::Delete,
            KeyCode::Left if alt || ctrl => Self::WordLeft,
            KeyCode::Right if alt || ctrl => Self::WordRight,
            KeyCode::Left => Self::Left,
            KeyCode::Right => Self::Right,
            KeyCode::Up => Self::Up,
            KeyCode::Down => Self::Down,
            KeyCode::Home => Self::Home,
            KeyCode::End => Self::End,
            KeyCode::PageUp => Self::PageUp,
            KeyCode::PageDown => Self::PageDown,
            _ => return None,
        })
    }

    /// Where this moves the selection of a list, if it does. The arrows go round.
    pub(crate) fn moves(self, selected: usize, length: usize, page: usize) -> Option<usize> {
        let last = length.checked_sub(1)?;
        Some(match self {
            Self::Up => selected.checked_sub(1).unwrap_or(last),
            Self::Down => (selected + 1) % length,
            Self::PageUp => selected.saturating_sub(page),
            Self::PageDown => (selected + page).min(last),
            _ => return None,
        })
    }
}
