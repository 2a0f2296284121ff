//! Follows one turn to its end: shows its progress, relays its questions and prints its answer.

mod asker;
mod chat;
mod interrupt;
mod panes;
mod question;
mod screen;

use std::time::{Duration, SystemTime};

use futures::TryStreamExt;
use futures::future::OptionFuture;
use stell_connection::{Connection, Extent, Update, Watch};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Caller, Event, Session};
use tokio::io::{AsyncWriteExt, Stdout};
use tokio::time::{self, MissedTickBehavior};

use self::asker::{Asker, Input};
use self::chat::Chat;
use self::interrupt::obey;
pub(crate) use self::interrupt::{Interrupt, catch_interrupts, starting};
pub(crate) use self::panes::Panes;
use self::question::Answer;
pub(crate) use self::question::{describe as describe_question, numbered, quote};
pub(crate) use self::screen::PLAIN_WIDTH;
use self::screen::{Look, Screen};
use crate::failure::{Failure, Outcome};
use crate::progress::{Kind, Progress, Question, Step};
use crate::terminal::output::{self, aside};

const FRAME: Duration = Duration::from_millis(80);

/// What stdout gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Report {
    Answer,
    Events,
}

impl Report {
    pub(crate) fn from_flag(json: bool) -> Self {
        if json { Self::Events } else { Self::Answer }
    }
}

/// The last turn of a session, and how to follow it.
pub(crate) struct Turn {
    connection: Connection,
    watch: Watch,
    progress: Progress,
    screen: Screen,
    asker: Asker,
    /// Where events go with `--json`. It is asynchronous so that a stalled reader cannot block Ctrl-C.
    events: Option<Stdout>,
    panes: Option<Panes>,
    chat: Option<Chat>,
}

impl Turn {
    pub(crate) fn new(
        connection: Connection,
        session: Option<Session>,
        caller: Caller,
        report: Report,
    ) -> Outcome<Self> {
        let session = session.ok_or_else(|| Problem::failed("the supervisor named no session"))?;
        let watch = Watch {
            session: session.id,
            after_seq: session.turn_seq.saturating_sub(1),
            descendants: true,
            extent: Extent::StoredThenLive,
            caller: Some(caller),
        };
        // Events, or what a program makes of them, may land on the same terminal and tear a tree.
        let (look, events) = match report {
            Report::Answer => (Look::best(), None),
            Report::Events => (Look::Plain, Some(tokio::io::stdout())),
        };
        let progress = Progress::new(&watch.session, &session.title);
        Ok(Self {
            connection,
            watch,
            progress,
            screen: Screen::new(look),
            asker: Asker::new(),
            events,
            panes: None,
            chat: None,
        })
    }

    /// For a session that was made just now: it is followed from its first event, and has no past.
    pub(crate) fn of_new_session(mut self) -> Self {
        (self.watch.after_seq, self.watch.extent) = (0, Extent::Live);
        self
    }

    pub(crate) fn with_panes(self, panes: Option<Panes>) -> Self {
        Self { panes, ..self }
    }

    /// Sends each line of stdin to the agent, and follows its later turns too.
    pub(crate) fn with_chat(mut self, session: &Session) -> Self {
        self.asker.take_messages();
        // A tree would be drawn over what the user is typing.
        let screen = Screen::new(Look::Plain);
        Self { chat: Some(Chat::new(&self.connection, session)), screen, ..self }
    }

    /// Follows the turn to its end, and fails as it does. `observe` sees each event.
    pub(crate) async fn follow(
        mut self,
        interrupt: Interrupt,
        observe: impl FnMut(&Event),
    ) -> Outcome {
        let interrupted = obey(interrupt, self.connection.clone(), self.watch.session.clone());
        let ending = tokio::select! {
            ending = self.relay(observe) => ending,
            failure = interrupted => Err(failure),
        };
        self.asker.update(&[], &mut self.screen);
        self.screen.clear();
        let outcome = match ending {
            Ok(_) if self.events.is_some() || self.chat.is_some() => Ok(()),
            Ok(answer) => {
                if self.screen.look == Look::Live {
                    output::tell("");
                }
                output::answer(&answer)
            }
            Err(failure) => Err(failure),
        };
        if outcome != Err(Failure::Exit(0)) {
            output::tell(aside(self.progress.summary(SystemTime::now())).dim());
            self.progress.verdict().into_iter().for_each(output::tell);
        }
        outcome
    }

    /// Handles events and answers until the turn has its answer.
    async fn relay(&mut self, mut observe: impl FnMut(&Event)) -> Outcome<String> {
        let mut updates = self.connection.follow(self.watch.clone());
        let mut frames = time::interval(FRAME);
        frames.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let may_draw = self.screen.look == Look::Live && !self.asker.is_asking();
            tokio::select! {
                update = updates.try_next() => {
                    let update = update?.ok_or_else(|| Problem::failed("the events have ended"))?;
                    if let Update::Event(event) = &update {
                        observe(event);
                    }
                    self.take(update).await?;
                }
                // A message waits for the past, which says what settings it goes with.
                input = self.asker.input(), if self.watch.extent == Extent::Live => {
                    self.act_on(input).await;
                }
                Some(heard) = OptionFuture::from(self.chat.as_mut().map(Chat::hear_parent)) => heard?,
                _ = frames.tick(), if may_draw => self.screen.draw(&self.progress),
            }
            if let Some(ending) = self.progress.ending()
                && self.chat.as_ref().is_none_or(Chat::is_over)
            {
                return Ok(ending.clone().map_err(|problem| self.suggest_resuming(problem))?);
            }
            // The answer to a question of the past may be a few events further on.
            if self.watch.extent == Extent::Live {
                self.asker.update(self.progress.questions(), &mut self.screen);
            }
            if self.screen.look == Look::Plain && !self.asker.is_asking() {
                self.screen.clear();
            }
        }
    }

    async fn take(&mut self, update: Update) -> Outcome {
        match update {
            Update::Event(event) => {
                if let Some(stdout) = &mut self.events {
                    let line = output::harmless_json(event.to_json()) + "\n";
                    stdout.write_all(line.as_bytes()).await.map_err(Failure::writing)?;
                    stdout.flush().await.map_err(Failure::writing)?;
                }
                if let Some(step) = self.progress.apply(&event) {
                    self.screen.push(step);
                }
                self.note_in_chat(&event)?;
                if let Some(Data::TurnStarted(_) | Data::TaskUpdated(_) | Data::TaskEnded(_)) =
                    event.data
                {
                    self.open_panes().await;
                }
            }
            Update::Notice(notice) => self.screen.push(Step::new(Kind::Warning, notice)),
            Update::CaughtUp => {
                self.watch.extent = Extent::Live;
                self.open_panes().await;
            }
            Update::Lost(outage) => self.screen.push(Step::new(Kind::Delay, outage)),
            Update::Reconnected(connection) => {
                self.connection = *connection;
                let news = match self.connection.connector().remote() {
                    Some(_) => "connected again",
                    None => "lost the supervisor; another goes on",
                };
                self.screen.push(Step::new(Kind::Delay, news));
            }
        }
        Ok(())
    }

    /// A chat prints each turn's end as it comes.
    fn note_in_chat(&mut self, event: &Event) -> Outcome {
        let Some(chat) = &mut self.chat else { return Ok(()) };
        chat.note(event);
        match event.data.as_ref().filter(|_| event.session == self.watch.session) {
            Some(Data::TurnCompleted(turn)) if self.events.is_none() => {
                self.screen.clear();
                output::answer(&turn.answer)?;
            }
            Some(Data::TurnFailed(turn)) => {
                self.screen.push(Step::new(Kind::Failed, &turn.message))
            }
            _ => {}
        }
        Ok(())
    }

    /// Agents of the past get none.
    async fn open_panes(&mut self) {
        if let Some(panes) = self.panes.as_mut().filter(|_| self.watch.extent == Extent::Live)
            && let Err(warning) = panes.serve(&self.progress.live_subagents()).await
        {
            self.screen.push(Step::new(Kind::Warning, warning));
        }
    }

    async fn act_on(&mut self, input: Input) {
        match (input, &mut self.chat) {
            (Input::Answer(question, answer), _) => self.send(&question, answer).await,
            (Input::Message(text), Some(chat)) => {
                let said = chat.say(&self.connection, self.watch.caller.clone(), text).await;
                said.unwrap_or_else(|problem| output::warn(&format!("not sent: {problem}")));
            }
            (Input::End, Some(chat)) => chat.end_input(),
            (Input::Message(_) | Input::End, None) => {}
        }
    }

    fn suggest_resuming(&self, problem: Problem) -> Problem {
        match problem.hint {
            Some(_) => problem,
            None => {
                problem.hint(format!("`stell resume {}` goes on from here", self.watch.session))
            }
        }
    }

    /// A question whose answer does not arrive stays open, and so is asked again.
    async fn send(&mut self, question: &Question, answer: Answer) {
        let mut sessions = self.connection.sessions();
        let sent = match answer {
            Answer::Permission(request) => sessions.answer(request).await.map(drop),
            Answer::Words(request) => sessions.respond(request).await.map(drop),
        };
        match sent {
            Ok(()) => self.progress.settle(question),
            Err(status) => output::warn(&format!("not answered: {}", Problem::from(status))),
        }
    }
}
