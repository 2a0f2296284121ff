//! Running a program to its end, or in the background, and reading what it printed.

use std::fs;
use std::io::{Seek, Write};
use std::process::{Child, Command};

use serde_json::Value;
use tempfile::NamedTempFile;

use super::{Event, wait_for};

/// Ways to run a [`Command`] that capture its output and never wait without a deadline.
pub(crate) trait Launch {
    /// Gives it this as its standard input.
    fn input(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self;

    /// Starts it in the background.
    fn start(&mut self) -> Running;

    /// Runs it to its end, whatever its exit status.
    #[track_caller]
    fn run(&mut self) -> Finished {
        self.start().wait()
    }
}

impl Launch for Command {
    fn input(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes.as_ref()).unwrap();
        file.rewind().unwrap();
        self.stdin(file)
    }

    fn start(&mut self) -> Running {
        // Files and not pipes, which a process left in the background would keep open.
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        self.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let words = [self.get_program()].into_iter().chain(self.get_args());
        let line = format!("{:?}", Vec::from_iter(words));
        let child = self.spawn().unwrap_or_else(|error| panic!("cannot run {line}: {error}"));
        Running { line, child, stdout, stderr }
    }
}

/// A program in the background. It is killed when this is dropped.
pub(crate) struct Running {
    line: String,
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    /// What it has printed so far.
    pub(crate) fn stdout(&self) -> String {
        contents(&self.stdout)
    }

    /// What it has printed so far.
    pub(crate) fn stderr(&self) -> String {
        contents(&self.stderr)
    }

    #[track_caller]
    pub(crate) fn wait(mut self) -> Finished {
        let what = format!("the end of {}", self.line);
        let code = wait_for(&what, || self.child.try_wait().unwrap()).code();
        Finished { line: self.line.clone(), code, stdout: self.stdout(), stderr: self.stderr() }
    }

    /// For a long job, which is waited for as long as it keeps printing.
    #[track_caller]
    pub(crate) fn wait_while_it_prints(mut self) -> Finished {
        let what = format!("more output of {}", self.line);
        let printed = |running: &Self| running.stdout().len() + running.stderr().len();
        while self.child.try_wait().unwrap().is_none() {
            let so_far = printed(&self);
            wait_for(&what, || {
                (self.child.try_wait().unwrap().is_some() || printed(&self) > so_far).then_some(())
            });
        }
        self.wait()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            eprintln!("killing {}, which has said:\n{}", self.line, self.stderr());
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

fn contents(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()
}

/// A program that has ended.
#[derive(Debug)]
#[must_use = "check how it ended, with `success` or `exits`"]
pub(crate) struct Finished {
    line: String,
    /// `None` if a signal ended it.
    pub(crate) code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Finished {
    /// Asserts the exit status 0.
    #[track_caller]
    pub(crate) fn success(self) -> Printed {
        self.exits(0)
    }

    /// Asserts an exit status.
    #[track_caller]
    pub(crate) fn exits(self, expected: i32) -> Printed {
        let Self { line, code, stdout, stderr } = self;
        assert_eq!(code, Some(expected), "{line}\n--- stdout\n{stdout}--- stderr\n{stderr}");
        Printed { stdout, stderr }
    }

    /// Its output, however it ended.
    pub(crate) fn printed(self) -> Printed {
        Printed { stdout: self.stdout, stderr: self.stderr }
    }
}

/// The output of a program that has ended.
#[derive(Debug)]
pub(crate) struct Printed {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Printed {
    /// Reads stdout as one JSON value.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// Reads stdout as a JSON array.
    #[track_caller]
    pub(crate) fn rows(&self) -> Vec<Value> {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// Reads stdout as events, one a line.
    #[track_caller]
    pub(crate) fn events(&self) -> Vec<Event> {
        Event::parse_lines(&self.stdout)
    }
}
