//! Having the user write a text in their own editor.

use std::{env, fs, io};

use encoding_rs::UTF_8;
use stell_proto::Problem;
use tempfile::TempPath;
use tokio::process::Command;

/// Gives what the user has made of `text`, and the file that holds it.
pub async fn edit(text: &str) -> Result<(String, TempPath), Problem> {
    let named = |name: &str| env::var(name).ok().filter(|editor| !editor.trim().is_empty());
    let editor = named("VISUAL").or_else(|| named("EDITOR")).unwrap_or_else(|| "vi".into());
    run(editor.trim(), text).await.map_err(|error| {
        Problem::failed(format!("the editor {editor:?} failed: {error}"))
            .hint("nothing has changed; set VISUAL or EDITOR to choose another")
    })
}

async fn run(editor: &str, text: &str) -> io::Result<(String, TempPath)> {
    let file = tempfile::Builder::new().prefix("stell-").suffix(".md").tempfile()?.into_temp_path();
    fs::write(&file, text)?;
    // As for git, the variable is a command line, such as `code --wait`.
    let line = format!("{editor} \"$1\"");
    let status = Command::new("sh").args(["-c", &line, "sh"]).arg(&file).status().await?;
    if !status.success() {
        return Err(io::Error::other(status.to_string()));
    }
    let saved = UTF_8.decode(&fs::read(&file)?).0.replace("\r\n", "\n");
    Ok((saved, file))
}
