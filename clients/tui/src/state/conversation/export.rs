//! A conversation as a Markdown file.

use stell_proto::v1::StepStatus;
use stell_wording::markdown;

use super::{Entry, Seam, Transcript};
use crate::words;

pub(crate) fn export(title: &str, transcript: &Transcript) -> String {
    let mut file = format!("# {title}\n");
    let mut reply = String::new();
    for item in &transcript.items {
        let section = match &item.entry {
            Entry::Prompt { text, .. } => format!("## You\n\n{}\n\n## stell", text.trim_end()),
            Entry::Shell(text) => fenced(text),
            Entry::Reply { text, seam } => {
                // A piece that begins within a block of code repeats the block's first line.
                let is_code = *seam == Seam::Line && text.trim_start().starts_with(['`', '~']);
                reply += text.split_once('\n').filter(|_| is_code).map_or(text, |(_, rest)| rest);
                continue;
            }
            Entry::Proposal(text) => text.clone(),
            Entry::Call(call) => {
                let heading = format!("{} {}", words::verb(&call.tool), call.summary);
                fenced(&format!(
                    "{heading}\n\n{}",
                    if call.is_lookup() { "" } else { &call.output }
                ))
            }
            Entry::Checklist(steps) => {
                let mark = |status| if status == StepStatus::Completed { 'x' } else { ' ' };
                steps.iter().map(|it| format!("- [{}] {}\n", mark(it.status()), it.text)).collect()
            }
            Entry::Task { name, ended } => {
                format!("**{name}**: {}\n\n{}", words::outcome(ended.outcome()), ended.report)
            }
            Entry::Check(check) => {
                let verdict = words::verdict(check.verdict());
                fenced(&format!("{verdict} {}\n\n{}", check.command, check.output))
            }
            Entry::Note(_, text) => format!("> {}", text.replace('\n', "\n> ")),
            _ => String::new(),
        };
        append(&mut file, &std::mem::take(&mut reply));
        append(&mut file, &section);
    }
    append(&mut file, &reply);
    file
}

fn append(file: &mut String, section: &str) {
    if !section.trim().is_empty() {
        *file += &format!("\n{}\n", section.trim_end());
    }
}

fn fenced(text: &str) -> String {
    markdown::block(text.trim_end())
}
