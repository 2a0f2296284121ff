//! Styles. They use the terminal's own palette, without black, white or a background, so they suit
//! light and dark alike. No meaning rests on colour alone.

use std::time::SystemTime;

use ratatui::style::Style;

pub(super) const PLAIN: Style = Style::new();
pub(super) const STRONG: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dim();
pub(super) const ACCENT: Style = Style::new().cyan();
pub(super) const CHOSEN: Style = ACCENT.bold();
pub(super) const GOOD: Style = Style::new().green();
pub(super) const BAD: Style = Style::new().red();
pub(super) const ALERT: Style = Style::new().yellow();
pub(super) const ASKING: Style = Style::new().magenta().bold();

pub(super) fn spinner(now: SystemTime) -> &'static str {
    const TURNS: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
    let since = crate::units::between(SystemTime::UNIX_EPOCH, now);
    TURNS[since.subsec_millis() as usize / 100]
}
