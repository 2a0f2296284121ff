//! What holds on when a client comes back to a session: the model, mode and sandbox that were
//! chosen for its last turn. Otherwise coming back would lift a restriction.

use crate::v1::Overrides;
use crate::v1::event::Data;

impl Overrides {
    /// Folds a session's own events into what was chosen for its last turn.
    pub fn note_choices(&mut self, data: &Data) {
        match data {
            Data::TurnStarted(turn) => {
                *self = Self::default().or(&turn.overrides.clone().unwrap_or_default());
            }
            Data::ModeChanged(change) => self.mode = change.mode,
            _ => {}
        }
    }

    /// These, with the model, mode and sandbox of `other` where they name none.
    #[must_use]
    pub fn or(&self, other: &Self) -> Self {
        Self {
            model: if self.model.is_empty() { other.model.clone() } else { self.model.clone() },
            mode: if self.mode == 0 { other.mode } else { self.mode },
            sandbox: if self.sandbox == 0 { other.sandbox } else { self.sandbox },
            ..self.clone()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::v1::{Mode, ModeChanged, SandboxLevel, TurnStarted};

    #[test]
    fn the_last_turns_choices_fill_in_for_flags_and_its_limits_do_not() {
        let (mode, sandbox) = (Mode::Ask.into(), SandboxLevel::ReadOnly.into());
        let last = Overrides { model: "a/b".into(), sandbox, max_steps: 1, ..Default::default() };
        let turn = TurnStarted { overrides: Some(last), ..Default::default() };
        let mut chosen = Overrides::default();
        chosen.note_choices(&Data::TurnStarted(turn));
        chosen.note_choices(&Data::ModeChanged(ModeChanged { mode }));

        let flags = Overrides { model: "c/d".into(), ..Default::default() };
        assert_eq!(flags.or(&chosen), Overrides { mode, sandbox, ..flags.clone() });
        assert_eq!(chosen.max_steps, 0);
    }
}
