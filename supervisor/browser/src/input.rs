//! Keys and mouse buttons as the events that a real keyboard and mouse would cause.

use std::str::FromStr;

use chromiumoxide_cdp::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType,
    MouseButton,
};
use stell_proto::v1::{BrowserMouse, BrowserMouseAction, BrowserWheel};

use crate::{Error, shorten};

const ALT: u32 = 1;
const CONTROL: u32 = 2;
const META: u32 = 4;
const SHIFT: u32 = 8;

/// The DOM's name of each, and its `keyCode`.
const NAMED: [(&str, u8); 14] = [
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Insert", 45),
    ("Delete", 46),
];

/// A key, and the modifiers that are held meanwhile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chord {
    key: String,
    code: String,
    key_code: u8,
    modifiers: u32,
}

impl Chord {
    /// `key` is one character, or the DOM's name of a key.
    pub(crate) fn new(key: &str, modifiers: u32) -> Option<Self> {
        let chord = |key: &str, code, key_code| Self { key: key.into(), code, key_code, modifiers };
        if let Some(&(name, key_code)) = NAMED.iter().find(|it| it.0.eq_ignore_ascii_case(key)) {
            return Some(chord(name, name.to_owned(), key_code));
        }
        Some(match key.parse::<char>().ok()?.to_ascii_uppercase() {
            letter @ 'A'..='Z' => chord(key, format!("Key{letter}"), letter as u8),
            digit @ '0'..='9' => chord(key, format!("Digit{digit}"), digit as u8),
            ' ' => chord(key, "Space".to_owned(), b' '),
            _ => chord(key, String::new(), 0),
        })
    }

    /// Down, and up.
    pub(crate) fn events(&self) -> [DispatchKeyEventParams; 2] {
        let typed = match &*self.key {
            _ if self.modifiers & (CONTROL | META) != 0 => None,
            "Enter" => Some("\r".to_owned()),
            key => (key.chars().count() == 1).then(|| key.to_owned()),
        };
        let event = |kind, text| DispatchKeyEventParams {
            modifiers: Some(self.modifiers.into()),
            key: Some(self.key.clone()),
            code: Some(self.code.clone()),
            windows_virtual_key_code: Some(self.key_code.into()),
            text,
            ..DispatchKeyEventParams::new(kind)
        };
        [event(DispatchKeyEventType::KeyDown, typed), event(DispatchKeyEventType::KeyUp, None)]
    }
}

/// As in `Enter`, `Shift+Tab` or `Control+a`.
impl FromStr for Chord {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self, Error> {
        let (mut key, mut modifiers) = (given, 0);
        while let Some((held, rest)) = key.split_once('+') {
            modifiers |= match &*held.to_lowercase() {
                "alt" => ALT,
                "control" | "ctrl" => CONTROL,
                "meta" | "cmd" => META,
                "shift" => SHIFT,
                _ => break,
            };
            key = rest;
        }
        let key = if key.eq_ignore_ascii_case("space") { " " } else { key };
        Self::new(key, modifiers).ok_or_else(|| {
            Error::Refused(format!(
                "{:?} is no key; give a character, Space, or one of {}, with any of Control+, \
                 Shift+, Alt+ and Meta+ before it",
                shorten(given, 40),
                NAMED.map(|(name, _)| name).join(", ")
            ))
        })
    }
}

pub(crate) fn mouse(mouse: &BrowserMouse) -> DispatchMouseEventParams {
    let button = match mouse.button {
        0 => MouseButton::Left,
        1 => MouseButton::Middle,
        2 => MouseButton::Right,
        _ => MouseButton::None,
    };
    let clicks = mouse.clicks.clamp(1, 3);
    let (kind, button, clicks) = match mouse.action() {
        BrowserMouseAction::Down => (DispatchMouseEventType::MousePressed, button, clicks),
        BrowserMouseAction::Up => (DispatchMouseEventType::MouseReleased, button, clicks),
        // A drag.
        _ if mouse.buttons & 1 != 0 => (DispatchMouseEventType::MouseMoved, MouseButton::Left, 0),
        _ => (DispatchMouseEventType::MouseMoved, MouseButton::None, 0),
    };
    DispatchMouseEventParams {
        button: Some(button),
        buttons: Some(mouse.buttons.into()),
        click_count: Some(clicks.into()),
        modifiers: Some(mouse.modifiers.into()),
        ..DispatchMouseEventParams::new(kind, mouse.x, mouse.y)
    }
}

pub(crate) fn wheel(wheel: &BrowserWheel) -> DispatchMouseEventParams {
    DispatchMouseEventParams {
        delta_x: Some(wheel.delta_x),
        delta_y: Some(wheel.delta_y),
        ..DispatchMouseEventParams::new(DispatchMouseEventType::MouseWheel, wheel.x, wheel.y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chord_types_its_character_unless_it_is_a_shortcut() {
        let typed = |given: &str| given.parse::<Chord>().unwrap().events()[0].text.clone();
        for (given, text) in
            [("é", "é"), ("+", "+"), ("Shift++", "+"), ("enter", "\r"), ("Space", " ")]
        {
            assert_eq!(typed(given).as_deref(), Some(text), "{given}");
        }
        assert_eq!([typed("Ctrl+a"), typed("Shift+Tab")], [None, None]);
        assert!("Hyper+a".parse::<Chord>().is_err());
    }
}
