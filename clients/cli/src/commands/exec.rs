//! `stell exec`: one turn, in a new session or an old one.

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use stell_connection::read_images;
use stell_proto::Problem;
use stell_proto::v1::Prompt;

use super::Client;
use crate::failure::Outcome;
use crate::launch::Launch;
use crate::target;
use crate::terminal::output;

const MAX_PROMPT_BYTES: u64 = 4 << 20;

/// Give the agent a task, and print its answer
///
/// The answer goes to stdout and progress to stderr. On a terminal you are asked before whatever
/// needs approval; without one it is denied, and the agent goes on. Ctrl-C cancels the turn. If this
/// command ends in any other way the turn goes on, and `stell attach` picks it up.
#[derive(Debug, Args)]
#[command(short_flag = 'p')]
pub(crate) struct Exec {
    /// What to do, or a slash command; `-` reads it from stdin
    ///
    /// Stdin may hold up to 4 MiB. A slash command that only reports, such as `/mcp`, is printed
    /// and starts no turn.
    prompt: String,
    /// Send stdin after the prompt, as in `git diff | stell exec "review this" -`
    #[arg(value_name = "-", value_parser = ["-"], hide_possible_values = true)]
    stdin: Option<String>,
    /// Show the model this PNG, JPEG, GIF or WebP file; it may be given several times
    ///
    /// Each may have up to 3.5 MB and 8,000 pixels a side, and all together up to 7 MiB.
    #[arg(long = "image", value_name = "FILE", value_hint = ValueHint::FilePath)]
    images: Vec<PathBuf>,
    #[command(flatten)]
    launch: Launch,
}

impl Client for Exec {
    async fn run(self) -> Outcome {
        // Images are this machine's files, and the directory of a remote caller is not.
        let directory = self.launch.place.caller()?.directory;
        let directory = if target::is_remote() { "." } else { directory.as_str() };
        let images = read_images(directory.as_ref(), &self.images)?;
        if self.prompt != "-" && self.stdin.is_none() && stdin_is_fed() {
            output::warn("stdin is not sent; add `-` after the prompt to send it");
        }
        let text = prompt_text(self.prompt, self.stdin.is_some(), io::stdin())?;
        self.launch.run(Prompt { text, images, ..Prompt::default() }).await
    }
}

/// It is never read unasked: a script's loop may need it, and a pipe may never close.
fn stdin_is_fed() -> bool {
    let stdin = fs::metadata("/dev/stdin");
    stdin.is_ok_and(|it| it.file_type().is_fifo() || (it.is_file() && it.len() > 0))
}

fn prompt_text(argument: String, with_stdin: bool, stdin: impl Read) -> Result<String, Problem> {
    let text = match &*argument {
        "-" => read_prompt(stdin)?,
        _ if with_stdin => format!("{argument}\n\n{}", read_prompt(stdin)?),
        _ => argument,
    };
    if text.trim().is_empty() {
        return Err(Problem::invalid("the prompt is empty")
            .hint(r#"say what to do, as in `stell exec "fix the failing test"`"#));
    }
    Ok(text)
}

fn read_prompt(stdin: impl Read) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    let length = stdin
        .take(MAX_PROMPT_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Problem::failed(format!("cannot read the prompt from stdin: {error}")))?;
    if length as u64 > MAX_PROMPT_BYTES {
        return Err(Problem::invalid("the prompt on stdin is longer than 4 MiB")
            .hint("put the text in a file, and name that in the prompt"));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stdin_is_read_only_for_a_dash_and_may_hold_any_bytes() {
        assert_eq!(prompt_text("-".into(), false, &b"caf\xe9"[..]).unwrap(), "caf\u{fffd}");
        assert_eq!(prompt_text("hello".into(), false, io::repeat(b'x')).unwrap(), "hello");
    }

    #[test]
    fn a_blank_or_endless_prompt_is_wrong_usage() {
        assert!(prompt_text("-".into(), false, io::repeat(b'x').take(MAX_PROMPT_BYTES)).is_ok());
        let endless = prompt_text("-".into(), false, io::repeat(b'x'));
        for refused in [endless, prompt_text(" \n".into(), false, io::empty())] {
            assert_eq!(refused.unwrap_err().code, tonic::Code::InvalidArgument);
        }
    }
}
