//! What a client wants of a turn, checked and ready to be logged.

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Author, Image, McpForge, Mode, Overrides, Prompt, Trigger, TurnStarted, UserMessage,
    WorkflowCall,
};

use crate::session::Session;
use crate::supervisor::Supervisor;
use crate::tasks::check::own;

#[derive(Debug, Default)]
pub(crate) struct Order {
    /// The events that tell the agent what to do. With none, a failed turn goes on.
    pub(crate) words: Vec<Data>,
    pub(crate) overrides: Overrides,
    pub(crate) unattended: bool,
    pub(crate) stays_open: bool,
    pub(crate) workflow: Option<WorkflowCall>,
    /// The id of the client's request, where the words have no place for that.
    pub(crate) request: String,
    /// Set if no client gives the order, but a schedule or a goal.
    pub(crate) trigger: Option<Trigger>,
    /// Set for the first turn of a session that is to write an MCP server.
    pub(crate) forge: Option<McpForge>,
}

impl Order {
    pub(crate) fn of(supervisor: &Supervisor, prompt: Prompt) -> Result<Self, Problem> {
        let Prompt { mut text, overrides, unattended, images, workflow, stays_open } = prompt;
        let overrides = overrides.unwrap_or_default();
        own::command(&overrides.verify)?;
        if let Some(WorkflowCall { name, parameters }) = &workflow {
            let parameters = parameters.iter().map(|(name, value)| format!(" {name}={value}"));
            text = format!("Run the workflow {name}{}", parameters.collect::<String>());
        }
        if text.trim().is_empty() {
            return Err(Problem::invalid("the prompt is empty"));
        } else if overrides.best_of > 0 && (workflow.is_some() || !images.is_empty()) {
            return Err(Problem::invalid("--best-of takes neither a workflow nor images"));
        } else if overrides.across.len() > overrides.best_of as usize {
            return Err(Problem::invalid("--across names more models than --best-of has attempts"));
        } else if !(0.0..f64::INFINITY).contains(&overrides.max_cost) {
            return Err(Problem::invalid("the limit on cost is not a positive number"));
        }
        let keep = |(number, image): (u32, Image)| {
            let media_type = stell_toolbox::image_type(&image.data)
                .map_err(|why| Problem::invalid(format!("cannot attach image {number}: {why}")))?;
            let blob = supervisor.store.save_blob(&image.data)?;
            Ok(Image { media_type: media_type.to_owned(), blob, data: Vec::new() })
        };
        let images = (1..).zip(images).map(keep).collect::<Result<_, Problem>>()?;
        let message =
            UserMessage { text, images, author: Author::User.into(), ..Default::default() };
        let words = vec![Data::UserMessage(message)];
        Ok(Self { words, overrides, unattended, stays_open, workflow, ..Self::default() })
    }

    /// For a turn that goes on from the last: the `given` flags, or else that turn's but for its limits.
    pub(crate) fn inheriting(session: &Session, given: Overrides) -> Overrides {
        let (last, mode) = session.read(|state| {
            let turn = &state.turn;
            let last = turn.started.overrides.clone().unwrap_or_default();
            // The user may have accepted a plan, or picked another mode.
            let mode = if turn.mode == turn.started.mode() { last.mode } else { turn.mode.into() };
            (last, mode)
        });
        Overrides {
            model: if given.model.is_empty() { last.model } else { given.model },
            mode: if given.mode == 0 { mode } else { given.mode },
            sandbox: if given.sandbox == 0 { last.sandbox } else { given.sandbox },
            coordinator: given.coordinator || last.coordinator,
            ..given
        }
    }

    /// Whether it can join this turn with none of its flags going unheeded.
    pub(super) fn fits(&self, turn: &TurnStarted, mode: Mode) -> bool {
        fn agree<T: Default + PartialEq>(given: &T, in_force: &T) -> bool {
            *given == T::default() || given == in_force
        }
        let (given, limits) = (&self.overrides, turn.overrides.clone().unwrap_or_default());
        self.workflow.is_none()
            && given.best_of == 0
            && agree(&given.verify, &limits.verify)
            && agree(&given.coordinator, &limits.coordinator)
            && agree(&given.model, &turn.model)
            && agree(&given.mode, &mode.into())
            && agree(&given.sandbox, &turn.sandbox)
            && agree(&given.max_steps, &limits.max_steps)
            && agree(&given.max_tokens, &limits.max_tokens)
            && agree(&given.max_cost, &limits.max_cost)
    }

    pub(crate) fn text(&self) -> &str {
        match self.words.first() {
            Some(Data::UserMessage(message)) => &message.text,
            _ => "",
        }
    }
}
