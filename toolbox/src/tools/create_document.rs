//! `create_document`: makes a DOCX, PPTX or PDF file from Markdown or HTML, or an XLSX from tables.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::given;
use crate::converter::{self, Input};
use crate::disk::{self, Access, nofollow};
use crate::error::Failure;
use crate::files::{Files, read_whole};
use crate::press::{self, Format, Made, Manuscript, Press, Problem};
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Risk, Work, Workbench};

#[derive(Deserialize, JsonSchema)]
pub(super) struct CreateDocument {
    /// Its ending sets the format: .docx, .pptx, .pdf or .xlsx.
    path: String,
    /// GitHub's Markdown. Front matter may give a title, subtitle, author and date.
    markdown: Option<String>,
    /// Its CSS counts only in a PDF. No script runs.
    html: Option<String>,
    /// A Markdown or HTML file to take the content from.
    source: Option<String>,
    /// The content of an .xlsx file.
    sheets: Option<Vec<Sheet>>,
}

// The converter checks the cells, and can name a wrong one by its address.
#[derive(Deserialize, Serialize, JsonSchema)]
struct Sheet {
    name: Option<String>,
    /// The columns' titles, which take row 1.
    header: Option<Vec<String>>,
    /// A string always stays text, even "=1+1" or "007". Null is an empty cell.
    #[schemars(schema_with = "rows")]
    rows: Vec<Vec<Value>>,
    /// An Excel number format for each column, such as "#,##0.00" or "0%"; "" for none.
    formats: Option<Vec<String>>,
}

fn rows(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "items": {"type": "array", "items": {"anyOf": [
        {"type": "string"},
        {"type": "number"},
        {"type": "boolean"},
        {"type": "object", "properties": {
            "formula": {"type": "string", "description": "Such as =SUM(B2:B9)"},
            "date": {"type": "string", "description": "2031-01-31 or 2031-01-31T09:30"}
        }}
    ]}}})
}

enum Content {
    Text(Manuscript),
    /// As JSON.
    Sheets(Vec<u8>),
}

impl Tool for CreateDocument {
    const NAME: &str = "create_document";
    const DESCRIPTION: &str = "Make a styled Word (DOCX), PowerPoint (PPTX) or PDF document from \
        one of markdown, html or source, or an Excel (XLSX) spreadsheet from sheets. Images are \
        local files, named from the source's folder or else the working directory. In slides, \
        `##` starts a slide and `#` a section, <div class=\"notes\"> holds a speaker's notes, and \
        what does not fit goes on to another slide. <div class=\"page-break\"></div> starts a \
        page. Check the result with render_page.";
    const WORK: Work = Work::Edits;
    const LISTED: bool = false;

    fn inspect(&self) -> Inspection {
        match given(self.source.as_deref()) {
            Some(source) => {
                Inspection::new(&self.path, Risk::Convert([source.to_owned(), self.path.clone()]))
            }
            None => Inspection::writing(&self.path),
        }
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        let format = Format::of(&self.path).map_err(|problem| self.stopped(problem))?;
        let this = Arc::new(self);
        let reader = Arc::clone(&this);
        let content = call.with_files(move |files| reader.content(format, files)).await?;
        let made = make(content, format, call.bench).await.map_err(|it| this.stopped(it))?;
        call.with_files(move |files| this.save(&made, files)).await
    }
}

impl CreateDocument {
    fn stopped(&self, problem: Problem) -> Failure {
        problem.stops("make", &self.path)
    }

    fn content(&self, format: Format, files: &Files) -> Result<Content, Failure> {
        // What would refuse the result refuses before the work.
        files.open_if_present(files.target(&self.path)?)?;
        let refuse = |problem: &str| Err(self.stopped(Problem::content(problem)));
        let sheets = self.sheets.as_deref().filter(|sheets| !sheets.is_empty());
        let texts = [&self.markdown, &self.html, &self.source].map(|text| given(text.as_deref()));
        let here = || files.bench.directory.clone();
        let (html, base) = match (format, sheets, texts) {
            (Format::Xlsx, Some(sheets), [None, None, None]) => {
                let json = serde_json::to_vec(sheets).map_err(io::Error::from);
                return json.map(Content::Sheets).map_err(|error| self.stopped(error.into()));
            }
            (Format::Xlsx, ..) => return refuse("give sheets, and no markdown, html or source"),
            (_, None, [Some(markdown), None, None]) => (press::from_markdown(markdown), here()),
            (_, None, [None, Some(html), None]) => (html.to_owned(), here()),
            (_, None, [None, None, Some(source)]) => read_source(source, files)?,
            _ => return refuse("give exactly one of markdown, html and source, and no sheets"),
        };
        let manuscript = Manuscript::gather(&html, &base, format, files);
        manuscript.map(Content::Text).map_err(|problem| self.stopped(problem))
    }

    fn save(&self, made: &Made, files: &Files) -> Result<Output, Failure> {
        let target = files.target(&self.path)?;
        let done = if files.open_if_present(target)?.is_some() { "Replaced" } else { "Created" };
        let version = disk::save(target, &made.content, Access::Usual)
            .map_err(Failure::io("write", target))?;
        files.bench.ledger.record(target, version);
        let said =
            format!("{done} {} ({} bytes).\n{}", self.path, made.content.len(), made.warnings);
        Ok(said.trim_end().to_owned().into())
    }
}

/// Its HTML, and the folder at which its images' names start.
fn read_source(source: &str, files: &Files) -> Result<(String, PathBuf), Failure> {
    let target = files.target(source)?;
    let file = nofollow::read(target).map_err(Failure::io("open", target))?;
    let bytes = read_whole(&file, target)?;
    let mut decoded =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&bytes[..]);
    let mut text = String::new();
    let refuse = |problem: &str| Err(Problem::content(problem).stops("read", source));
    if decoded.read_to_string(&mut text).is_err() || text.contains('\0') {
        return refuse("it is not Markdown or HTML in UTF-8 or UTF-16; iconv converts other text");
    }
    if text.trim().is_empty() {
        return refuse("it is empty");
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let name = source.to_ascii_lowercase();
    let is_html = [".html", ".htm", ".xhtml"].iter().any(|ending| name.ends_with(ending));
    let html = if is_html { text } else { press::from_markdown(&text) };
    Ok((html, target.parent().map(Path::to_owned).unwrap_or_default()))
}

async fn make(content: Content, format: Format, bench: &Workbench) -> Result<Made, Problem> {
    match content {
        Content::Sheets(json) => {
            let content = converter::convert(bench, "xlsx", Input::Bytes(json)).await?;
            Ok(Made { content, warnings: String::new() })
        }
        Content::Text(text) if format == Format::Pdf => Press::new(bench)?.print(&text).await,
        Content::Text(text) => Press::new(bench)?.typeset(&text, format).await,
    }
}
