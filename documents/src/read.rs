//! The text of a document, as Markdown. The format is told by the content alone.

mod baseline;
mod cell;
mod container;
mod labels;
mod markup;
mod numbering;
mod numerals;
mod office;
mod package;
mod pdf;
mod pdf_bullets;
mod pdf_order;
mod sheets;
mod slide_numbering;
#[cfg(test)]
mod tests;
mod text;

use std::fmt::Display;

use zip::result::ZipError;

use self::container::Format;
use self::package::UNPACKED_BYTES;

/// Each reads on from "cannot read report.pdf: ".
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("it is encrypted with a password; ask the user for a copy without one")]
    Encrypted,
    #[error("it is damaged or cut off ({0}); get a whole copy")]
    Damaged(String),
    #[error(
        "it is scanned: its pages are pictures, with no text. See a page with render_page, which \
         tool_search finds, or run OCR on the file, as with ocrmypdf"
    )]
    Scanned,
    #[error("it unpacks to more than {} MiB; work on it with run_shell", UNPACKED_BYTES >> 20)]
    UnpacksTooFar,
    #[error(
        "it is {format}, and only PDF, DOCX, XLSX and PPTX are read; make a copy as {instead}, \
         as with LibreOffice, or ask the user for one"
    )]
    OtherFormat { format: &'static str, instead: &'static str },
}

impl Refusal {
    fn damaged(cause: impl Display) -> Self {
        Self::Damaged(text::excerpt(&cause.to_string()))
    }
}

impl From<ZipError> for Refusal {
    fn from(error: ZipError) -> Self {
        Self::damaged(error)
    }
}

/// Empty if and only if `file` is no document, as most ZIP archives are not.
pub(crate) fn text_of(file: Vec<u8>) -> Result<String, Refusal> {
    let text = match container::identify(&file)? {
        None => return Ok(String::new()),
        Some(Format::Pdf) => pdf::read(&file)?,
        Some(Format::Docx(package)) => office::read_docx(package)?,
        Some(Format::Pptx(package)) => office::read_pptx(package)?,
        Some(Format::Xlsx(package)) => sheets::read(package)?,
    };
    Ok(text.finish())
}
