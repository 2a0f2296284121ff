//! `notebook_edit`: replaces, inserts or deletes one cell of a Jupyter notebook.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Failure;
use crate::files::{Files, read_whole};
use crate::notebook::{Cell, CellType, Notebook, Problem};
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Work};

#[derive(Deserialize, JsonSchema)]
pub(super) struct NotebookEdit {
    path: String,
    /// The cell's number, from 1. An inserted cell takes this number; one past the last appends.
    cell: usize,
    /// By default replace.
    action: Option<Action>,
    /// The cell's whole new text. Not needed to delete.
    source: Option<String>,
    /// By default a replaced cell keeps its type, and an inserted one is code.
    cell_type: Option<CellType>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    #[default]
    Replace,
    Insert,
    Delete,
}

impl Tool for NotebookEdit {
    const NAME: &str = "notebook_edit";
    const DESCRIPTION: &str = "Replace, insert or delete one cell of a Jupyter notebook (.ipynb). \
        A replaced cell loses its outputs.";
    const WORK: Work = Work::Edits;
    const LISTED: bool = false;

    fn inspect(&self) -> Inspection {
        Inspection::writing(&self.path)
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        call.with_files(move |files| self.edit(files)).await
    }
}

impl NotebookEdit {
    fn edit(&self, files: &Files) -> Result<Output, Failure> {
        let Self { path, cell, .. } = self;
        let action = self.action.unwrap_or_default();
        if self.source.is_none() && action != Action::Delete {
            return Err(Failure::edit(path, "give the cell's new text as `source`"));
        }
        let target = files.target(path)?;
        let content = read_whole(&files.open_to_change(target)?, target)?;
        let edited =
            self.apply(action, &content).map_err(|problem| Failure::edit(path, problem))?;
        files.save_edit(target, &edited)?;
        Ok(Output::from(match action {
            Action::Replace => format!("Replaced cell {cell} of {path}."),
            Action::Insert => format!("Inserted cell {cell} in {path}. Later numbers rise by 1."),
            Action::Delete => format!("Deleted cell {cell} of {path}. Later numbers fall by 1."),
        }))
    }

    fn apply(&self, action: Action, content: &[u8]) -> Result<Vec<u8>, Problem> {
        let notebook = Notebook::parse(content)?;
        let rewritten = |mut cell: Cell| {
            cell.rewrite(self.source.as_deref().unwrap_or_default(), self.cell_type);
            cell
        };
        match action {
            Action::Replace => notebook.replacing(self.cell, &rewritten(notebook.cell(self.cell)?)),
            Action::Insert => notebook.inserting(self.cell, &rewritten(notebook.new_cell())),
            Action::Delete => notebook.deleting(self.cell),
        }
    }
}
