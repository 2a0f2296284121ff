//! Streaming events to one client.
//!
//! Numbered events always come from the log, at the client's own pace. So a slow client holds up
//! nothing and costs no memory, and there is one path for replaying, catching up and following.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::stream::{BoxStream, StreamExt};
use stell_proto::v1::event::Data;
use stell_proto::v1::{Event, WatchRequest, WatchResponse};
use stell_proto::{Problem, SessionId};
use stell_store::{Line, Reader};
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc};
use tokio::task::block_in_place;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use crate::session::{News, tail};
use crate::supervisor::Supervisor;
use crate::turns;

/// News that comes faster is sent in bursts. Waking a client for each would slow the run.
const BURST_INTERVAL: Duration = Duration::from_millis(8);

type Item = Result<WatchResponse, Status>;

struct Watcher {
    supervisor: Arc<Supervisor>,
    out: mpsc::Sender<Item>,
    /// The session, and those of its subagents whose tasks are open as far as it has been read.
    readers: HashMap<SessionId, Reader>,
    /// Those whose tasks have ended. A teammate's goes on with its next turn.
    resting: HashMap<SessionId, Reader>,
    /// Where the task of a subagent that is being read to its end stops. A teammate's log goes on.
    ends: HashMap<SessionId, u64>,
    /// What the client already has of each session.
    has: BTreeMap<String, u64>,
    descendants: bool,
    /// Such a client outlives a power cut here, and so must see no event that one could take back.
    is_remote: bool,
}

pub(super) fn start(
    supervisor: &Arc<Supervisor>,
    request: WatchRequest,
    is_remote: bool,
) -> Result<BoxStream<'static, Item>, Problem> {
    let session = supervisor.sessions.find(&request.session)?;
    let news = request.follow.then(|| session.news());
    if request.follow {
        turns::recover(supervisor, session.top(), request.caller.as_ref())?;
    }
    let (out, stream) = mpsc::channel(16);
    let mut has = request.descendants_after_seq;
    has.insert(session.id.to_string(), request.after_seq);
    let readers = HashMap::from([(session.id.clone(), supervisor.store.reader(&session.id))]);
    let mut watcher = Watcher {
        supervisor: supervisor.clone(),
        out: out.clone(),
        readers,
        resting: HashMap::new(),
        ends: HashMap::new(),
        has,
        descendants: request.descendants,
        is_remote,
    };
    let (busy, stopping) = (supervisor.busy(), supervisor.stopping.clone());
    tokio::spawn(async move {
        let ended = tokio::select! {
            ended = watcher.run(news) => ended,
            // The last burst may hold the end of the turn.
            () = stopping.cancelled().then(|()| sleep(2 * BURST_INTERVAL)) => Err(super::stopped(&session.top().id)),
            () = out.closed() => Ok(()),
        };
        // The session is held until here, because its feed ends with it.
        drop((session, busy));
        if let Err(problem) = ended {
            let _ = out.send(Err(problem.into())).await;
        }
    });
    Ok(ReceiverStream::new(stream).boxed())
}

impl Watcher {
    async fn run(&mut self, news: Option<broadcast::Receiver<News>>) -> Result<(), Problem> {
        self.catch_up().await?;
        let Some(mut news) = news else { return Ok(()) };
        let mut next_burst = Instant::now();
        loop {
            let was_idle = news.is_empty();
            let received = news.recv().await;
            if was_idle {
                sleep_until(next_burst).await;
                next_burst = Instant::now() + BURST_INTERVAL;
            }
            match received {
                Ok(News::Grew { session, length }) => self.read(&session, length).await?,
                Ok(News::Delta { session, after_seq, event }) => {
                    if self.readers.get(&session).is_some_and(|reader| reader.seq() == after_seq) {
                        self.send(Event::clone(&event)).await?;
                    }
                }
                Ok(News::Stalled(problem)) => return Err(problem),
                Err(RecvError::Lagged(_)) => self.catch_up().await?,
                Err(RecvError::Closed) => return Ok(()),
            }
        }
    }

    /// Reads every open session to its end, and those that this opens.
    async fn catch_up(&mut self) -> Result<(), Problem> {
        let mut done = HashSet::new();
        while let Some(id) = self.readers.keys().find(|id| !done.contains(*id)).cloned() {
            self.read(&id, self.supervisor.sessions.length(&id)).await?;
            done.insert(id);
        }
        Ok(())
    }

    async fn read(&mut self, id: &SessionId, length: u64) -> Result<(), Problem> {
        let has = self.has.get(id.as_str()).copied().unwrap_or(0);
        let end = self.ends.remove(id).unwrap_or(u64::MAX);
        while let Some(reader) = self.readers.get_mut(id).filter(|reader| reader.offset() < length)
        {
            let before = reader.clone();
            let lines = tail::read(reader, length)?;
            if lines.is_empty() {
                break;
            } else if self.is_remote {
                block_in_place(|| reader.sync())?;
            }
            for line in lines {
                match line {
                    Line::Event(event) if event.seq > end => {
                        // The rest of these lines is for the next turn.
                        self.readers.insert(id.clone(), before);
                        return Ok(());
                    }
                    Line::Event(event) => self.pass_on(*event, has).await?,
                    Line::Damaged(damage) => {
                        self.emit(WatchResponse { event: None, notice: damage.to_string() }).await?
                    }
                }
            }
        }
        Ok(())
    }

    async fn pass_on(&mut self, event: Event, has: u64) -> Result<(), Problem> {
        let is_new = event.seq > has;
        match event.data.as_ref().filter(|_| self.descendants) {
            Some(Data::TaskStarted(task)) => {
                let child: SessionId = task.child.parse()?;
                let has = self.has.entry(task.child.clone()).or_default();
                *has = task.after_seq.max(*has);
                let rested = self.resting.remove(&child).filter(|it| it.seq() <= task.after_seq);
                let reader = rested.unwrap_or_else(|| self.supervisor.store.reader(&child));
                self.readers.insert(child, reader);
            }
            Some(Data::TaskEnded(task)) if !task.child.is_empty() => {
                let child: SessionId = task.child.parse()?;
                if is_new && let Some(reader) = self.readers.get(&child) {
                    let sent = reader.seq();
                    // Older logs do not say.
                    self.ends.extend((task.last_seq > 0).then(|| (child.clone(), task.last_seq)));
                    let length = self.supervisor.sessions.length(&child);
                    Box::pin(self.read(&child, length)).await?;
                    let has = self.has.entry(task.child.clone()).or_default();
                    *has = sent.max(*has);
                }
                self.resting.extend(self.readers.remove_entry(&child));
            }
            _ => {}
        }
        if is_new { self.send(event).await } else { Ok(()) }
    }

    async fn send(&self, event: Event) -> Result<(), Problem> {
        self.emit(WatchResponse { event: Some(event), notice: String::new() }).await
    }

    async fn emit(&self, response: WatchResponse) -> Result<(), Problem> {
        self.out.send(Ok(response)).await.map_err(Problem::failed)
    }
}
