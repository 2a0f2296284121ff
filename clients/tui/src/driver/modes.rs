//! The terminal's modes, which come back however the interface ends.

use std::io;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::event::{
    DisableBracketedPaste, DisableFocusChange, EnableBracketedPaste, EnableFocusChange,
    KeyboardEnhancementFlags, PopKeyboardEnhancementFlags, PushKeyboardEnhancementFlags,
};
use crossterm::style::ResetColor;
use crossterm::terminal::{
    self, EnableLineWrap, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{cursor, execute};

/// These are global because a panic's message is printed before any value is dropped.
static IS_CLAIMED: AtomicBool = AtomicBool::new(false);
static IS_ALTERNATE: AtomicBool = AtomicBool::new(false);

pub(super) fn claim() -> io::Result<()> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let _ = release();
            report(panic);
        }));
    });
    terminal::enable_raw_mode()?;
    IS_CLAIMED.store(true, Ordering::SeqCst);
    // That tells Shift-Enter from Enter. Asking first whether it is supported would cost a round trip.
    let keys = PushKeyboardEnhancementFlags(KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES);
    execute!(io::stdout(), EnableBracketedPaste, EnableFocusChange, keys)
}

pub(super) fn release() -> io::Result<()> {
    if !IS_CLAIMED.swap(false, Ordering::SeqCst) {
        return Ok(());
    }
    let written = set_alternate(false).and(execute!(
        io::stdout(),
        PopKeyboardEnhancementFlags,
        DisableFocusChange,
        DisableBracketedPaste,
        EndSynchronizedUpdate,
        EnableLineWrap,
        ResetColor,
        cursor::Show
    ));
    terminal::disable_raw_mode().and(written)
}

pub(super) fn set_alternate(is_wanted: bool) -> io::Result<()> {
    match (IS_ALTERNATE.swap(is_wanted, Ordering::SeqCst), is_wanted) {
        (false, true) => execute!(io::stdout(), EnterAlternateScreen),
        (true, false) => execute!(io::stdout(), LeaveAlternateScreen),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::io::Read;
    use std::process::Command;

    use nix::pty::openpty;
    use nix::sys::termios::tcgetattr;

    use super::*;

    /// It runs itself again, on a terminal of its own, and there it panics.
    #[test]
    fn a_panic_restores_the_terminal_before_its_message_is_printed() {
        if std::env::var_os("ON_OWN_TERMINAL").is_some() {
            claim().and_then(|()| set_alternate(true)).unwrap();
            panic!("on purpose");
        }
        let pty = openpty(None, None).unwrap();
        let (before, end) = (tcgetattr(&pty.slave).unwrap(), || pty.slave.try_clone().unwrap());
        let status = Command::new(std::env::current_exe().unwrap())
            .args(["a_panic_restores_the_terminal", "--nocapture"])
            .env_clear()
            .env("ON_OWN_TERMINAL", "1")
            .stdin(end())
            .stdout(end())
            .stderr(end())
            .status();

        assert!(!status.unwrap().success());
        assert_eq!(tcgetattr(&pty.slave).unwrap().local_flags, before.local_flags);
        drop(pty.slave);
        let mut printed = String::new();
        // The end of a terminal's output is an error.
        let _ = File::from(pty.master).read_to_string(&mut printed);
        let (first, _) = printed.split_once("on purpose").unwrap();
        assert!(first.contains("\x1b[?1049l") && first.contains("\x1b[?2004l"), "{first:?}");
    }
}
