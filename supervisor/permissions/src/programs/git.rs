//! git: which uses only read, and which are the everyday writes that may have `.git` writable.

use super::listed;
use super::options::{Argument, Syntax};
use super::read_only::genuine;
use crate::shell::{Directory, Invocation, Word};

const GLOBAL: Syntax = Syntax::new("c:C:", "git-dir work-tree namespace config-env attr-source");
/// The global options that change neither git's configuration nor the programs that it runs.
const PLAIN_GLOBAL: &str = "C P no-pager no-optional-locks literal-pathspecs";

const READS: &str = "blame cat-file check-attr check-ignore cherry count-objects describe diff \
    diff-files diff-index diff-tree for-each-ref log ls-files ls-tree merge-base name-rev \
    range-diff rev-list rev-parse shortlog show show-branch show-ref status version";
/// `--help` starts a manual viewer, which configuration chooses.
const WRITES_OR_RUNS: &str = "output ext-diff help";

/// Everyday writes, with the options that would sign or run a program.
const WRITES: [(&str, Syntax, &str); 6] = [
    ("add branch checkout mv reset restore rm switch", Syntax::FLAGS, ""),
    ("stash", Syntax::new("m:", "message"), WRITES_OR_RUNS),
    ("commit", Syntax::new("c:m:t:C:F:u::", "author date file message trailer"), "S gpg-sign"),
    ("merge cherry-pick revert", Syntax::new("m:F:X:", "message"), "S gpg-sign strategy"),
    ("rebase", Syntax::new("X:", "onto"), "s x S exec gpg-sign strategy"),
    ("tag", Syntax::new("m:F:", "message file"), "s u v sign local-user verify"),
];

/// The subcommand and its arguments, without the global options.
pub(crate) fn subcommand(arguments: &[Word]) -> &[Word] {
    GLOBAL.leading(arguments).1
}

/// The subcommand's name and arguments, if the global options are plain ones.
fn plain_subcommand(arguments: &[Word]) -> Option<(&str, &[Word])> {
    let (options, rest) = GLOBAL.leading(arguments);
    let (name, arguments) = rest.split_first()?;
    options.iter().all(|option| option.is_any(PLAIN_GLOBAL)).then_some((name.literal()?, arguments))
}

pub(super) fn is_read_only(arguments: &[Word]) -> bool {
    let Some((name, arguments)) = plain_subcommand(arguments) else { return false };
    let does = |actions| arguments.first().is_some_and(|action| action.is_any(actions));
    let reads = match name {
        "grep" => Syntax::new("e:", "").lacks(arguments, "O open-files-in-pager"),
        "branch" => only_lists(arguments, "a r v all remotes verbose show-current"),
        "tag" => only_lists(arguments, "n"),
        "stash" => does("list show"),
        "worktree" => does("list"),
        "submodule" => does("status"),
        "remote" => does("get-url") || arguments.iter().all(|word| word.is_any("-v --verbose")),
        "reflog" => does("show -n") || arguments.is_empty(),
        "config" => does("get list --get --get-all --get-regexp --list -l"),
        _ => listed(name, READS),
    };
    reads && Syntax::FLAGS.lacks(arguments, WRITES_OR_RUNS)
}

/// `git branch` and `git tag` create what an operand names, unless they are told to list.
fn only_lists(arguments: &[Word], own_flags: &str) -> bool {
    const FILTERS: &str = "l list contains no-contains merged no-merged points-at";
    let scan = || Syntax::new("n::", "format sort").scan(arguments);
    let is_told_to_list = scan().any(|argument| argument.is_any(FILTERS));
    scan().all(|argument| match argument {
        Argument::Operand(_) => is_told_to_list,
        option => {
            [FILTERS, "format sort color", own_flags].iter().any(|names| option.is_any(names))
        }
    })
}

/// The directory that git works in, if this is one of its everyday writes.
pub(crate) fn everyday_write(invocation: &Invocation) -> Option<Directory> {
    let (_, all_arguments) = genuine(invocation).filter(|(name, _)| *name == "git")?;
    let (name, arguments) = plain_subcommand(all_arguments)?;
    let (_, syntax, unsafe_options) = WRITES.iter().find(|(names, ..)| listed(name, names))?;
    let is_unusual = match name {
        // Here `-s` picks a strategy, which may be any program; to `cherry-pick` it signs off.
        "merge" => !syntax.lacks(arguments, "s"),
        // The file is moved before git objects to the path, which would do to plant a hook.
        "mv" => arguments.iter().any(may_lie_in_git),
        _ => false,
    };
    if is_unusual || !syntax.lacks(arguments, unsafe_options) || is_read_only(all_arguments) {
        return None;
    }
    let mut directory = invocation.directory.clone();
    for option in GLOBAL.leading(all_arguments).0.iter().filter(|option| option.is_any("C")) {
        directory.change_to(option.value()?);
    }
    Some(directory)
}

fn may_lie_in_git(path: &Word) -> bool {
    path.literal().is_none_or(|path| path.split('/').any(|name| name.eq_ignore_ascii_case(".git")))
}
