//! A server's name, which no other server, draft or running forge may have.

use std::sync::Mutex;

use stell_proto::Problem;
use tonic::Code;

use crate::mcp::packages::require_free_name;
use crate::setup::Setup;
use crate::supervisor::Supervisor;

/// Held from the look at a name until it is taken.
pub(super) static NAMING: Mutex<()> = Mutex::new(());

const WORDS: usize = 3;
const LONGEST_WORD: usize = 16;
const FILLER: [&str; 16] = [
    "a", "an", "and", "for", "from", "in", "it", "mcp", "my", "of", "our", "server", "that", "the",
    "to", "with",
];

pub(super) fn require_free(
    supervisor: &Supervisor,
    setup: &Setup,
    name: &str,
) -> Result<(), Problem> {
    require_free_name(setup, name)?;
    let mut running = supervisor.sessions.occupied().into_iter();
    match running.find(|it| it.created().forge.is_some_and(|forge| forge.name == name)) {
        Some(other) => {
            let clash = format!("session {} is writing a server {name:?} already", other.id);
            Err(Problem::new(Code::AlreadyExists, clash).hint("choose another name with --name"))
        }
        None => Ok(()),
    }
}

/// The first words of its purpose, and a number if that name is taken.
pub(super) fn choose(supervisor: &Supervisor, setup: &Setup, purpose: &str) -> String {
    let stem = stem(purpose);
    let numbered = (2..100).map(|number| format!("{stem}-{number}"));
    let mut names = [stem.clone()].into_iter().chain(numbered);
    names.find(|name| require_free(supervisor, setup, name).is_ok()).unwrap_or_else(|| stem.clone())
}

fn stem(purpose: &str) -> String {
    let purpose = purpose.to_ascii_lowercase();
    let is_telling = |word: &&str| {
        word.is_ascii() && (1..=LONGEST_WORD).contains(&word.len()) && !FILLER.contains(word)
    };
    let words = purpose.split(|c: char| !c.is_alphanumeric()).filter(is_telling);
    match Vec::from_iter(words.take(WORDS)).join("-") {
        stem if stem.is_empty() => "forged".to_owned(),
        stem => stem,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_is_made_of_the_first_words_that_tell_something() {
        let purposes = ["An MCP server for the Oslo tram times, live", "查询天气", "../Größe x"];
        assert_eq!(purposes.map(super::stem), ["oslo-tram-times", "forged", "x"]);
    }
}
