//! Bringing memories into a conversation. A step waits only a moment: what takes longer is logged
//! when it is ready, and reaches the model a step late.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use stell_memory::{Embedding, MAX_TEXT_BYTES, Memory};
use stell_proto::Problem;
use stell_proto::v1::MemoryRecalled;
use stell_proto::v1::event::Data;
use tokio::sync::oneshot;
use tokio::task::block_in_place;
use tokio::time::{Instant, timeout};

use super::Desk;
use super::meaning::BY_WORDS;
use crate::agent::Agent;
use crate::lock;
use crate::session::Session;
use crate::words::shorten;

const PREFACE: &str = include_str!("recall.md");
const MAX_PER_MESSAGE: usize = 5;
const MOMENT: Duration = Duration::from_millis(400);
/// The embedding model's share of the moment.
const MEANING_WAIT: Duration = Duration::from_millis(250);
const SWEEP_EVERY: Duration = Duration::from_secs(30);

/// Recall for one message.
struct Errand {
    desk: Desk,
    session: Arc<Session>,
    prompt: String,
}

/// Logs the memories that bear on the session's last message, unless it has had them.
pub(crate) async fn recall(agent: &Agent) -> Result<(), Problem> {
    let (desk, session) = (Desk::of(agent), agent.session.clone());
    desk.supervisor.memories.lulls.interrupt(&desk);
    let prompt = session.read(|state| state.memory.turn.last_message().cloned());
    let is_wanted = desk.settings().recall && desk.library.exists();
    let Some(prompt) = prompt.filter(|text| is_wanted && stell_memory::has_topic(text)) else {
        return Ok(());
    };
    let (hold, released) = oneshot::channel();
    tokio::spawn(async move {
        let errand = Errand { desk, session, prompt };
        if let Err(problem) = errand.run(hold).await {
            errand.warn("memories cannot be recalled", &problem);
        }
    });
    let _ = timeout(MOMENT, released).await;
    Ok(())
}

impl Errand {
    /// The step goes on when `hold` is dropped.
    async fn run(&self, hold: oneshot::Sender<()>) -> Result<(), Problem> {
        let mut asking = pin!(self.desk.meaning_of(&self.prompt));
        let in_time = timeout(MEANING_WAIT, &mut asking).await.ok().map(|it| self.or_words(it));
        self.offer(in_time.as_ref().and_then(Option::as_ref))?;
        drop(hold);

        let is_late = in_time.is_none();
        let has_swept = self.sweep()?;
        let meaning = match in_time {
            Some(meaning) => meaning,
            None => self.or_words(asking.await),
        };
        if is_late || has_swept {
            self.offer(meaning.as_ref())?;
        }
        if meaning.is_some() && self.or_words(self.desk.embed_memories().await) {
            self.offer(meaning.as_ref())?;
        }
        Ok(())
    }

    /// Goes on without what the embedding model failed to give.
    fn or_words<T: Default>(&self, outcome: Result<T, Problem>) -> T {
        outcome.inspect_err(|problem| self.warn(BY_WORDS, problem)).unwrap_or_default()
    }

    /// Now and then, finds the files of a large shelf that were edited in place.
    fn sweep(&self) -> Result<bool, Problem> {
        let project = &self.desk.setup.project.folder;
        {
            let mut swept = lock(&self.desk.supervisor.memories.swept);
            if swept.get(project).is_some_and(|time| time.elapsed() < SWEEP_EVERY) {
                return Ok(false);
            }
            swept.insert(project.clone(), Instant::now());
        }
        block_in_place(|| self.desk.library.catch_up())?;
        Ok(true)
    }

    fn offer(&self, meaning: Option<&Embedding>) -> Result<(), Problem> {
        let mut found = block_in_place(|| self.desk.library.recall(&self.prompt, meaning))?;
        let logged = self.session.append_with(|state| {
            let ledger = &state.memory;
            found.retain(|memory| !ledger.recalled.contains(&memory.id.to_string()));
            found.truncate(MAX_PER_MESSAGE.saturating_sub(ledger.since_message));
            let is_awaited = state.is_active() && ledger.turn.last_message() == Some(&self.prompt);
            Vec::from_iter((is_awaited && !found.is_empty()).then(|| recalled(&found)))
        });
        logged.map(drop)
    }

    fn warn(&self, what: &str, problem: &Problem) {
        let message = format!("{what}: {}", problem.message);
        if !self.session.read(|state| state.is_active()) || self.session.warn(message).is_err() {
            tracing::warn!(%problem, what);
        }
    }
}

fn recalled(memories: &[Memory]) -> Data {
    let note = |memory: &Memory| {
        // Indented, so that no line of a note can pass for the end of the notes.
        let text = shorten(&memory.text.replace('\n', "\n  "), MAX_TEXT_BYTES);
        format!("- ({}) {text}\n", memory.kind.name())
    };
    let notes: String = memories.iter().map(note).collect();
    let ids = memories.iter().map(|memory| memory.id.to_string()).collect();
    Data::MemoryRecalled(MemoryRecalled {
        text: format!("<memory>\n{PREFACE}{notes}</memory>"),
        ids,
    })
}
