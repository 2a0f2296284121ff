//! Highlighted code. A language's rules are compiled when it is first met.

use ratatui::style::Style;
use synoptic::TokOpt;

use super::layout::{Span, span};
use super::theme::{ACCENT, ALERT, BAD, DIM, GOOD, PLAIN};
use crate::wrap::TAB;

/// A longer line is data or minified, and not worth the time.
const MAX_LINE_BYTES: usize = 400;

/// `language` is a fence's word or a file's extension, and `lines` are clean.
pub(super) fn highlight(language: &str, lines: &[String]) -> Vec<Vec<Span>> {
    let rules = synoptic::from_extension(extension(&language.to_lowercase()), TAB.len());
    let Some(mut rules) = rules.filter(|_| lines.iter().all(|it| it.len() <= MAX_LINE_BYTES))
    else {
        return lines.iter().map(|line| vec![span(line, PLAIN)]).collect();
    };
    rules.run(lines);
    let paint = |token| match token {
        TokOpt::Some(text, kind) => span(text, style(&kind)),
        TokOpt::None(text) => span(text, PLAIN),
    };
    let line =
        |(place, line): (usize, &String)| rules.line(place, line).into_iter().map(paint).collect();
    lines.iter().enumerate().map(line).collect()
}

fn extension(language: &str) -> &str {
    match language {
        "rust" => "rs",
        "python" | "python3" => "py",
        "javascript" | "jsx" | "mjs" | "cjs" => "js",
        "typescript" => "ts",
        "shell" | "zsh" | "console" => "sh",
        "golang" => "go",
        "kotlin" => "kt",
        "csharp" | "c#" => "cs",
        "haskell" => "hs",
        "patch" => "diff",
        "jsonc" | "jsonl" => "json",
        other => other,
    }
}

fn style(kind: &str) -> Style {
    match kind {
        "comment" => DIM,
        "keyword" | "tag" | "heading" | "header" => Style::new().magenta(),
        "string" | "character" | "insertion" => GOOD,
        "deletion" => BAD,
        "digit" | "boolean" => ALERT,
        "function" | "macro" | "key" => Style::new().blue(),
        "struct" | "namespace" | "attribute" | "table" | "link" => ACCENT,
        _ => PLAIN,
    }
}
