//! A picture of one page, by Poppler, after LibreOffice has made a PDF of an Office file.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::sync::Mutex;

use super::{Format, Press, Problem, Program};
use crate::converter::{self, Input};
use crate::text;

const POPPLER: &str = "install Poppler, with `apt install poppler-utils` or `brew install poppler`";
const PDFINFO: Program = Program { name: "pdfinfo", install: POPPLER };
const PDFTOPPM: Program = Program { name: "pdftoppm", install: POPPLER };
const LIBREOFFICE: Program = Program {
    name: "LibreOffice (soffice)",
    install: "install it, with `apt install libreoffice-writer libreoffice-calc \
        libreoffice-impress python3` or `brew install --cask libreoffice`",
};
const MAC_APP: &str = "/Applications/LibreOffice.app/Contents/MacOS/soffice";

const PDF: &str = "document.pdf";
/// Even noise of this size is small enough for a model, as a JPEG.
const PIXELS: &str = "1400";
const KEPT_BYTES: usize = 16 << 20;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');

#[derive(Debug)]
pub(crate) struct Rendered {
    pub(crate) picture: Vec<u8>,
    pub(crate) media_type: &'static str,
    pub(crate) pages: usize,
}

/// The PDF that LibreOffice made last, by a hash of its document, since that takes seconds and an
/// agent looks at one page after another. Its lock also keeps to one LibreOffice at a time.
#[derive(Debug, Default)]
pub(crate) struct LastExport {
    hasher: RandomState,
    pdf: Mutex<Option<(u64, Vec<u8>)>>,
}

impl Press<'_> {
    /// `page` counts from 1.
    pub(crate) async fn render(
        &self,
        document: Vec<u8>,
        format: Format,
        page: usize,
    ) -> Result<Rendered, Problem> {
        let (pdftoppm, pdfinfo) = (self.require(&PDFTOPPM)?, self.require(&PDFINFO)?);
        match format {
            Format::Pdf => self.put(PDF, document).await?,
            _ => self.export_once(document, format).await?,
        }
        let mut command = self.command(&pdfinfo);
        command.arg(PDF);
        let about = self.run(PDFINFO.name, command).await.map_err(locked)?;
        let count = |line: &str| line.strip_prefix("Pages:")?.trim().parse::<usize>().ok();
        let pages = about.lines().rev().find_map(count).unwrap_or(0);
        if page > pages {
            let all = text::count(pages, format.unit());
            return Err(Problem::content(format!("it has only {all}")));
        }

        // A sheet is one page of any size, which could not be read if it were shrunk.
        let size = match format {
            Format::Xlsx => {
                let unit = user_unit(&self.take(PDF).await?, page).unwrap_or(1);
                format!("-r {} -W {PIXELS} -H {PIXELS}", 96 * u32::from(unit))
            }
            _ => format!("-scale-to {PIXELS}"),
        };
        let draw = |kind: &str| {
            let (mut command, page) = (self.command(&pdftoppm), page.to_string());
            command.args([kind, "-singlefile", "-f", page.as_str(), "-l", page.as_str()]);
            command.args(size.split(' ')).args([PDF, "page"]);
            self.run(PDFTOPPM.name, command)
        };
        draw("-png").await?;
        let picture = self.take("page.png").await?;
        if crate::image_type(&picture).is_ok() {
            return Ok(Rendered { picture, media_type: "image/png", pages });
        }
        draw("-jpeg").await?;
        Ok(Rendered { picture: self.take("page.jpg").await?, media_type: "image/jpeg", pages })
    }

    async fn export_once(&self, document: Vec<u8>, format: Format) -> Result<(), Problem> {
        let last = &self.bench.last_export;
        let hash = last.hasher.hash_one((&document, format.extension()));
        let mut kept = last.pdf.lock().await;
        if let Some((_, pdf)) = kept.as_ref().filter(|(of, _)| *of == hash) {
            return self.put(PDF, pdf).await;
        }
        self.export(document, format).await?;
        *kept = Some((hash, self.take(PDF).await?)).filter(|(_, pdf)| pdf.len() <= KEPT_BYTES);
        Ok(())
    }

    async fn export(&self, document: Vec<u8>, format: Format) -> Result<(), Problem> {
        let document = converter::convert(self.bench, "strip-svg", Input::Bytes(document)).await?;
        let app = || Some(PathBuf::from(MAC_APP)).filter(|app| app.exists());
        let soffice = self.find("soffice").or_else(|| self.find("libreoffice")).or_else(app);
        let soffice = soffice.ok_or_else(|| LIBREOFFICE.missing())?;

        let source = format!("document.{}", format.extension());
        self.put(&source, document).await?;
        self.put("kit.py", include_str!("kit.py")).await?;
        tokio::fs::create_dir_all(self.path("profile/user")).await?;
        self.put("profile/user/registrymodifications.xcu", include_str!("office.xcu")).await?;
        let mut command = self.exporter(&soffice, &source, format);
        // It leaves its own temporary files behind.
        command.env("TMPDIR", self.folder.path());
        let printed = match self.run("LibreOffice", command).await {
            Ok(_) if self.path(PDF).exists() => return Ok(()),
            Ok(printed) | Err(Problem::Failed { printed, .. }) => printed,
            Err(other) => return Err(other),
        };
        Err(Problem::content(format!(
            "LibreOffice could not open it. It may be damaged; if not, ask the user to {}\n{}",
            LIBREOFFICE.install,
            super::abridged(&printed)
        )))
    }

    /// `soffice` stops unless it can make a Unix socket in `/tmp`, which most sandboxes refuse. Its
    /// library needs none, but has to be called from somewhere.
    fn exporter(&self, soffice: &Path, source: &str, format: Format) -> Command {
        let (filter, options) = match format {
            Format::Xlsx => ("calc", r#"{"SinglePageSheets":{"type":"boolean","value":"true"}}"#),
            Format::Pptx => {
                ("impress", r#"{"ExportHiddenSlides":{"type":"boolean","value":"true"}}"#)
            }
            Format::Docx | Format::Pdf => ("writer", "{}"),
        };
        let url = |name: &str| {
            let path = self.path(name);
            format!("file://{}", utf8_percent_encode(&path.to_string_lossy(), ESCAPED))
        };
        if let Some((library, python)) = library_beside(soffice).zip(self.find("python3")) {
            let mut command = self.command(&python);
            command.args(["-I", "kit.py"]).arg(library);
            command.args([url("profile"), url(source), url(PDF)]).arg(options);
            return command;
        }
        let mut command = self.command(soffice);
        command.arg(format!("-env:UserInstallation={}", url("profile")));
        command.args(["--headless", "--norestore", "--convert-to"]);
        command.arg(format!("pdf:{filter}_pdf_Export:{options}")).arg(source);
        command
    }
}

fn locked(problem: Problem) -> Problem {
    match &problem {
        Problem::Failed { printed, .. } if printed.contains("Incorrect password") => {
            Problem::content("it is encrypted with a password; ask the user for a copy without one")
        }
        _ => problem,
    }
}

/// LibreOffice measures a page of over 200 inches in units of several points, which Poppler takes
/// for one. It writes its pages in order, and does not pack them.
fn user_unit(pdf: &[u8], page: usize) -> Option<u16> {
    let starts = pdf.find_iter("/Type/Page").map(|start| &pdf[start..]);
    let object = starts.filter(|it| !it.starts_with(b"/Type/Pages")).nth(page - 1)?;
    let (_, unit) = object.split_once_str("endobj")?.0.split_once_str("/UserUnit ")?;
    unit[..unit.find_not_byteset("0123456789")?].to_str().ok()?.parse().ok()
}

fn library_beside(soffice: &Path) -> Option<PathBuf> {
    let real = soffice.canonicalize().ok()?;
    let libraries = ["libsofficeapp.so", "libmergedlo.so"].map(|name| real.with_file_name(name));
    libraries.into_iter().find(|library| library.exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_long_sheet_is_measured_in_larger_units() {
        let pdf = b"<</Type/Pages>>endobj <</Type/Page/Contents 2 0 R>>endobj
            <</Type/Page/MediaBox[0 0 44.8 11250]\n/UserUnit 12/Contents 5 0 R>>endobj";
        assert_eq!([1, 2, 3].map(|page| user_unit(pdf, page)), [None, Some(12), None]);
    }
}
