//! `read_notebook`: shows a Jupyter notebook as cells, without the bulk of its JSON.

use std::io;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Failure;
use crate::files::read_whole;
use crate::notebook::{Notebook, Problem};
use crate::text::{self, Page};
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Work};

#[derive(Deserialize, JsonSchema)]
pub(super) struct ReadNotebook {
    path: String,
    /// The first cell to show, counted from 1.
    offset: Option<usize>,
}

impl Tool for ReadNotebook {
    const NAME: &str = "read_notebook";
    const DESCRIPTION: &str =
        "Read a Jupyter notebook (.ipynb) as numbered cells, with the text of their outputs.";
    const WORK: Work = Work::Reads;
    const LISTED: bool = false;

    fn inspect(&self) -> Inspection {
        Inspection::reading(&self.path)
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        call.with_files(move |files| {
            let target = files.target(&self.path)?;
            let content = read_whole(&files.open_to_show(target)?, target)?;
            self.show(&content).map_err(io::Error::other).map_err(Failure::io("read", target))
        })
        .await
    }
}

impl ReadNotebook {
    fn show(&self, content: &[u8]) -> Result<Output, Problem> {
        let notebook = Notebook::parse(content)?;
        let (mut page, count) = (Page::new(usize::MAX), notebook.cell_count());
        for number in self.offset.unwrap_or(1).max(1)..=count {
            if page.push(&notebook.cell(number)?.show(number)).is_err() {
                page.note(&format!("There are {count} cells. Continue with offset={number}."));
                break;
            }
        }
        if page.lines() == 0 {
            page.note(&format!("The notebook has {}.", text::count(count, "cell")));
        }
        Ok(page.into())
    }
}
