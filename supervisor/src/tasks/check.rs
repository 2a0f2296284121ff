//! Running a check, and saying what it showed.

pub(crate) mod own;

use std::path::{Component, Path};
use std::time::Instant;

use stell_permissions::Source;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Verdict, VerifyCompleted, VerifyStarted, WorkJudged};
use stell_proto::worker::v1::{ExecuteRequest, Execution};
use stell_workspace::{Delta, TreeId};

use self::own::OwnCheck;
use super::rebase::Work;
use crate::shift::{Shift, Traces};
use crate::walls::site::Kind;
use crate::walls::worker::is_loss;
use crate::words::abridge;
use crate::{hooks, session};

/// A shell's, for a program that it cannot find or start.
const CANNOT_RUN: [i32; 2] = [126, 127];
const EVIDENCE_BYTES: usize = 8_000;
/// Files that decide what a test run does, even when they are new.
const HARNESSES: [&str; 9] = [
    "conftest.py",
    "pytest.ini",
    "tox.ini",
    "noxfile.py",
    "makefile",
    "justfile",
    "package.json",
    "jest.config",
    "vitest.config",
];

pub(crate) fn announcement(command: &str) -> String {
    let command = OwnCheck::parse(command).map_or_else(
        || command.to_owned(),
        |own| format!("{} It is no command, so you cannot run it.", own.description()),
    );
    format!(
        "When you finish, stell runs this check on your files, and your work counts only if it passes:\n\
         {command}\nIf you cannot go on, begin your last message with BLOCKED and say why."
    )
}

/// Whether a report opens or closes with this verdict.
pub(super) fn declares(report: &str, word: &str) -> bool {
    let mut lines = report.lines().filter(|line| !line.trim().is_empty());
    [lines.next(), lines.next_back()].into_iter().flatten().any(|line| {
        let mut words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let is_label = |first: &&str| ["verdict", "status"].contains(&&*first.to_lowercase());
        words.find(|first| !is_label(first)) == Some(word)
    })
}

/// Runs a check on the agent's files, which are `tree`, unless it has just been run on that.
pub(super) async fn run(
    shift: &Shift,
    command: &str,
    tree: Option<TreeId>,
) -> Result<VerifyCompleted, Problem> {
    run_on(shift, command, tree, tree).await
}

/// Whether a check passes without the agent's work.
pub(super) async fn passes_without(
    shift: &Shift,
    command: &str,
    work: &Work,
) -> Result<bool, Problem> {
    let check = run_on(shift, command, Some(work.base), Some(work.last)).await?;
    Ok(check.verdict() == Verdict::Pass)
}

/// The agent's files are `own`, and for the time of the check `tree`.
async fn run_on(
    shift: &Shift,
    command: &str,
    tree: Option<TreeId>,
    own: Option<TreeId>,
) -> Result<VerifyCompleted, Problem> {
    if let Some(known) = known(shift, command, tree) {
        return Ok(known);
    }
    let permission = permit(shift, command).await?;
    perform(shift, command, permission, tree, own).await
}

/// Runs a check of the user's while no turn is open.
pub(crate) async fn run_for_user(
    shift: &Shift,
    command: &str,
    tree: Option<TreeId>,
) -> Result<VerifyCompleted, Problem> {
    let permission = shift.permit(command, Source::User).await?;
    perform(shift, command, permission, tree, tree).await
}

/// What a check has shown on these files since the model last spoke.
pub(crate) fn known(shift: &Shift, command: &str, tree: Option<TreeId>) -> Option<VerifyCompleted> {
    let name = tree.map(|tree| tree.to_string()).unwrap_or_default();
    let is_same = |check: &&VerifyCompleted| check.command == command && check.tree == name;
    shift.agent.session.read(|state| state.work.checks.iter().find(is_same).cloned())
}

async fn perform(
    shift: &Shift,
    command: &str,
    permission: Result<(), String>,
    tree: Option<TreeId>,
    own: Option<TreeId>,
) -> Result<VerifyCompleted, Problem> {
    let (session, began) = (&shift.agent.session, Instant::now());
    let (command, name) =
        (command.to_owned(), tree.map(|tree| tree.to_string()).unwrap_or_default());
    let swap = own.zip(tree).filter(|(own, tree)| own != tree);
    session.append([Data::VerifyStarted(VerifyStarted {
        command: command.clone(),
        tree: name.clone(),
        own_tree: swap.map(|(own, _)| own.to_string()).unwrap_or_default(),
    })])?;
    let (verdict, output, exit_status) = match permission {
        Ok(()) => {
            if let Some((own, tree)) = swap {
                shift.files().await.write(own, tree).await?;
            }
            let result = match OwnCheck::parse(&command) {
                Some(check) => execute_own(shift, &check, tree).await?,
                None => execute(shift, &command, own).await?,
            };
            // Also after a command that could not be started.
            if let Some((own, _)) = swap {
                let mut files = shift.files().await;
                files.return_to(own).await?;
                // Once the check has ended, a new pod is given the last checkpoint and no more.
                files.sync(Vec::new()).await?;
            }
            result
        }
        Err(reason) => (Verdict::Blocked, format!("Denied. {reason}"), None),
    };
    let (verdict, duration_ms) = (verdict.into(), began.elapsed().as_millis() as u64);
    let completed =
        VerifyCompleted { command, tree: name, verdict, output, exit_status, duration_ms };
    session.append([Data::VerifyCompleted(completed.clone())]).map(|()| completed)
}

/// The inner error says why the check may not run. A model's is held to all that its author's own
/// commands are.
async fn permit(shift: &Shift, command: &str) -> Result<Result<(), String>, Problem> {
    let (agent, run) = (&shift.agent, &shift.agent.run);
    if command.trim().is_empty() {
        return Ok(Err("The check is blank, and so would prove nothing.".to_owned()));
    } else if OwnCheck::parse(command).is_some() {
        // It asks for whatever it runs.
        return Ok(Ok(()));
    } else if command == run.flags.verify
        || run.setup.settings.agents.verify.as_deref() == Some(command)
    {
        return shift.permit(command, Source::User).await;
    }
    let lack =
        agent.parent.as_ref().and_then(|author| author.lacks_shell_for(command, shift.tier()));
    if let Some(lack) = lack {
        return Ok(Err(format!("The agent that gave the check could not run it itself. {lack}")));
    }
    match hooks::before_check(shift, command).await? {
        Some(reason) => Ok(Err(reason)),
        None => shift.permit(command, Source::Model).await,
    }
}

async fn execute_own(
    shift: &Shift,
    check: &OwnCheck,
    tree: Option<TreeId>,
) -> Result<(Verdict, String, Option<i32>), Problem> {
    let Some(tree) = tree else {
        return Ok((Verdict::Blocked, "There is no checkpoint of the files.".to_owned(), None));
    };
    // Boxed, so that no agent's future is the larger for it.
    match Box::pin(check.run(shift, tree)).await {
        Err(problem) if !is_loss(&problem) => Ok((Verdict::Blocked, problem.message, None)),
        outcome => outcome.map(|(verdict, output)| (verdict, output, None)),
    }
}

async fn execute(
    shift: &Shift,
    command: &str,
    tree: Option<TreeId>,
) -> Result<(Verdict, String, Option<i32>), Problem> {
    let seconds = shift.agent.run.setup.settings.agents.verify_timeout_s.get();
    let (line, timeout_ms) = (command.to_owned(), u64::from(seconds) * 1000);
    let request = ExecuteRequest { line, timeout_ms, ..Default::default() };
    // In the user's own files, a change meanwhile may be the user's.
    let traces =
        tree.filter(|_| shift.agent.site.kind == Kind::Worktree).map_or(Traces::Keep, Traces::Wipe);
    let Execution { exit_status, timed_out, mut output, .. } = match shift
        .execute(vec![request], traces)
        .await
    {
        Err(problem) if !is_loss(&problem) => return Ok((Verdict::Blocked, problem.message, None)),
        executions => executions?.remove(0),
    };
    if timed_out {
        output += &format!("\n[killed after {seconds} s (agents.verify_timeout_s)]");
    }
    let verdict = match exit_status {
        Some(0) => Verdict::Pass,
        Some(status) if CANNOT_RUN.contains(&status) => Verdict::Blocked,
        _ => Verdict::Fail,
    };
    Ok((verdict, output, exit_status))
}

/// What stands against work that has no newer verdict.
pub(crate) fn standing(work: &session::Work) -> WorkJudged {
    let judged = |check: &VerifyCompleted| WorkJudged {
        verdict: check.verdict,
        evidence: evidence(check),
        ..Default::default()
    };
    work.failed_check.as_ref().map(judged).unwrap_or_default()
}

pub(crate) fn evidence(check: &VerifyCompleted) -> String {
    let VerifyCompleted { command, output, exit_status, .. } = check;
    let ending = match (check.verdict(), exit_status) {
        (Verdict::Pass, _) => return format!("`{command}` passed."),
        (Verdict::Blocked, _) => "could not run".to_owned(),
        (_, Some(status)) => format!("failed with exit status {status}"),
        (_, None) if OwnCheck::parse(command).is_some() => "failed".to_owned(),
        (_, None) => "was killed".to_owned(),
    };
    // The cause is mostly at the end.
    match output.trim() {
        "" => format!("`{command}` {ending}, and printed nothing."),
        output => format!("`{command}` {ending}:\n{}", abridge(output, EVIDENCE_BYTES)),
    }
}

/// The changed files that the checks may be made of: those that they name, tests that were there
/// before, and the files that set up a test run.
pub(crate) fn own_files<'a>(commands: &[String], deltas: &'a [Delta]) -> Vec<&'a Path> {
    // Stell's own are made of no files. With no check at all, a change to the tests still counts.
    if !commands.is_empty() && commands.iter().all(|it| OwnCheck::parse(it).is_some()) {
        return Vec::new();
    }
    let words = commands
        .iter()
        .flat_map(|it| it.split(|c: char| c.is_whitespace() || "'\";&|()<>=:".contains(c)));
    let named: Vec<_> = words
        .map(|word| Path::new(word.trim_start_matches("./")))
        .filter(|it| it.file_name().is_some())
        .collect();
    let is_test = |part: Component<'_>| {
        let name = part.as_os_str().to_string_lossy().to_lowercase();
        name.split(['.', '_', '-']).any(|word| ["test", "tests", "spec", "specs"].contains(&word))
    };
    let is_own = |delta: &&Delta| {
        let name = delta.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        HARNESSES.iter().any(|harness| name.starts_with(harness))
            || named.iter().any(|named| delta.path.ends_with(named))
            || (delta.old.is_some() && delta.path.components().any(is_test))
    };
    deltas.iter().filter(is_own).map(|delta| delta.path.as_path()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_harness_counts_with_no_check_and_not_under_one_of_stells_own() {
        let deltas = [Delta { path: "conftest.py".into(), old: None, new: None }];
        assert_eq!(own_files(&[], &deltas), [Path::new("conftest.py")]);
        assert!(own_files(&[OwnCheck::Trial("a".to_owned()).to_string()], &deltas).is_empty());
    }

    #[test]
    fn only_a_verdict_at_either_end_of_a_report_is_declared() {
        for report in [
            "BLOCKED",
            "**BLOCKED**: no key",
            "I tried.\n\nVerdict: BLOCKED.\n",
            "# BLOCKED\nNo key.",
        ] {
            assert!(declares(report, "BLOCKED"), "{report}");
        }
        for report in [
            "",
            "Nothing is BLOCKED.",
            "Blocked users are hidden.",
            "Done.\nBLOCKED is a state.\nBye.",
        ] {
            assert!(!declares(report, "BLOCKED"), "{report}");
        }
    }
}
