//! `git_branch`: lists, creates, switches to and deletes branches.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Failure;
use crate::git::{Exclusions, Git, Revision, Words};
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Work};

#[derive(Deserialize, JsonSchema)]
pub(super) struct GitBranch {
    /// By default `create` with a name, and `list` without.
    action: Option<Action>,
    /// The branch.
    name: Option<Revision>,
    /// For `create`: the commit to start at; by default HEAD.
    start: Option<Revision>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    List,
    Create,
    Switch,
    Delete,
}

impl GitBranch {
    fn words(&self) -> Words {
        let [name, start] = [&self.name, &self.start].map(|it| it.as_ref()?.name());
        // Git refuses an empty name, whereas without one it would take `start` for the name.
        let required = name.unwrap_or_default();
        match self.action.unwrap_or(if name.is_some() { Action::Create } else { Action::List }) {
            Action::List => Words::of(&["branch", "--list", "-vv"]),
            Action::Create => Words::of(&["branch", required]).and(start),
            Action::Switch => Words::of(&["switch", required]),
            Action::Delete => Words::of(&["branch", "-d", required]),
        }
    }
}

impl Tool for GitBranch {
    const NAME: &str = "git_branch";
    const DESCRIPTION: &str = "List git branches, create one (without switching to it), switch \
        to one, or delete one that is merged.";
    const WORK: Work = Work::Runs;
    const LISTED: bool = false;

    fn inspect(&self) -> Inspection {
        self.words().inspection()
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        let none = Exclusions::default();
        Ok(none.annotate(Git(call).act(&self.words(), &none).await?, "Done."))
    }
}
