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

/// Two tables, so that an executable which only inspects calls links none of the code that runs them.
macro_rules! tools {
    ($($tool:ty,)*) => {
        const TOOLS: &[Entry] = &[$(Entry::of::<$tool>()),*];
        const STARTS: &[Start] = &[$(start_as::<$tool>),*];
    };
}

tools! {
    read_file::ReadFile,
    write_file::WriteFile,
    edit_file::EditFile,
    apply_patch::ApplyPatch,
    list_dir::ListDir,
    glob::Glob,
    grep::Grep,
    run_shell::RunShell,
    read_notebook::ReadNotebook,
    notebook_edit::NotebookEdit,
    create_document::CreateDocument,
    render_page::RenderPage,
    git_status::GitStatus,
    git_diff::GitDiff,
    git_log::GitLog,
    git_branch::GitBranch,
    git_add::GitAdd,
    git_commit::GitCommit,
}

/// Every tool, in a fixed order.
pub fn specs() -> impl Iterator<Item = Spec> {
    TOOLS.iter().map(|entry| entry.spec)
}

/// Checks a call's arguments and says what it would do, without any I/O.
pub fn inspect(tool: &str, arguments: &str) -> Result<Inspection, Error> {
    (TOOLS[index_of(tool)?].inspect)(arguments)
}

/// Checks a call's arguments, and gives the future that runs it.
pub(crate) fn start<'a>(tool: &str, arguments: &str, call: Call<'a>) -> Result<Running<'a>, Error> {
    STARTS[index_of(tool)?](arguments, call)
}

fn index_of(tool: &str) -> Result<usize, Error> {
    let index = TOOLS.iter().position(|entry| entry.spec.name == tool);
    index.ok_or_else(|| Error::UnknownTool(text::headline(tool)))
}

struct Entry {
    spec: Spec,
    inspect: fn(&str) -> Result<Inspection, Error>,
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
            inspect: |arguments| Ok(parse_arguments::<T>(T::NAME, arguments)?.inspect()),
        }
    }
}

type Running<'a> = Pin<Box<dyn Future<Output = Result<Output, Failure>> + Send + 'a>>;
type Start = for<'a> fn(&str, Call<'a>) -> Result<Running<'a>, Error>;

fn start_as<'a, T: Tool>(arguments: &str, call: Call<'a>) -> Result<Running<'a>, Error> {
    Ok(Box::pin(parse_arguments::<T>(T::NAME, arguments)?.run(call)))
}

/// Models that fill in every field send an empty string for one that they mean to leave out.
fn given(field: Option<&str>) -> Option<&str> {
    field.filter(|text| !text.trim().is_empty())
}
