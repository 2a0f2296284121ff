//! `render_page`: shows one page of a document as it would be printed.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Failure;
use crate::files::read_whole;
use crate::press::{Format, Press, Problem};
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Image, Inspection, Output, Work};

#[derive(Deserialize, JsonSchema)]
pub(super) struct RenderPage {
    path: String,
    /// Which page, slide or sheet, counted from 1; by default the first.
    page: Option<usize>,
}

impl Tool for RenderPage {
    const NAME: &str = "render_page";
    const DESCRIPTION: &str = "See one page, slide or sheet of a PDF, DOCX, PPTX or XLSX document \
        as an image: to check its layout, or to read a scan. Of a large sheet, it shows the top \
        left corner.";
    const WORK: Work = Work::Reads;
    const LISTED: bool = false;

    fn inspect(&self) -> Inspection {
        Inspection::reading(&self.path)
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        let stopped = |problem: Problem| problem.stops("render", &self.path);
        let format = Format::of(&self.path).map_err(stopped)?;
        let path = self.path.clone();
        let document = call
            .with_files(move |files| {
                let target = files.target(&path)?;
                read_whole(&files.open_to_show(target)?, target)
            })
            .await?;
        let page = self.page.unwrap_or(1).max(1);
        let press = Press::new(call.bench).map_err(stopped)?;
        let rendered = press.render(document, format, page).await.map_err(stopped)?;
        let image = Image { media_type: rendered.media_type.to_owned(), data: rendered.picture };
        let text = format!("{}, {} {page} of {}.", self.path, format.unit(), rendered.pages);
        Ok(Output { text, images: vec![image] })
    }
}
