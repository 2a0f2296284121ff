//! DOCX and PPTX, by pandoc.

use super::references::Enclosure;
use super::{Format, Made, Manuscript, Press, Problem, Program, abridged};
use crate::converter::{self, Input};

const PANDOC: Program = Program {
    name: "pandoc",
    install: "install pandoc 2.17 or later, with `apt install pandoc` or `brew install pandoc`",
};

impl Press<'_> {
    pub(crate) async fn typeset(
        &self,
        manuscript: &Manuscript,
        format: Format,
    ) -> Result<Made, Problem> {
        let kind = format.extension();
        let (reference, made) = (format!("reference.{kind}"), format!("made.{kind}"));
        self.pandoc(&["--output", &reference, "--print-default-data-file", &reference]).await?;
        let plain = Input::Bytes(self.take(&reference).await?);
        self.put(&reference, converter::convert(self.bench, "restyle", plain).await?).await?;

        for (index, image) in manuscript.enclosures.iter().enumerate() {
            self.put(&name_of(index, image), &image.content).await?;
        }
        // Pandoc takes a heading of this class for a copy of <title>, and drops it.
        self.put("page.html", manuscript.html(name_of).replace(r#"<h1 class="title""#, "<h1"))
            .await?;
        self.put("seal.lua", include_str!("seal.lua")).await?;
        // The reader fetches frames unless it is sandboxed, and the writers do not work if they are.
        let reading = ["--sandbox", "--lua-filter=seal.lua", "--output=page.json", "page.html"];
        let left_out = self.pandoc(&reading).await.map_err(too_old)?;

        self.put("tidy.lua", include_str!("tidy.lua")).await?;
        self.put("tables.lua", include_str!("tables.lua")).await?;
        let mut arguments = vec!["page.json", "--lua-filter=tables.lua", "--lua-filter=tidy.lua"];
        if format == Format::Pptx {
            self.put("slides.lua", include_str!("slides.lua")).await?;
            arguments.extend(["--lua-filter=slides.lua", "--slide-level=2"]);
        }
        arguments.extend(["--reference-doc", reference.as_str(), "--output", made.as_str()]);
        let printed = self.pandoc(&arguments).await?;
        let warnings = abridged(&format!("{}{left_out}{printed}", manuscript.warnings));
        let mut content = self.take(&made).await?;
        if format == Format::Docx {
            content = converter::convert(self.bench, "fit-pictures", Input::Bytes(content)).await?;
        }
        Ok(Made { content, warnings })
    }

    async fn pandoc(&self, arguments: &[&str]) -> Result<String, Problem> {
        let mut command = self.command(&self.require(&PANDOC)?);
        command.args(arguments);
        self.run(PANDOC.name, command).await
    }
}

/// The only names that `seal.lua` lets an image have.
fn name_of(index: usize, image: &Enclosure) -> String {
    format!("image-{}.{}", index + 1, image.extension)
}

fn too_old(problem: Problem) -> Problem {
    match &problem {
        Problem::Failed { printed, .. } if printed.contains("--sandbox") => {
            Problem::Missing { what: "this pandoc is too old".to_owned(), hint: PANDOC.install }
        }
        _ => problem,
    }
}
