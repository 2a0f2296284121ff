//! What a client wants of a turn, checked and ready to be logged.

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, Image, Overrides, Prompt, TurnStarted, UserMessage};

use crate::supervisor::Supervisor;

#[derive(Debug, Default)]
pub(crate) struct Order {
    /// The events that tell the agent what to do. With none, a failed turn goes on.
    pub(crate) words: Vec<Data>,
    pub(crate) overrides: Overrides,
    pub(crate) unattended: bool,
}

impl Order {
    pub(crate) fn of(supervisor: &Supervisor, prompt: Prompt) -> Result<Self, Problem> {
        let Prompt { text, overrides, unattended, images } = prompt;
        let overrides = overrides.unwrap_or_default();
        if text.trim().is_empty() {
            return Err(Problem::invalid("the prompt is empty"));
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
        let message = UserMessage { text, images, author: Author::User.into() };
        Ok(Self { words: vec![Data::UserMessage(message)], overrides, unattended })
    }

    /// Whether it can join this turn with none of its flags going unheeded.
    pub(super) fn fits(&self, turn: &TurnStarted) -> bool {
        fn agree<T: Default + PartialEq>(given: &T, in_force: &T) -> bool {
            *given == T::default() || given == in_force
        }
        let (given, limits) = (&self.overrides, turn.overrides.clone().unwrap_or_default());
        agree(&given.model, &turn.model)
            && agree(&given.mode, &turn.mode)
            && agree(&given.sandbox, &turn.sandbox)
            && agree(&given.max_steps, &limits.max_steps)
            && agree(&given.max_tokens, &limits.max_tokens)
            && agree(&given.max_cost, &limits.max_cost)
    }

    pub(super) fn text(&self) -> &str {
        match self.words.first() {
            Some(Data::UserMessage(message)) => &message.text,
            _ => "",
        }
    }
}
