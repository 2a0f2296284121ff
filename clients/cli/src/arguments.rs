//! Reading the arguments, with an eye on what people type out of habit from other agents.

use std::env;
use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue};
use clap::{Error, Parser, Subcommand};

use crate::Cli;
use crate::commands::Command;

const FLAGS_TIP: &str = "flags go after the command, as in 'stell exec --model MODEL PROMPT'";
const PROMPT_TIP: &str =
    "to give the agent a task, run 'stell exec \"PROMPT\"', or 'stell' for a conversation";

/// Exits if they are wrong, or ask for help.
pub(crate) fn read() -> Cli {
    parse(env::args_os().collect()).unwrap_or_else(|error| error.exit())
}

/// An error quotes the words, so it is made without any token that is among them.
fn parse(words: Vec<OsString>) -> Result<Cli, Error> {
    let masked = |word: &OsString| match word.to_string_lossy().split_once("token=") {
        Some((start, _)) => format!("{start}token=…").into(),
        None => word.clone(),
    };
    parse_after_remote(words.clone()).map_err(|error| {
        parse_after_remote(words.iter().map(masked).collect()).err().unwrap_or(error)
    })
}

/// `--remote` is the one flag that may come before the command, as an alias would put it.
fn parse_after_remote(mut words: Vec<OsString>) -> Result<Cli, Error> {
    let word = |at: usize| words.get(at).and_then(|word| word.to_str());
    let (remote, length) = match (word(1), word(2)) {
        (Some("--remote"), Some(value)) if !value.starts_with('-') => (Some(value), 2),
        (first, _) => (first.and_then(|first| first.strip_prefix("--remote=")), 1),
    };
    let Some(remote) = remote.map(str::to_owned) else { return parse_command(words) };
    words.drain(1..=length);
    let mut cli = parse_command(words)?;
    cli.remote.get_or_insert(remote);
    Ok(cli)
}

fn parse_command(mut words: Vec<OsString>) -> Result<Cli, Error> {
    let error = match Cli::try_parse_from(&words) {
        Ok(cli) => return Ok(cli),
        Err(error) => error,
    };
    let first = words.get(1).map(|word| word.to_string_lossy().into_owned()).unwrap_or_default();
    if Command::has_subcommand(&first) {
        return Err(error);
    }
    match words.iter().take_while(|word| *word != "--").position(|word| word == "-p") {
        // To clap it is a command, which must come first. A mistyped one must not become a prompt.
        Some(at) if first.starts_with('-') || is_sentence(&first) => {
            words[1..=at].rotate_right(1);
            Cli::try_parse_from(&words)
        }
        _ => Err(with_tip(error)),
    }
}

fn with_tip(error: Error) -> Error {
    let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand).cloned()
    else {
        return error;
    };
    let (mut error, tip) = match Command::has_subcommand(&word) {
        true => (error, FLAGS_TIP),
        // After a flag, clap takes any word for a command, and suggests none.
        false => (Cli::try_parse_from(["stell", &word]).err().unwrap_or(error), PROMPT_TIP),
    };
    if is_sentence(&word) {
        error.remove(ContextKind::SuggestedSubcommand);
    }
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}

fn is_sentence(word: &str) -> bool {
    word.contains(char::is_whitespace) || !word.is_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An underscore stands for a space within a word.
    fn parsed(line: &str) -> Result<String, String> {
        let words = line.split(' ').map(|word| word.replace('_', " ").into()).collect();
        parse(words).map(|cli| format!("{cli:?}")).map_err(|error| error.to_string())
    }

    #[test]
    fn dash_p_may_stand_anywhere() {
        let exec = parsed("stell exec fix_it --model a/b --json").unwrap();
        for line in [
            "stell --model a/b -p fix_it --json",
            "stell --json --model a/b fix_it -p",
            "stell fix_it -p --model a/b --json",
        ] {
            assert_eq!(parsed(line).unwrap(), exec, "{line}");
        }
        assert!(parsed("stell sandbox -- mkdir -p a").unwrap().contains("Sandbox"));
    }

    #[test]
    fn remote_may_stand_before_the_command_and_a_misplaced_address_is_not_quoted() {
        let exec = parsed("stell exec a --remote big").unwrap();
        for line in ["stell --remote big exec a", "stell --remote=big -p a"] {
            assert_eq!(parsed(line).unwrap(), exec, "{line}");
        }
        for line in ["stell stells://a:1?token=hush", "stell sessions stells://a:1?token=hush"] {
            let error = parsed(line).unwrap_err();
            assert!(error.contains("stells://a:1") && !error.contains("hush"), "{error}");
        }
    }

    #[test]
    fn a_prompt_without_a_command_is_told_of_exec_and_a_slip_of_its_command() {
        for (line, said, unsaid) in [
            ("stell fix_it", PROMPT_TIP, "similar"),
            ("stell --model a/b fix_it", PROMPT_TIP, "cannot be used"),
            ("stell sesions", "'sessions'", FLAGS_TIP),
            ("stell sesions -p", "'sessions'", FLAGS_TIP),
            ("stell --model a/b exec hello", FLAGS_TIP, PROMPT_TIP),
            ("stell mcp lst", "'list'", PROMPT_TIP),
        ] {
            let error = parsed(line).unwrap_err();
            assert!(error.contains(said) && !error.contains(unsaid), "{line}: {error}");
        }
    }
}
