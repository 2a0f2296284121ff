//! Programs that run other programs, and how to find the command inside.

use super::options::{Argument, Syntax};
use super::{find, listed, shells};
use crate::shell::{Piece, Word};

/// What a wrapper runs.
#[derive(Debug)]
pub(crate) struct Wrapping {
    pub(crate) inner: Vec<Inner>,
    pub(crate) start: Start,
    /// Whether the wrapper does nothing of its own that would need approval.
    pub(crate) is_transparent: bool,
}

#[derive(Debug)]
pub(crate) enum Inner {
    Command {
        words: Vec<Word>,
        assignments: usize,
    },
    /// Shell source.
    Line(Word),
    /// Shell source on standard input.
    StandardInput,
}

/// Where the inner command starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Start {
    SameShell,
    Child,
    /// In a child with another working directory.
    Elsewhere,
}

/// Wrappers of the form `NAME [OPTION]… [OPERAND]… COMMAND`: names, syntax and number of operands.
const PREFIXES: [(&str, Syntax, usize); 15] = [
    ("builtin command nohup setsid busybox unbuffer caffeinate", Syntax::FLAGS, 0),
    ("exec", Syntax::new("a:", ""), 0),
    ("env", Syntax::new("a:u:C:P:S:", "argv0 unset chdir split-string"), 0),
    ("nice", Syntax::new("n:", "adjustment"), 0),
    ("ionice", Syntax::new("c:n:", "class classdata"), 0),
    ("time", Syntax::new("f:o:", "format output"), 0),
    ("timeout", Syntax::new("k:s:", "kill-after signal"), 1),
    ("stdbuf", Syntax::new("e:i:o:", "error input output"), 0),
    ("taskset chrt chroot", Syntax::FLAGS, 1),
    ("flock", Syntax::new("E:w:", "conflict-exit-code timeout wait"), 1),
    ("strace ltrace", Syntax::new("e:o:p:s:u:E:P:", ""), 0),
    ("watch", Syntax::new("n:q:d::", "interval equexit"), 0),
    (
        "sudo doas",
        Syntax::new("g:h:p:r:t:u:C:D:R:T:U:", "chdir chroot group host prompt role type user"),
        0,
    ),
    (
        "xargs",
        Syntax::new(
            "a:d:n:s:E:I:L:P:e::i::l::",
            "arg-file delimiter max-args max-chars max-procs process-slot-var",
        ),
        0,
    ),
    // After `time` or `!` the grammar takes reserved words for programs.
    ("! { if then elif else while until do coproc", Syntax::FLAGS, 0),
];

pub(crate) fn unwrap(name: &str, arguments: &[Word]) -> Option<Wrapping> {
    let opaque = |inner, start| Some(Wrapping { inner, start, is_transparent: false });
    match name {
        "sh" | "bash" | "dash" | "ash" | "ksh" | "zsh" | "fish" => {
            Some(shells::unwrap(name, arguments))
        }
        "eval" => {
            let line = joined(arguments.strip_prefix(&["--".into()]).unwrap_or(arguments));
            Some(Wrapping { inner: vec![line], start: Start::SameShell, is_transparent: true })
        }
        "source" | "." => opaque(shells::script_file(arguments.first()), Start::SameShell),
        "trap" => {
            let action = Syntax::FLAGS.leading(arguments).1.first();
            opaque(action.cloned().map(Inner::Line).into_iter().collect(), Start::Child)
        }
        "alias" => {
            let value = |word: &Word| Some(Inner::Line(word.after(word.prefix().find('=')? + 1)));
            opaque(arguments.iter().filter_map(value).collect(), Start::Child)
        }
        "su" | "script" => {
            let options = Syntax::new("c:", "command").scan(arguments);
            let lines = options.filter(|option| option.is_any("c command"));
            let lines = lines.filter_map(|option| option.value().cloned().map(Inner::Line));
            opaque(lines.collect(), Start::Child)
        }
        "find" => Some(find::unwrap(arguments)),
        _ => {
            let &(_, syntax, operands) = PREFIXES.iter().find(|(names, ..)| listed(name, names))?;
            Some(prefix(name, syntax.leading(arguments), operands))
        }
    }
}

fn prefix(name: &str, (options, rest): (Vec<Argument<'_>>, &[Word]), operands: usize) -> Wrapping {
    let option = |names| options.iter().rfind(|option| option.is_any(names));
    // An operand that may split may hold the start of the command, too.
    let skipped = rest.iter().take(operands).take_while(|word| !word.may_split()).count();
    let rest = &rest[skipped..];

    let inner = match (name, rest) {
        ("command", _) if option("v V").is_some() => None,
        ("env", _) if let Some(split) = option("S split-string").and_then(Argument::value) => {
            Some(joined(&[&["env".into(), split.clone()], rest].concat()))
        }
        ("sudo" | "doas", []) if option("s i shell login").is_some() => Some(Inner::StandardInput),
        (_, []) => None,
        ("env", [dash, rest @ ..]) if dash.is("-") => Some(command_with_assignments(rest)),
        ("flock", [flag, line, ..]) if flag.is_any("-c --command") => {
            Some(Inner::Line(line.clone()))
        }
        ("coproc", [_name, brace, rest @ ..]) if brace.is("{") => {
            Some(command_with_assignments(rest))
        }
        ("watch", _) => Some(joined(rest)),
        ("xargs", _) => Some(xargs(rest, option("I i replace"))),
        _ if listed(name, "builtin command exec nice nohup stdbuf timeout") => {
            Some(command(rest.to_vec()))
        }
        _ => Some(command_with_assignments(rest)),
    };
    let start = match name {
        "builtin" | "command" | "time" | "{" => Start::SameShell,
        "chroot" => Start::Elsewhere,
        "env" if option("C chdir").is_some() => Start::Elsewhere,
        "sudo" if option("D i chdir login").is_some() => Start::Elsewhere,
        _ => Start::Child,
    };
    let is_transparent = match name {
        "builtin" | "command" | "nice" | "nohup" | "stdbuf" | "timeout" => true,
        "exec" => options.is_empty(),
        "env" => option("a P S argv0 split-string").is_none(),
        "time" => option("o output").is_none(),
        "xargs" => option("process-slot-var").is_none(),
        _ => false,
    };
    Wrapping { inner: inner.into_iter().collect(), start, is_transparent }
}

pub(super) fn command(words: Vec<Word>) -> Inner {
    Inner::Command { words, assignments: 0 }
}

fn command_with_assignments(words: &[Word]) -> Inner {
    let assignments = words.iter().take_while(|word| word.prefix().contains('=')).count();
    Inner::Command { words: words.to_vec(), assignments }
}

fn joined(words: &[Word]) -> Inner {
    let spaced = words.iter().flat_map(|word| [word.pieces(), &[Piece::Text(" ".into())]].concat());
    Inner::Line(spaced.collect())
}

fn xargs(words: &[Word], replace: Option<&Argument<'_>>) -> Inner {
    let marker = replace.map(|option| option.value().map_or(Some("{}"), Word::literal));
    command(match marker {
        None => [words, &[Piece::Words.into()]].concat(),
        Some(Some(marker)) => words.iter().map(|word| word.with_holes_at(marker)).collect(),
        Some(None) => vec![Piece::Words.into()],
    })
}
