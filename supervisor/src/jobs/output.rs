//! Waiting for a job's output, and cutting what is new to a page.

use std::io;
use std::time::Duration;

use regex::bytes::Regex;
use stell_proto::Problem;
use stell_sandbox::{Excerpt, Spool};
use tokio::task::block_in_place;
use tokio::time::{Instant, sleep, timeout};

use crate::agent::Agent;
use crate::session::{Session, State};

const PAGE_BYTES: u64 = 30_000;
/// A warden tells nobody of new output, since there may be nobody.
const POLL: Duration = Duration::from_millis(20);
/// What follows the first new bytes this closely is taken along.
const AFTERGLOW: Duration = Duration::from_millis(200);
/// How much of an unfinished line is searched again with its rest.
const LINE_BYTES: usize = 4 << 10;

/// What ends a wait, apart from the job's own end.
#[derive(Debug)]
pub(crate) enum Until {
    Output,
    Match(Regex),
    End,
}

#[derive(Debug)]
pub(crate) struct Reader<'a> {
    session: &'a Session,
    job: &'a str,
    spool: Spool,
    /// Where to read, if not at the bookmark.
    from: Option<u64>,
}

#[derive(Debug)]
pub(crate) struct Page {
    /// The output, between notes on what is left out.
    pub(crate) text: String,
    end: u64,
}

impl<'a> Reader<'a> {
    pub(crate) fn open(agent: &'a Agent, job: &'a str, from: Option<u64>) -> Result<Self, Problem> {
        let session = &agent.session;
        let notice = super::entry(session, job)?.notice();
        let spool = Spool::open(&agent.supervisor().spool(&session.id, job)).map_err(|error| {
            Problem::failed(match error.kind() {
                io::ErrorKind::NotFound => format!("{notice} Its output is no longer kept."),
                _ => format!("{notice} Its output cannot be read: {error}"),
            })
        })?;
        Ok(Self { session, job, spool, from })
    }

    fn start(&self) -> io::Result<u64> {
        self.from.map_or_else(|| self.spool.bookmark(), Ok)
    }

    fn has_ended(&self, state: &State) -> bool {
        state.jobs.entry(self.job).is_none_or(|it| it.end.is_some())
    }

    /// Says whether the wait was over before its time was.
    pub(crate) async fn wait(&self, until: &Until, time: Duration) -> io::Result<bool> {
        if matches!(until, Until::End) {
            let ended = self.session.wait_for(|state| self.has_ended(state).then_some(()));
            return Ok(timeout(time, ended).await.is_ok());
        }
        let (deadline, mut searched) = (Instant::now() + time, self.start()?);
        while !self.session.read(|state| self.has_ended(state)) {
            match until {
                Until::Output if self.spool.length()? > searched => {
                    sleep(AFTERGLOW.min(time)).await;
                    break;
                }
                Until::Match(pattern)
                    if block_in_place(|| self.search(pattern, &mut searched))? =>
                {
                    break;
                }
                _ if Instant::now() >= deadline => return Ok(false),
                _ => sleep(POLL).await,
            }
        }
        Ok(true)
    }

    fn search(&self, pattern: &Regex, from: &mut u64) -> io::Result<bool> {
        let Excerpt { start, bytes } = self.spool.read(*from, Spool::CAPACITY)?;
        let unfinished = bytes.iter().rev().take(LINE_BYTES).take_while(|&&byte| byte != b'\n');
        *from = start + (bytes.len() - unfinished.count()) as u64;
        Ok(pattern.is_match(&bytes))
    }

    /// The page at `from`, or else the latest page of what is new. It ends with the job's state.
    pub(crate) fn page(&self) -> Result<Page, Problem> {
        // The state comes first, so that a job which is said to have ended has no output to come.
        let entry = super::entry(self.session, self.job)?;
        let page = self.cut(entry.end.is_some()).map_err(|error| {
            Problem::failed(format!("cannot read the output of job {}: {error}", self.job))
        })?;
        Ok(Page { text: page.text + &entry.notice(), ..page })
    }

    fn cut(&self, is_complete: bool) -> io::Result<Page> {
        let (wanted, length) = (self.start()?, self.spool.length()?);
        let first = self.from.unwrap_or(wanted.max(length.saturating_sub(PAGE_BYTES)));
        let Excerpt { start, mut bytes } = self.spool.read(first, PAGE_BYTES)?;
        let is_last = start + bytes.len() as u64 >= length;
        if !(is_complete && is_last) {
            // Half a character waits for its other half.
            let half = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            bytes.truncate(bytes.len() - half);
        }
        let (end, oldest) = (start + bytes.len() as u64, length.saturating_sub(Spool::CAPACITY));
        let mut notes = Vec::new();
        if wanted < oldest {
            notes.push(format!("[{} bytes are no longer kept]", oldest - wanted));
        }
        if let skipped = wanted.max(oldest)
            && skipped < start
        {
            notes.push(format!(
                "[{} bytes left out; `from: {skipped}` shows them]",
                start - skipped
            ));
        }
        let output = String::from_utf8_lossy(&bytes);
        notes.push(match output.strip_suffix('\n').unwrap_or(&output) {
            _ if bytes.is_empty() => "[no new output]".to_owned(),
            lines => lines.to_owned(),
        });
        if !is_last {
            notes.push(format!("[`from: {end}` shows more]"));
        }
        Ok(Page { text: notes.join("\n") + "\n", end })
    }

    /// Leaves `page` out of what is new from now on.
    pub(crate) fn mark_read(&self, page: &Page) -> io::Result<()> {
        self.spool.set_bookmark(self.spool.bookmark()?.max(page.end))
    }
}
