//! Putting frames on the terminal.
//!
//! Finished lines are printed once, and scroll away as any program's do. The live lines under them
//! are redrawn by moves relative to the cursor, so the terminal is never asked where that is, and
//! their number can change with each frame. Pages are drawn by ratatui, on the alternate screen.

use std::io::{self, BufWriter, Stdout, Write};
use std::{env, mem};

use crossterm::cursor::{Hide, MoveDown, MoveTo, MoveToColumn, MoveUp, Show};
use crossterm::style::{ContentStyle, Print, PrintStyledContent};
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, Clear, ClearType, DisableLineWrap, EnableLineWrap,
    EndSynchronizedUpdate,
};
use crossterm::{execute, queue};
use ratatui::Terminal;
use ratatui::backend::{CrosstermBackend, IntoCrossterm};
use ratatui::text::Text;

use super::modes;
use crate::state::exchange::Size;
use crate::view::{Frame, Line};

pub(super) struct Surface {
    has_colour: bool,
    /// The live lines as they stand, and the width that they were drawn for.
    live: Frame,
    width: usize,
    page: Option<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
}

pub(super) fn size() -> io::Result<Size> {
    Ok(match terminal::window_size()? {
        // A serial line or a bare pseudo-terminal does not know.
        size if size.columns == 0 || size.rows == 0 => Size { width: 80, height: 24 },
        size => Size { width: size.columns.into(), height: size.rows.into() },
    })
}

impl Surface {
    pub(super) fn open() -> io::Result<Self> {
        let has_colour = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let mut surface = Self { has_colour, live: Frame::default(), width: 0, page: None };
        surface.claim()?;
        Ok(surface)
    }

    pub(super) fn claim(&mut self) -> io::Result<()> {
        modes::claim()
    }

    /// Takes the live lines away, and leaves the cursor where they began.
    pub(super) fn release(&mut self) -> io::Result<()> {
        self.page = None;
        let erased = if self.live.lines.is_empty() { Ok(()) } else { self.erase() };
        modes::release().and(erased)
    }

    fn erase(&mut self) -> io::Result<()> {
        self.draw_inline(&[], Frame::default(), size()?)
    }

    pub(super) fn clear(&mut self) -> io::Result<()> {
        // The next frame makes the page anew, and with that draws all of it.
        (self.live, self.page) = (Frame::default(), None);
        execute!(io::stdout(), Clear(ClearType::All), MoveTo(0, 0))
    }

    /// A desktop notification where the terminal has them (OSC 9), and the bell.
    pub(super) fn notify(&mut self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), Print(format_args!("\x1b]9;{text}\x1b\\\x07")))
    }

    pub(super) fn draw_page(&mut self, mut frame: Frame, size: Size) -> io::Result<()> {
        frame.lines.iter_mut().for_each(|line| *line = self.fit_to_show(mem::take(line)));
        let page = match &mut self.page {
            Some(page) => page,
            None => {
                if !self.live.lines.is_empty() {
                    self.draw_inline(&[], Frame::default(), size)?;
                }
                modes::set_alternate(true)?;
                execute!(io::stdout(), Clear(ClearType::All))?;
                let out = BufWriter::with_capacity(1 << 16, io::stdout());
                self.page.insert(Terminal::new(CrosstermBackend::new(out))?)
            }
        };
        page.draw(|screen| {
            screen.render_widget(Text::from(frame.lines), screen.area());
            if let Some((row, column)) = frame.cursor {
                screen.set_cursor_position((cells(column), cells(row)));
            }
        })?;
        Ok(())
    }

    pub(super) fn draw_inline(
        &mut self,
        finished: &[Line],
        frame: Frame,
        size: Size,
    ) -> io::Result<()> {
        self.page = None;
        modes::set_alternate(false)?;
        let is_in_place = finished.is_empty() && size.width == self.width;
        if is_in_place && frame == self.live {
            return Ok(());
        }
        let mut out = Vec::new();
        queue!(out, BeginSynchronizedUpdate, Hide, MoveToColumn(0))?;
        up(&mut out, self.rows_above_cursor(size.width))?;
        let mut old = mem::take(&mut self.live).lines;
        if !is_in_place || frame.lines.is_empty() {
            erase_below(&mut out)?;
            old.clear();
        }
        for line in finished {
            self.print(&mut out, line)?;
            queue!(out, Print("\r\n"))?;
        }
        // A terminal that finds a character wider than we do must not wrap, or the rows are off.
        queue!(out, DisableLineWrap)?;
        for (row, line) in frame.lines.iter().enumerate() {
            queue!(out, Print(if row == 0 { "" } else { "\r\n" }))?;
            if old.get(row) != Some(line) {
                queue!(out, Clear(ClearType::UntilNewLine))?;
                self.print(&mut out, line)?;
            }
        }
        let last = frame.lines.len().saturating_sub(1);
        if old.len() > frame.lines.len() {
            queue!(out, MoveDown(1), MoveToColumn(0), Clear(ClearType::FromCursorDown), MoveUp(1))?;
        }
        let (row, column) = frame.cursor.unwrap_or((last, 0));
        up(&mut out, last - row)?;
        queue!(out, MoveToColumn(cells(column)), EnableLineWrap)?;
        if frame.cursor.is_some() {
            queue!(out, Show)?;
        }
        queue!(out, EndSynchronizedUpdate)?;
        (self.live, self.width) = (frame, size.width);
        io::stdout().write_all(&out).and_then(|()| io::stdout().flush())
    }

    /// A terminal that has become narrower has wrapped the live lines, which now take more rows.
    fn rows_above_cursor(&self, width: usize) -> usize {
        let Frame { lines, cursor } = &self.live;
        let (row, column) = cursor.unwrap_or((lines.len().saturating_sub(1), 0));
        let rows = |line: &Line| line.width().div_ceil(width).max(1);
        match width < self.width {
            true => lines.iter().take(row).map(rows).sum::<usize>() + column / width,
            false => row,
        }
    }

    fn print(&self, out: &mut Vec<u8>, line: &Line) -> io::Result<()> {
        self.fit_to_show(line.clone()).spans.iter().try_for_each(|span| {
            let style: ContentStyle = span.style.into_crossterm();
            queue!(out, PrintStyledContent(style.apply(&span.content)))
        })
    }

    /// The views have cleaned all text. If one ever fails to, no control gets past here.
    fn fit_to_show(&self, mut line: Line) -> Line {
        for span in &mut line.spans {
            span.style.fg = span.style.fg.filter(|_| self.has_colour);
            if span.content.contains(char::is_control) {
                span.content = span.content.replace(char::is_control, "").into();
            }
        }
        line
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // After a panic its message stands where the live lines were.
        let _ = if std::thread::panicking() { modes::release() } else { self.release() };
    }
}

fn cells(count: usize) -> u16 {
    count.try_into().unwrap_or(u16::MAX)
}

/// A move by zero rows would be a move by one.
fn up(out: &mut Vec<u8>, rows: usize) -> io::Result<()> {
    if rows > 0 { queue!(out, MoveUp(cells(rows))) } else { Ok(()) }
}

/// Erasing from the very first cell would count as clearing the screen, which some terminals
/// answer by saving it in the scrollback.
fn erase_below(out: &mut Vec<u8>) -> io::Result<()> {
    let line = Clear(ClearType::UntilNewLine);
    queue!(out, line, MoveToColumn(1), Clear(ClearType::FromCursorDown), MoveToColumn(0))
}
