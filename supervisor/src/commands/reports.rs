//! The built-in commands that need no more than the settings and the log.

use stell_proto::v1::Usage;

use super::{Asking, source};
use crate::words::shorten;

/// Text that Markdown leaves as it is.
pub(super) fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{gap}{}{gap}{fence}", text.replace(['\n', '\r'], " "))
}

pub(super) fn list(items: impl Iterator<Item = String>, if_none: &str) -> String {
    let lines: String = items.map(|item| format!("- {item}\n")).collect();
    if lines.is_empty() { format!("{if_none}\n") } else { lines }
}

pub(super) fn context(asking: &Asking) -> String {
    let Some(size) = asking.session.as_ref().and_then(|it| it.read(|state| state.context)) else {
        return "No request has been sent yet.\n".to_owned();
    };
    let share = match (size.total * 100).checked_div(size.window) {
        Some(percent) => format!(", {percent}% of a window of {}", size.window),
        None => String::new(),
    };
    let parts = [
        ("instructions", size.system),
        ("tools", size.tools),
        ("prompts and summary", size.prompts),
        ("replies", size.replies),
        ("results", size.results),
    ];
    let parts = list(parts.into_iter().map(|(name, tokens)| format!("{name}: {tokens}")), "");
    format!("The last request had about {} tokens{share}.\n\n{parts}", size.total)
}

pub(super) fn cost(asking: &Asking) -> String {
    let sessions = &asking.supervisor.sessions;
    let (mut usage, mut cost, mut agents) = (Usage::default(), Some(0.0), 0);
    for session in asking.session.iter().flat_map(|session| sessions.descendants(session)) {
        let summary = session.summary();
        if let Some(own) = summary.usage {
            usage += own;
            (cost, agents) = (cost.zip(summary.cost).map(|(sum, own)| sum + own), agents + 1);
        }
    }
    let lines = [
        format!("agents: {agents}"),
        format!(
            "input: {} tokens, {} of them from the cache",
            usage.input_tokens, usage.cache_read_tokens
        ),
        format!("output: {} tokens", usage.output_tokens),
        cost.map_or("cost: unknown, for a model has no prices in the settings".to_owned(), |it| {
            format!("cost: {it:.4}")
        }),
    ];
    list(lines.into_iter(), "")
}

pub(super) fn hooks(asking: &Asking) -> String {
    let hooks = asking.setup.library.hooks().iter().map(|hook| {
        let when = format!("{} {}", hook.event, hook.matcher());
        format!(
            "{}: {}, from {}",
            code(when.trim()),
            code(&hook.command),
            code(&source(&hook.origin))
        )
    });
    list(hooks, "There are no hooks.")
}

pub(super) fn jobs(asking: &Asking) -> String {
    let entries = asking.session.as_ref().map(|it| it.read(|state| state.jobs.entries().to_vec()));
    let entries = entries.into_iter().flatten().map(|job| {
        format!(
            "{} {}: {}",
            job.name,
            code(&shorten(&job.command, 120)),
            job.end.as_deref().unwrap_or("running")
        )
    });
    list(entries, "This session has started no job.")
}

pub(super) fn permissions(asking: &Asking) -> String {
    let (settings, session) = (&asking.setup.settings, asking.session.as_ref());
    let rules = &settings.permissions;
    let lists = [("deny", &rules.deny), ("ask", &rules.ask), ("allow", &rules.allow)].into_iter();
    let rules = lists.flat_map(|(word, rules)| {
        rules.iter().map(move |it| format!("{word} {}", code(&it.to_string())))
    });
    let grants = session.map(|it| it.read(|state| state.grants.clone())).unwrap_or_default();
    let grants = grants.iter().map(|rule| format!("allow {}, for this session", code(rule)));
    let rules = list(rules.chain(grants), "There are no rules.");
    format!("The mode is {}, and the sandbox {}.\n\n{rules}", settings.mode, settings.sandbox.level)
}

pub(super) fn skills(asking: &Asking) -> String {
    let library = &asking.setup.library;
    let line = |name: &str, description: &str, origin: &stell_extensions::Origin| {
        format!("{} ({}) {}", code(name), origin.level, shorten(description, 120))
    };
    let skills =
        list(library.skills().map(|it| line(&it.name, &it.description, &it.origin)), "None.");
    let agents =
        list(library.agents().map(|it| line(&it.name, &it.description, &it.origin)), "None.");
    format!("## Skills\n\n{skills}\n## Declared agents\n\n{agents}")
}
