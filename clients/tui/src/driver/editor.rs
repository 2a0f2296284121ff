//! Writing a message in the user's own editor.

use std::{fs, io};

use stell_proto::Problem;
use stell_proto::v1::Caller;
use tokio::process::Command;

use crate::state::exchange::Outcome;

pub(super) async fn edit(caller: &Caller, text: &str) -> Outcome<String> {
    let named = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| caller.environment.get(name));
    let editor = named.map(|it| it.trim()).find(|it| !it.is_empty()).unwrap_or("vi");
    run(editor, text).await.map_err(|error| {
        Problem::failed(format!("the message is unchanged, because of `{editor}`: {error}"))
            .hint("VISUAL or EDITOR names the editor")
    })
}

async fn run(editor: &str, text: &str) -> io::Result<String> {
    let file = tempfile::Builder::new().prefix("stell-").suffix(".md").tempfile()?;
    fs::write(&file, text)?;
    // As for git, the variable is a command line, such as `code --wait`.
    let line = format!("{editor} \"$1\"");
    let status = Command::new("sh").args(["-c", &line, "sh"]).arg(file.path()).status().await?;
    if !status.success() {
        return Err(io::Error::other(format!("it ended with {status}")));
    }
    Ok(String::from_utf8_lossy(&fs::read(&file)?).trim_start_matches('\u{feff}').to_owned())
}
