//! What is refused with no question asked: deny rules, hidden paths, catastrophes, and plan mode.

use super::Case;
use crate::act::Act;
use crate::excerpt::excerpt;
use crate::paths::is_disk;
use crate::programs::catastrophe;
use crate::programs::read_only::is_read_only;
use crate::rule::Match;
use crate::{Mode, Place};

impl Case<'_> {
    pub(super) fn refusal(&self) -> Option<String> {
        let checks =
            [Self::denied_by_rule, Self::hidden, Self::catastrophic, Self::against_the_mode];
        checks.iter().find_map(|check| self.acts.iter().find_map(|act| check(self, act)))
    }

    fn denied_by_rule(&self, act: &Act<'_>) -> Option<String> {
        let mut rules = self.scope.rules.deny.iter();
        let rule = rules.find(|rule| rule.restricts(act, self.scope) == Match::Yes)?;
        Some(format!("the rule `{rule}` denies {act}"))
    }

    fn hidden(&self, act: &Act<'_>) -> Option<String> {
        let (Act::Read(file) | Act::Write(file)) = act else { return None };
        let mut paths = [&file.given, &file.real].into_iter();
        let path = paths.find(|path| self.scope.places.place(path) == Place::Hidden)?;
        Some(format!("{} is hidden from agents, as it may hold secrets", excerpt(path.display())))
    }

    fn catastrophic(&self, act: &Act<'_>) -> Option<String> {
        let harm = match act {
            Act::Run(invocation) => catastrophe::of(invocation, self.scope.home)?,
            Act::Write(file) if is_disk(&file.real) => "overwrite a disk",
            Act::Line(_) if self.script.has_fork_bomb => "start processes without end",
            _ => return None,
        };
        Some(format!("{act} would {harm}, which no mode or rule allows"))
    }

    fn against_the_mode(&self, act: &Act<'_>) -> Option<String> {
        match (self.scope.mode, act) {
            (Mode::Plan, _) => may_change_something(act).then(|| {
                format!(
                    "plan mode allows only what is known to be read-only, which {act} is not: \
                     put your plan to the user with `exit_plan_mode`"
                )
            }),
            (mode, Act::LeavePlan) => {
                Some(format!("there is no plan mode to leave: the mode is {mode}, so carry on"))
            }
            _ => None,
        }
    }
}

pub(super) fn may_change_something(act: &Act<'_>) -> bool {
    match act {
        Act::Run(invocation) => !is_read_only(invocation),
        Act::Write(_)
        | Act::Obscure(_)
        | Act::Unread(_)
        | Act::Escalate { .. }
        | Act::Submit { .. }
        | Act::Interact
        | Act::External { .. } => true,
        Act::Tool(_)
        | Act::Named { .. }
        | Act::Read(_)
        | Act::Line(_)
        | Act::Connect { .. }
        | Act::LeavePlan => false,
    }
}
