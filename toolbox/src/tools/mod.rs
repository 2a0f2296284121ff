//! The list of tools, and dispatch by name.

mod apply_patch;
mod create_document;
mod edit_file;
mod git_add;
mod git_branch;
mod git_commit;
mod git_diff;
mod git_log;
mod git_status;
mod glob;
mod grep;
mod list_dir;
mod notebook_edit;
mod read_file;
mod read_notebook;
mod render_page;
mod run_shell;
mod write_file;

use std::pin::Pin;

pub use self::run_shell::tells_of_failure;
use crate::error::Failure;
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Error, Inspection, Output, Spec, parse_arguments, schema_of, text};

const TOOLS: &[Entry] = &[
    Entry::of::<read_file::ReadFile>(),
    Entry::of::<write_file::WriteFile>(),
    Entry::of::<edit_file::EditFile>(),
    Entry::of::<apply_patch::ApplyPatch>(),
    Entry::of::<list_dir::ListDir>(),
    Entry::of::<glob::Glob>(),
    Entry::of::<grep::Grep>(),
    Entry::of::<run_shell::RunShell>(),
    Entry::of::<read_notebook::ReadNotebook>(),
    Entry::of::<notebook_edit::NotebookEdit>(),
    Entry::of::<create_document::CreateDocument>(),
    Entry::of::<render_page::RenderPage>(),
    Entry::of::<git_status::GitStatus>(),
    Entry::of::<git_diff::GitDiff>(),
    Entry::of::<git_log::GitLog>(),
    Entry::of::<git_branch::GitBranch>(),
    Entry::of::<git_add::GitAdd>(),
    Entry::of::<git_commit::GitCommit>(),
];

/// Every tool, in a fixed order.
pub fn specs() -> impl Iterator<Item = Spec> {
    TOOLS.iter().map(|entry| entry.spec)
}

/// Checks a call's arguments and says what it would do, without any I/O.
pub fn inspect(tool: &str, arguments: &str) -> Result<Inspection, Error> {
    Ok(parse(tool, arguments)?.inspect())
}

pub(crate) fn parse(tool: &str, arguments: &str) -> Result<Box<dyn AnyTool>, Error> {
    let entry = TOOLS.iter().find(|entry| entry.spec.name == tool);
    (entry.ok_or_else(|| Error::UnknownTool(text::headline(tool)))?.parse)(arguments)
}

struct Entry {
    spec: Spec,
    parse: fn(&str) -> Result<Box<dyn AnyTool>, Error>,
}

impl Entry {
    const fn of<T: Tool>() -> Self {
        Self {
            spec: Spec {
                name: T::NAME,
                description: T::DESCRIPTION,
                schema: schema_of::<T>,
                work: T::WORK,
                listed: T::LISTED,
            },
            parse: |arguments| Ok(Box::new(parse_arguments::<T>(T::NAME, arguments)?)),
        }
    }
}

type Running<'a> = Pin<Box<dyn Future<Output = Result<Output, Failure>> + Send + 'a>>;

/// A [`Tool`] whose type has been forgotten.
pub(crate) trait AnyTool: Send {
    fn inspect(&self) -> Inspection;
    fn run(self: Box<Self>, call: Call<'_>) -> Running<'_>;
}

impl<T: Tool> AnyTool for T {
    fn inspect(&self) -> Inspection {
        Tool::inspect(self)
    }

    fn run(self: Box<Self>, call: Call<'_>) -> Running<'_> {
        Box::pin(Tool::run(*self, call))
    }
}

/// Models that fill in every field send an empty string for one that they mean to leave out.
fn given(field: Option<&str>) -> Option<&str> {
    field.filter(|text| !text.trim().is_empty())
}
