//! The first events of a top session's turn.

use std::sync::Arc;

use stell_extensions::{Context, Invocation};
use stell_permissions::Mode;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    self, Author, Overrides, SessionWarning, TaskCreated, TurnStarted, WikiWork,
};
use tokio_util::sync::CancellationToken;

use super::Order;
use crate::agent::Agent;
use crate::run::Run;
use crate::session::{Occupation, Session, State};
use crate::setup::{Setup, Wire};
use crate::supervisor::Supervisor;
use crate::tasks::agenda::Agenda;
use crate::tasks::draft::{self, Origin};
use crate::tasks::{self, roles, workflow};
use crate::wiki;
use crate::words::message;

const PLAN_MODE: &str = include_str!("plan_mode.md");
const PLAN_MODE_OVER: &str = "Plan mode is over: you may change files.";
const COORDINATOR: &str = include_str!("coordinator.md");
const COORDINATOR_OVER: &str = "You are no longer only the coordinator: you may change files.";

/// A turn that has all it needs to begin.
pub(super) struct Start {
    setup: Setup,
    events: Vec<Data>,
}

/// What the agent is told when it goes from one mode to another.
pub(super) fn mode_notice(from: v1::Mode, to: v1::Mode) -> Option<Data> {
    let text = match (from, to) {
        (_, v1::Mode::Plan) => PLAN_MODE,
        (v1::Mode::Plan, _) => PLAN_MODE_OVER,
        _ => return None,
    };
    Some(message(Author::Stell, text))
}

impl Start {
    /// Finds all that could be wrong with the order, for a session in this state.
    pub(super) fn plan(setup: Setup, mut order: Order, state: &State) -> Result<Self, Problem> {
        let command = Invocation::parse(order.text()).and_then(|it| setup.library.command(it.name));
        let command =
            command.filter(|it| it.context == Context::Inline && order.overrides.model.is_empty());
        let model = match command.and_then(|command| roles::model(&setup, command.model.as_deref()))
        {
            Some(model) => Ok(model),
            None => setup.routes().map(|routes| routes[0].name().to_owned()),
        };
        let wiki = match &order.workflow {
            Some(call) => wiki::turn::work_of(call)?,
            None if order.words.is_empty() => wiki::turn::rest_of(state),
            None => None,
        };
        let model = match wiki {
            // It may find nothing to write.
            Some(WikiWork { build: false, .. }) => model.unwrap_or_default(),
            _ => model.and_then(|it| setup.usable_routes(&it, &order.overrides).map(|_| it))?,
        };
        order.overrides.coordinator |= setup.settings.agents.coordinator;
        let (agenda, mode) = (agenda(&setup, &order, state)?, setup.settings.mode);
        let Order { request, words, overrides, unattended, stays_open, trigger, .. } = order;
        let Overrides { verify, coordinator, .. } = overrides.clone();
        let started = TurnStarted {
            model,
            mode: mode.to_wire(),
            sandbox: setup.settings.sandbox.level.to_wire(),
            overrides: Some(overrides),
            unattended,
            tasks: agenda.len() as u32,
            stays_open,
            top_turn_seq: 0,
            request,
            trigger,
            wiki,
        };
        let was_coordinator =
            state.turn.started.overrides.as_ref().is_some_and(|it| it.coordinator);
        let notices = [
            (!verify.is_empty()).then(|| tasks::announce_check(&verify)),
            coordinator.then(|| COORDINATOR.to_owned()),
            (was_coordinator && !coordinator).then(|| COORDINATOR_OVER.to_owned()),
        ];
        // A turn that only compacts, or sees to a teammate, has nothing to tell the model.
        let has_request =
            words.iter().any(|it| matches!(it, Data::UserMessage(_))) && started.has_leader();
        let notices = notices.into_iter().flatten().filter(|_| has_request);
        let is_news = has_request || (mode == Mode::Plan) != (state.turn.mode == v1::Mode::Plan);

        let mode_notice = mode_notice(state.turn.mode, started.mode()).filter(|_| is_news);
        let mut events = vec![Data::TurnStarted(started)];
        events.extend(words);
        events.extend(state.jobs.news(None));
        events.extend(mode_notice);
        events.extend(notices.map(|text| message(Author::Stell, &text)));
        let warnings = setup.warnings.iter().cloned();
        events.extend(warnings.map(|message| Data::SessionWarning(SessionWarning { message })));
        events.extend(agenda.into_iter().map(Data::TaskCreated));
        Ok(Self { setup, events })
    }

    pub(super) fn go(
        self,
        supervisor: &Arc<Supervisor>,
        session: &Arc<Session>,
        created: Option<Data>,
        (cancel, occupation): (CancellationToken, Occupation),
    ) -> Result<(), Problem> {
        supervisor.store.save_environment(&session.id, &self.setup.stored_environment())?;
        session.append(created.into_iter().chain(self.events))?;
        Agent::top(Run::new(supervisor, session, self.setup), session, cancel)?.spawn(occupation);
        Ok(())
    }
}

/// The tasks of a turn that no model leads.
fn agenda(setup: &Setup, order: &Order, state: &State) -> Result<Vec<TaskCreated>, Problem> {
    let (flags, most) = (&order.overrides, setup.settings.agents.max_count);
    let too_many =
        || Problem::invalid(format!("that is more subagents than agents.max_count ({most})"));
    let Agenda { drafts, kind } = match &order.workflow {
        Some(call) => Agenda { drafts: workflow::load(setup, call)?, ..Agenda::default() },
        None if flags.best_of > most.into() => return Err(too_many()),
        None => Agenda::of_attempts(order.text(), flags, state.summary.session.usage.is_some()),
    };
    if drafts.len() > most.into() {
        return Err(too_many());
    }
    draft::enter(drafts, Origin { kind, ..Origin::default() }, state, setup, flags)
}
