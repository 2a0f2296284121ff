//! `apply_patch`: changes several files at once, or none of them.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Failure;
use crate::files::Files;
use crate::patch::{Action, Changeset, Operation, Patch};
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Risk, Work};

#[derive(Deserialize, JsonSchema)]
pub(super) struct ApplyPatch {
    #[schemars(with = "String")]
    patch: Patch,
}

impl Tool for ApplyPatch {
    const NAME: &str = "apply_patch";
    const DESCRIPTION: &str = "Change several files or places at once, all or nothing. Takes a \
        unified diff, or:\n\
        *** Begin Patch\n\
        *** Update File: PATH\n\
        @@ optional line above the hunk\n context\n-old\n+new\n\
        *** Add File: PATH\n+line\n\
        *** Delete File: PATH\n\
        *** End Patch";
    const WORK: Work = Work::Edits;

    fn inspect(&self) -> Inspection {
        let paths = self.patch.paths();
        Inspection::new(&paths.join(", "), Risk::Write(paths))
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        call.with_files(move |files| match self.apply(files) {
            Ok(()) => Ok(self.patch.0.iter().map(describe).collect::<String>().into()),
            Err(failure @ Failure::PartlyPatched { .. }) => Err(failure),
            Err(cause) => Err(Failure::NotPatched(cause.into())),
        })
        .await
    }
}

impl ApplyPatch {
    fn apply(&self, files: &Files) -> Result<(), Failure> {
        let mut changeset = Changeset::new(files);
        self.patch.0.iter().try_for_each(|operation| changeset.plan(operation))?;
        changeset.commit()
    }
}

fn describe(Operation { path, action, .. }: &Operation) -> String {
    match action {
        Action::Add => format!("Added {path}.\n"),
        Action::Update => format!("Updated {path}.\n"),
        Action::Delete => format!("Deleted {path}.\n"),
        Action::MoveTo(destination) => format!("Moved {path} to {destination}.\n"),
    }
}
