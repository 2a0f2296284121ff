//! What a forge's agent starts from: a server on an official SDK, and its brief.

use std::env;

use stell_package::MANIFEST;
use stell_proto::Problem;
use stell_proto::v1::ForgeLanguage;
use stell_proto::worker::v1::file_change::Content;
use stell_proto::worker::v1::{FileChange, FileKind};
use stell_workspace::{TreeId, Trees};

use super::SCAFFOLD;
use super::openapi::Document;
use crate::setup::Setup;

const PYTHON_HTTP: &str =
    r#"server.run("streamable-http", host="127.0.0.1", port=int(os.environ.get("PORT", "8000")))"#;

#[derive(Debug)]
pub(super) struct Template<'a> {
    /// A package's, and so safe in code of any kind.
    pub(super) name: &'a str,
    pub(super) language: ForgeLanguage,
    pub(super) http: bool,
    pub(super) document: Option<Document>,
}

impl Template<'_> {
    fn is_typescript(&self) -> bool {
        self.language == ForgeLanguage::Typescript
    }

    /// The program that fetches the SDK and starts the server.
    fn runner(&self) -> &'static str {
        if self.is_typescript() { "npm" } else { "uv" }
    }

    /// Without it no trial could pass, and no agent could mend that.
    pub(super) fn require_runner(&self, setup: &Setup) -> Result<(), Problem> {
        let (runner, path) = (self.runner(), setup.variables().get("PATH"));
        let mut folders = path.into_iter().flat_map(env::split_paths);
        if folders.any(|folder| folder.join(runner).is_file()) {
            return Ok(());
        }
        let hint = match self.is_typescript() {
            true => "install Node 22.6 or later, or use --language python",
            false => "install it (https://docs.astral.sh/uv/), or use --language typescript",
        };
        Err(Problem::failed(format!("the server needs {runner}, which is not on PATH")).hint(hint))
    }

    pub(super) fn brief(&self) -> String {
        let language = match self.is_typescript() {
            true => include_str!("brief/typescript.md"),
            false => include_str!("brief/python.md"),
        };
        let document = self.document.as_ref().map(|document| {
            include_str!("brief/openapi.md").replace("{{file}}", document.file_name)
        });
        include_str!("brief/brief.md")
            .replace("{{language}}", language.trim_end())
            .replace("{{openapi}}", &document.unwrap_or_default())
    }

    fn files(&self) -> Vec<(String, String)> {
        let mut files = vec![
            (MANIFEST, include_str!("template/manifest.json")),
            (".gitignore", include_str!("template/ignore")),
        ];
        let args = if self.is_typescript() {
            let (http, stdio) =
                (include_str!("template/http.ts"), include_str!("template/stdio.ts"));
            files.extend([
                ("main.ts", if self.http { http } else { stdio }),
                ("server.ts", include_str!("template/server.ts")),
                ("package.json", include_str!("template/package.json")),
                ("start.sh", include_str!("template/start.sh")),
            ]);
            r#"["run", "--silent", "start"]"#
        } else {
            files.push(("server.py", include_str!("template/server.py")));
            r#"["run", "--quiet", "--script", "server.py"]"#
        };
        let slots = [
            ("{{name}}", self.name),
            ("{{runner}}", self.runner()),
            ("{{args}}", args),
            ("{{transport}}", if self.http { "http" } else { "stdio" }),
            ("{{serve}}", if self.http { PYTHON_HTTP } else { "server.run()" }),
        ];
        let fill = |text: &str| {
            slots.iter().fold(text.to_owned(), |text, &(slot, value)| text.replace(slot, value))
        };
        let document = self.document.iter();
        let document = document.map(|it| (format!("{SCAFFOLD}/{}", it.file_name), it.text.clone()));
        files
            .into_iter()
            .map(|(path, text)| (path.to_owned(), fill(text)))
            .chain(document)
            .collect()
    }

    /// As a tree, which the agent's own worker will write.
    pub(super) fn store(&self, trees: &Trees) -> Result<TreeId, Problem> {
        let mut edits = Vec::new();
        for (path, text) in self.files() {
            edits.extend(trees.admit(FileChange {
                path: path.into_bytes(),
                kind: FileKind::Regular.into(),
                content: Some(Content::Data(text.into_bytes())),
                ..FileChange::default()
            })?);
        }
        Ok(trees.update(trees.empty()?, edits)?)
    }
}

#[cfg(test)]
mod tests {
    use stell_package::Transport;

    use super::super::work::Work;
    use super::*;

    #[test]
    fn each_template_is_a_package_without_the_users_document() {
        let folder = tempfile::tempdir().unwrap();
        let trees = Trees::open(folder.path(), None).unwrap();
        for language in [ForgeLanguage::Python, ForgeLanguage::Typescript] {
            for (http, transport) in [(false, Transport::Stdio), (true, Transport::Http)] {
                let document = Some(Document { file_name: "openapi.yaml", text: "{{a}}".into() });
                let template = Template { name: "pets", language, http, document };

                let package = Work::read(&trees, template.store(&trees).unwrap()).unwrap().package;

                assert_eq!(package.manifest().name, "pets");
                assert_eq!(package.manifest().transport, Some(transport));
                for file in package.files() {
                    assert!(
                        !String::from_utf8_lossy(&file.content).contains("{{"),
                        "{}",
                        file.path
                    );
                }
                assert!(template.brief().contains("forge/openapi.yaml"));
                assert!(!template.brief().contains("{{"));
            }
        }
    }
}
