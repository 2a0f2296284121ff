//! Memories, candidates and revisions, for people or as JSON.

use console::{Style, style};
use stell_proto::name_of;
use stell_proto::v1::{ConsolidateResponse, Memory, MemoryCandidate, MemoryRevision};

use crate::failure::Outcome;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{output, table, units};

pub(super) fn memories(memories: Vec<Memory>, json: bool) -> Outcome {
    if json {
        return output::json(&memories);
    } else if memories.is_empty() {
        output::tell("No memory was found.");
        return Ok(());
    }
    let rows = memories.into_iter().map(|memory| {
        let kind = name_of(memory.kind());
        [memory.id, kind, units::ago(memory.updated), memory.text]
    });
    table::print(["ID", "KIND", "UPDATED", "TEXT"], rows)
}

pub(super) fn memory(memory: &Memory, json: bool) -> Outcome {
    if json {
        return output::json(memory);
    }
    output::tell(output::aside(clean(&memory.file, Shape::Exact)).dim());
    output::answer(&memory.text)
}

pub(super) fn candidates(candidates: &[MemoryCandidate], json: bool) -> Outcome {
    if json {
        return output::json(&candidates);
    }
    for candidate in candidates {
        let (action, kind) = (name_of(candidate.action()), name_of(candidate.kind()));
        let (source, ago) = (name_of(candidate.source()), units::ago(candidate.created));
        let id = style(clean(&candidate.id, Shape::Line)).yellow().bold();
        output::line(format_args!("{id}  {action} · {kind} · from {source}, {ago}"))?;
        if !candidate.reason.is_empty() {
            output::line(clean(&candidate.reason, Shape::Line))?;
        }
        diff(&candidate.diff)?;
    }
    output::advise(match candidates {
        [] => "No candidate is waiting.",
        _ => "`stell memory accept ID` makes one count, and `stell memory reject ID` drops it.",
    });
    Ok(())
}

pub(super) fn history(revisions: &[MemoryRevision], json: bool) -> Outcome {
    if json {
        return output::json(&revisions);
    } else if revisions.is_empty() {
        output::tell("No change has been made.");
    }
    revisions.iter().try_for_each(|revision| made(revision, false))
}

pub(super) fn made(revision: &MemoryRevision, json: bool) -> Outcome {
    if json {
        return output::json(revision);
    }
    let id = style(clean(&revision.id, Shape::Line)).yellow().bold();
    output::line(format_args!(
        "{id}  {}, {}",
        name_of(revision.cause()),
        units::ago(revision.time)
    ))?;
    diff(&revision.diff)
}

pub(super) fn consolidation(done: &ConsolidateResponse, json: bool) -> Outcome {
    match done.usage {
        _ if json => return output::json(done),
        None => output::tell("No new or changed memory is like another."),
        Some(usage) => {
            let [input, written] = [usage.input_tokens, usage.output_tokens].map(units::rounded);
            let (made, cost) =
                (units::counted(done.candidates.len(), "candidate"), units::cost(done.cost));
            output::tell(format_args!("{made} · {input} tokens in, {written} out · cost {cost}"));
        }
    }
    if done.more {
        output::tell("There is more to look at: run it again.");
    }
    if done.candidates.is_empty() { Ok(()) } else { candidates(&done.candidates, false) }
}

/// The user judges by it, so nothing in it may be invisible.
fn diff(diff: &str) -> Outcome {
    for line in diff.lines() {
        let look = match line.chars().next() {
            Some('+') => Style::new().green(),
            Some('-') => Style::new().red(),
            Some('@') => continue,
            _ => Style::new(),
        };
        output::line(look.apply_to(clean(line, Shape::Exact)))?;
    }
    output::line("")
}
