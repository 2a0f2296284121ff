//! PDF, by Chromium.

use std::ffi::OsStr;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::Regex;

use super::{Made, Manuscript, Press, Problem, abridged};

/// It comes before the document's own text, which can only tighten the policy. That binds only what
/// follows it, so our script runs and no other. Without the base, a relative link would lead into
/// the scratch folder.
const HEAD: &str = concat!(
    r#"<!doctype html><meta charset="utf-8"><script>"#,
    include_str!("fit.js"),
    r#"</script><meta http-equiv="Content-Security-Policy" "#,
    r#"content="default-src 'none'; img-src data:; font-src data:; "#,
    r#"style-src data: 'unsafe-inline'"><base href="about:blank"><style>"#,
    include_str!("print.css"),
    "</style>",
);

/// No policy stops a `<meta>` from sending the browser on to another file.
static META: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)<meta\b").expect("the pattern is valid"));

/// The browser would prefer these images, which the page does not hold, to the one that it does.
static SRCSET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(<(?:img|source)\b[^>]*?\s)srcset\b").expect("the pattern is valid")
});

impl Press<'_> {
    pub(crate) async fn print(&self, manuscript: &Manuscript) -> Result<Made, Problem> {
        let missing = |it: stell_chromium::Missing| Problem::Missing {
            what: it.to_string(),
            hint: stell_chromium::INSTALL,
        };
        let (setting, path) = (self.bench.browser.as_deref(), OsStr::new(self.search_path()));
        let browser = stell_chromium::find(setting, path).map_err(missing)?;
        let html = manuscript.html(|_, file| {
            let content = BASE64_STANDARD.encode(&file.content);
            format!("data:{};charset=utf-8;base64,{content}", file.media_type)
        });
        self.put("page.html", sealed(&html)).await?;

        let mut command = self.command(&browser);
        command.envs(stell_chromium::variables(self.folder.path())).args(stell_chromium::flags());
        command.args(["--no-pdf-header-footer", "--generate-pdf-document-outline"]);
        command.args(["--print-to-pdf=made.pdf", "page.html"]);
        let printed = self.run("the browser", command).await.map_err(advised)?;
        // It reports success whatever became of the page.
        let content = self.take("made.pdf").await.map_err(|_| {
            Problem::content(format!("the browser printed no page: {}", abridged(&printed)))
        })?;
        Ok(Made { content, warnings: abridged(&manuscript.warnings) })
    }
}

/// A page that runs no script of its own, and loads nothing but what it holds.
fn sealed(html: &str) -> String {
    let html = SRCSET.replace_all(html, "${1}data-srcset");
    format!("{HEAD}{}", META.replace_all(&html, "<link"))
}

fn advised(problem: Problem) -> Problem {
    match &problem {
        Problem::Failed { printed, .. } => match stell_chromium::advice(printed) {
            Some(advice) => Problem::content(format!("{problem}\n{advice}")),
            None => problem,
        },
        _ => problem,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_cannot_send_the_browser_elsewhere() {
        let page = sealed("<META/http-equiv=refresh content='0;other.txt'><svg><metadata/></svg>");
        let own = page.strip_prefix(HEAD).unwrap();
        assert_eq!(own, "<link/http-equiv=refresh content='0;other.txt'><svg><metadata/></svg>");
    }

    #[test]
    fn an_image_is_shown_from_its_src() {
        let page = sealed("<source srcset=a><img src=b SRCSET='c 2x'> srcset");
        let own = page.strip_prefix(HEAD).unwrap();
        assert_eq!(own, "<source data-srcset=a><img src=b data-srcset='c 2x'> srcset");
    }
}
