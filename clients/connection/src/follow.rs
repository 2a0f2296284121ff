//! Following a session's events, so that no numbered one is lost or repeated when the supervisor
//! is killed and another takes over, or when the connection to a remote one is lost.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Caller, Event, WatchRequest, WatchResponse};
use tokio::time::{Instant, sleep};
use tonic::{Code, Streaming};

use crate::connector::Way;
use crate::{Connection, Cursor, line};

/// Breaks in a row, with no new numbered event between them, after which the follower of a
/// local supervisor gives up.
pub(crate) const MAX_BREAKS: u32 = 5;
/// The same, with no reply of a model's between them. A recovery logs events, and may pay for a
/// request, even if it crashes at the same point each time.
pub(crate) const MAX_FRUITLESS_BREAKS: u32 = 20;
/// The first reconnection is immediate, and each further one waits this much longer.
const BACKOFF: Duration = Duration::from_millis(50);
/// How long a remote supervisor is waited for. The clock stands still while this machine sleeps.
const MAX_OUTAGE: Duration = Duration::from_secs(24 * 3_600);

/// What to follow.
#[derive(Clone, Debug)]
pub struct Watch {
    /// The whole id, not a prefix.
    pub session: String,
    pub after_seq: u64,
    /// Whether the events of its subagents come too.
    pub descendants: bool,
    pub extent: Extent,
    /// Lends its keys to a turn that the next supervisor recovers.
    pub caller: Option<Caller>,
}

/// How far to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// To the end of the log.
    Stored,
    /// Without end.
    Live,
    /// Without end, and with [`Update::CaughtUp`] between the past and the present.
    StoredThenLive,
}

/// What a follower hears.
#[derive(Clone, Debug)]
pub enum Update {
    Event(Box<Event>),
    /// Something for the user that is in no log.
    Notice(String),
    /// All that was stored has been sent, so a question that is still open really waits.
    CaughtUp,
    /// A remote supervisor is out of reach, as these words tell the user. Events go on once it is back.
    Lost(String),
    /// The supervisor was lost. Calls go through this connection from now on.
    Reconnected(Box<Connection>),
}

impl Connection {
    /// Streams a session's events. The stream ends after its first error.
    pub fn follow(&self, watch: Watch) -> BoxStream<'static, Result<Update, Problem>> {
        self.follow_from(watch, BTreeMap::new())
    }

    /// Goes on where another follower stopped, whose [`Cursor`] had these `subagents`.
    pub fn follow_from(
        &self,
        watch: Watch,
        subagents: BTreeMap<String, u64>,
    ) -> BoxStream<'static, Result<Update, Problem>> {
        let follower = Follower {
            connection: self.clone(),
            link: Link::Unopened,
            cursor: Cursor { seq: watch.after_seq, subagents },
            watch,
            breaks: 0,
            fruitless_breaks: 0,
            lost_at: None,
        };
        let step = |mut follower: Follower| async move {
            Ok(follower.next().await?.map(|update| (update, follower)))
        };
        stream::try_unfold(follower, step).boxed()
    }
}

struct Follower {
    connection: Connection,
    link: Link,
    /// What is left to follow: its `extent` moves on.
    watch: Watch,
    cursor: Cursor,
    breaks: u32,
    fruitless_breaks: u32,
    /// While a remote supervisor is out of reach.
    lost_at: Option<Instant>,
}

enum Link {
    Unopened,
    Open(Box<Streaming<WatchResponse>>),
    Broken,
}

impl Follower {
    async fn next(&mut self) -> Result<Option<Update>, Problem> {
        loop {
            match self.receive().await {
                Err(problem) if problem.code == Code::Unavailable => {
                    if let Some(news) = self.note_break(problem)? {
                        return Ok(Some(news));
                    }
                }
                received => return received,
            }
        }
    }

    async fn receive(&mut self) -> Result<Option<Update>, Problem> {
        loop {
            match &mut self.link {
                Link::Broken => return self.reconnect().await.map(Some),
                Link::Unopened => {
                    let stream = self.connection.sessions().watch(self.request()).await?;
                    self.link = Link::Open(Box::new(stream.into_inner()));
                }
                Link::Open(stream) => match stream.message().await? {
                    None => return self.reach_end(),
                    Some(WatchResponse { event: Some(event), .. }) => {
                        if self.cursor.advance(&self.watch.session, &event) {
                            if event.seq > 0 {
                                self.breaks = 0;
                            }
                            if matches!(event.data, Some(Data::ModelCompleted(_))) {
                                self.fruitless_breaks = 0;
                            }
                            return Ok(Some(Update::Event(Box::new(event))));
                        }
                    }
                    Some(WatchResponse { notice, .. }) if notice.is_empty() => {}
                    Some(WatchResponse { notice, .. }) => return Ok(Some(Update::Notice(notice))),
                },
            }
        }
    }

    fn request(&self) -> WatchRequest {
        WatchRequest {
            session: self.watch.session.clone(),
            after_seq: self.cursor.seq,
            follow: self.watch.extent == Extent::Live,
            descendants: self.watch.descendants,
            descendants_after_seq: self.cursor.subagents.clone(),
            caller: self.watch.caller.clone(),
        }
    }

    fn reach_end(&mut self) -> Result<Option<Update>, Problem> {
        match self.watch.extent {
            Extent::Stored => Ok(None),
            Extent::Live => Err(Problem::new(Code::Unavailable, "the stream of events ended")),
            Extent::StoredThenLive => {
                self.watch.extent = Extent::Live;
                self.link = Link::Unopened;
                Ok(Some(Update::CaughtUp))
            }
        }
    }

    fn note_break(&mut self, cause: Problem) -> Result<Option<Update>, Problem> {
        self.link = Link::Broken;
        self.breaks += 1;
        self.fruitless_breaks += 1;
        let may_go_on = self.breaks < MAX_BREAKS && self.fruitless_breaks < MAX_FRUITLESS_BREAKS;
        match (&self.connection.connector().way, self.lost_at) {
            (Way::Remote(line), None) => {
                self.lost_at = Some(Instant::now());
                return Ok(Some(Update::Lost(line.outage())));
            }
            (Way::Remote(_), Some(since)) if since.elapsed() < MAX_OUTAGE => return Ok(None),
            (Way::Remote(_), Some(_)) => return Err(cause),
            (Way::Local(_), _) if may_go_on => return Ok(None),
            (Way::Local(_), _) => {}
        }
        let count = if self.breaks < MAX_BREAKS { self.fruitless_breaks } else { self.breaks };
        let message = format!("lost the supervisor {count} times in a row: {}", cause.message);
        let diagnostics = self.connection.connector().see_diagnostics();
        let hint = format!("{diagnostics}; `stell attach {}` tries again", self.watch.session);
        Err(Problem::new(Code::Unavailable, message).hint(hint))
    }

    async fn reconnect(&mut self) -> Result<Update, Problem> {
        let pause = match self.connection.connector().way {
            Way::Local(_) => BACKOFF * self.breaks.saturating_sub(1),
            Way::Remote(_) => line::pause(self.breaks),
        };
        sleep(pause).await;
        self.connection = self.connection.connector().connect().await?;
        (self.link, self.lost_at) = (Link::Unopened, None);
        Ok(Update::Reconnected(Box::new(self.connection.clone())))
    }
}
