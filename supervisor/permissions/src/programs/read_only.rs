//! Commands that are known to change nothing.

use super::options::{Argument, Syntax};
use super::{git, listed, text_filters, variables, wrappers};
use crate::shell::{Invocation, Word};

/// No argument makes these write or run anything.
const ALWAYS: &str = ": basename break cat cd cksum cmp column comm continue cut df diff dirname \
    du echo egrep exit expand expr false fgrep fold free grep groups head hexdump id join jq ls \
    md5sum nl nproc od paste popd printenv ps pushd pwd readlink realpath rev seq sha1sum \
    sha256sum sha512sum sleep stat strings tac tail tr true type uname uptime wc which whoami";

/// These are read-only without the options in the last column.
const UNLESS: [(&str, Syntax, &str); 6] = [
    ("base64", Syntax::FLAGS, "o output"),
    ("fd fdfind", Syntax::new("d:e:t:E:", ""), "x X exec exec-batch"),
    ("file", Syntax::FLAGS, "C compile"),
    ("rg", Syntax::new("e:g:t:A:B:C:", "regexp glob"), "pre hostname-bin"),
    ("sort", Syntax::new("k:t:", ""), "o output compress-program"),
    ("tree", Syntax::FLAGS, "o R"),
];

const REPORTS_ITS_VERSION: &str = "bash cc clang cmake gcc git make node npm python python3 ruby";

pub(crate) fn is_read_only(invocation: &Invocation) -> bool {
    let only_assigns = invocation.command().is_empty() && variables::are_harmless(invocation);
    only_assigns
        || genuine(invocation).is_some_and(|(name, arguments)| changes_nothing(name, arguments))
}

/// The program and its arguments, if it is the system's own and no variable alters it.
/// `./ls` and `PATH=. ls` could be anything.
pub(super) fn genuine(invocation: &Invocation) -> Option<(&str, &[Word])> {
    let (name, arguments) = invocation.program()?;
    let folder = invocation.command().first()?.literal()?.strip_suffix(name)?;
    (matches!(folder, "" | "/bin/" | "/usr/bin/") && variables::are_harmless(invocation))
        .then_some((name, arguments))
}

fn changes_nothing(name: &str, arguments: &[Word]) -> bool {
    if let Some((_, syntax, unsafe_options)) = UNLESS.iter().find(|(names, ..)| listed(name, names))
    {
        return syntax.lacks(arguments, unsafe_options);
    }
    match (name, arguments) {
        _ if listed(name, ALWAYS) => true,
        (_, [only]) if only.is("--version") && listed(name, REPORTS_ITS_VERSION) => true,
        ("git", _) => git::is_read_only(arguments),
        ("sed", _) => text_filters::sed_only_prints(arguments),
        ("awk" | "gawk" | "mawk", _) => text_filters::awk_only_prints(arguments),
        ("uniq", _) => uniq_has_no_output_file(arguments),
        ("test" | "[", _) => test_names_no_variable(arguments),
        ("printf", [format, ..]) => !format.may_be_anything() && !format.prefix().starts_with('-'),
        ("set", _) => arguments.iter().all(|word| word.is_any(SHELL_OPTIONS)),
        ("read", _) => arguments
            .iter()
            .all(|word| word.is("-r") || word.literal().is_some_and(variables::is_local)),
        ("date", _) => {
            Syntax::new("d:r:I::", "date").scan(arguments).all(|argument| match argument {
                Argument::Operand(format) => format.prefix().starts_with('+'),
                option => !option.may_be_any("s set"),
            })
        }
        _ => wrappers::unwrap(name, arguments).is_some_and(|wrapping| wrapping.is_transparent),
    }
}

const SHELL_OPTIONS: &str = "-e -u -x -o -eu -ex -eo -eux -euo -euxo +e +u +x pipefail";

/// A second operand is where `uniq` writes.
fn uniq_has_no_output_file(arguments: &[Word]) -> bool {
    let operands = Syntax::new("f:s:w:", "").scan(arguments).map(|argument| match argument {
        Argument::Short(..) | Argument::Long(..) => 0,
        Argument::Operand(word) if word.literal().is_some() => 1,
        Argument::Operand(_) | Argument::Unknown => 2,
    });
    operands.sum::<usize>() <= 1
}

/// `test -v 'a[$(…)]'` runs what is in the subscript.
fn test_names_no_variable(arguments: &[Word]) -> bool {
    let may_ask = |word: &Word| word.literal().is_none_or(|text| text == "-v");
    let may_subscript = |word: &Word| word.literal().is_none_or(|text| text.contains('['));
    !arguments.iter().any(Word::may_split)
        && !arguments.windows(2).any(|pair| may_ask(&pair[0]) && may_subscript(&pair[1]))
}
