//! The task of one open session. It takes the editor's requests one at a time, and between them
//! follows the session's events, whichever client caused them.

mod asking;
mod following;
mod menus;
mod turns;

use std::future::pending;

use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{
    CloseSessionResponse, ContentBlock, LoadSessionResponse, NewSessionResponse,
    ResumeSessionResponse, SessionConfigId, SessionConfigOptionValue, SessionId, SessionModeId,
    SessionUpdate,
};
use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::{BoxStream, FuturesUnordered};
use stell_connection::{Connector, Update};
use stell_proto::Problem;
use stell_proto::v1::CloseSessionRequest;
use tokio::sync::mpsc::UnboundedReceiver;

use self::asking::Asked;
use self::menus::Menu;
use self::turns::Waiter;
use crate::choices::Choices;
use crate::editor::{Editor, refuse, respond};
use crate::place::Place;
use crate::transcript::Transcript;

/// How the editor came by the session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Opening {
    New,
    /// It wants the conversation so far.
    Load,
    Resume,
}

#[derive(Debug)]
pub(crate) enum Order {
    Request(Wish, Box<Responder>),
    Cancel,
}

#[derive(Debug)]
pub(crate) enum Wish {
    Prompt(Vec<ContentBlock>),
    Mode(SessionModeId),
    Option(SessionConfigId, SessionConfigOptionValue),
    Close,
}

pub(crate) struct Session {
    id: SessionId,
    connector: Connector,
    editor: Editor,
    place: Place,
    choices: Choices,
    transcript: Transcript,
    /// Unset once the supervisor was told to stop, until the next request.
    updates: Option<BoxStream<'static, Result<Update, Problem>>>,
    /// The checkpoint that the next change starts from. Unset after an undo, which has none.
    checkpoint: Option<u64>,
    /// The turn that the editor's last prompt went to.
    own_turn: Option<u64>,
    /// Prompts that have no response yet.
    waiters: Vec<Waiter>,
    asked: Vec<Asked>,
    /// Lists that are on their way.
    menus: FuturesUnordered<BoxFuture<'static, Result<Menu, Problem>>>,
}

impl Session {
    pub(crate) fn new(
        id: SessionId,
        connector: Connector,
        editor: Editor,
        place: Place,
        choices: Choices,
    ) -> Self {
        Self {
            transcript: Transcript::new(&id.0, place.clone(), editor.has_notices),
            id,
            connector,
            editor,
            place,
            choices,
            updates: None,
            checkpoint: Some(0),
            own_turn: None,
            waiters: Vec::new(),
            asked: Vec::new(),
            menus: FuturesUnordered::new(),
        }
    }

    /// Runs until the editor closes the session, or `orders` end. In that case a turn goes on.
    pub(crate) async fn run(
        mut self,
        opening: Opening,
        responder: Responder,
        mut orders: UnboundedReceiver<Order>,
    ) {
        if let Err(problem) = self.open(opening).await {
            return refuse(responder, problem);
        }
        self.greet(opening, responder);
        loop {
            self.settle();
            let update = async {
                match &mut self.updates {
                    Some(updates) => updates.next().await,
                    None => pending().await,
                }
            };
            tokio::select! {
                order = orders.recv() => match order {
                    Some(Order::Request(Wish::Close, responder)) => {
                        orders.close();
                        return respond(*responder, self.close().await);
                    }
                    Some(Order::Request(Wish::Prompt(blocks), responder)) => {
                        self.prompt(blocks, *responder).await;
                    }
                    Some(Order::Request(Wish::Mode(mode), responder)) => {
                        respond(*responder, self.set_mode(&mode.0).await);
                    }
                    Some(Order::Request(Wish::Option(id, value), responder)) => {
                        respond(*responder, self.set_option(&id.0, value).await);
                    }
                    Some(Order::Cancel) => self.cancel().await,
                    None => break,
                },
                update = update => if let Err(problem) = self.take(update).await {
                    self.lose(problem);
                },
                answer = asking::next_answer(&mut self.asked) => self.deliver(answer).await,
                Some(menu) = self.menus.next() => self.offer(menu),
            }
        }
        // Nobody is left to be told of a failure.
        let _ = self.leave().await;
    }

    async fn open(&mut self, opening: Opening) -> Result<(), Problem> {
        let connection = self.connector.connect().await?;
        if opening == Opening::Load {
            self.replay_origins(&connection).await?;
        }
        self.follow(&connection, opening == Opening::Load).await?;
        self.choices.resume();
        self.fetch_menus(&connection).await;
        for warning in connection.warning().into_iter().chain(self.place.warning(&self.id.0)) {
            self.transcript.warn(&warning);
        }
        Ok(())
    }

    fn greet(&self, opening: Opening, responder: Responder) {
        let (modes, options) = (self.choices.modes(), self.choices.options());
        match opening {
            Opening::New => {
                let response = NewSessionResponse::new(self.id.clone());
                respond(responder, Ok(response.modes(modes).config_options(options)));
            }
            Opening::Load => {
                respond(
                    responder,
                    Ok(LoadSessionResponse::new().modes(modes).config_options(options)),
                );
            }
            Opening::Resume => {
                respond(
                    responder,
                    Ok(ResumeSessionResponse::new().modes(modes).config_options(options)),
                );
            }
        }
    }

    /// Brings the editor up to date with the transcript.
    fn settle(&mut self) {
        self.flush();
        self.put_questions();
        self.end_prompts();
    }

    fn flush(&mut self) {
        for update in self.transcript.take_updates() {
            self.show(update);
        }
    }

    fn show(&self, update: SessionUpdate) {
        self.editor.show(&self.id, update);
    }

    /// A turn that another client started is not the editor's to stop.
    async fn close(&mut self) -> Result<CloseSessionResponse, Problem> {
        let (_, summary) = self.catch_up().await?;
        if self.own_turn == Some(summary.turn_seq) {
            self.cancel().await;
        }
        self.leave().await.map(|()| CloseSessionResponse::new())
    }

    /// It starts no supervisor just to say so.
    async fn leave(&mut self) -> Result<(), Problem> {
        if self.own_turn.is_some()
            && let Some(connection) = self.connector.find().await?
        {
            let (session, caller) = (self.id.to_string(), Some(self.place.caller.clone()));
            connection.sessions().close_session(CloseSessionRequest { session, caller }).await?;
        }
        Ok(())
    }
}
