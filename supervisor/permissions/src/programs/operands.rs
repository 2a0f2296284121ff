//! The files that common programs print, so that `cat` is no way round a rule on reading.

use super::listed;
use super::options::{Argument, Syntax};
use crate::Target;
use crate::shell::{Invocation, Word};

const PRINTS_ITS_OPERANDS: &str =
    "base64 cat cmp cut diff head hexdump less more nl od sort strings tac tail uniq wc xxd";
/// The first operand of these is a pattern or a script, unless an option gives it.
const SCRIPT_FIRST: &str = "awk egrep fgrep grep jq rg sed";
const SYNTAX: Syntax = Syntax::new("e:f:g:", "regexp expression glob exclude exclude-dir include");

/// The files that the command certainly reads. It may well read others.
pub(crate) fn files_read(invocation: &Invocation) -> Vec<Target> {
    let Some((name, arguments)) = invocation.program() else { return Vec::new() };
    let (syntax, skipped) = if listed(name, PRINTS_ITS_OPERANDS) {
        (Syntax::FLAGS, 0)
    } else if listed(name, SCRIPT_FIRST) {
        let has_script =
            SYNTAX.scan(arguments).any(|option| option.is_any("e f regexp expression"));
        (SYNTAX, usize::from(!has_script))
    } else {
        return Vec::new();
    };
    let operands = syntax.scan(arguments).filter_map(|argument| match argument {
        Argument::Operand(word) => Some(Some(word)),
        Argument::Unknown => Some(None::<&Word>),
        Argument::Short(..) | Argument::Long(..) => None,
    });
    operands.skip(skipped).filter_map(|word| invocation.directory.locate(word?)).collect()
}
