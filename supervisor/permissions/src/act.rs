//! Takes a call apart into the things that it does, each of which is judged by itself.

use std::fmt;

use crate::excerpt::excerpt;
use crate::paths::{is_stream, normalise};
use crate::programs::operands::files_read;
use crate::shell::{Doubt, Invocation, Redirect, Script};
use crate::{Call, Effect, Target};

#[derive(Debug)]
pub(crate) enum Act<'a> {
    /// The use of the tool as such, which every call has.
    Tool(&'a str),
    /// The use of an agent or a skill through a tool.
    Named {
        tool: &'a str,
        name: &'a str,
    },
    Read(Target),
    Write(Target),
    /// A command line as a whole, without the blank space around it.
    Line(&'a str),
    Run(&'a Invocation),
    /// A construct whose effect cannot be told from the line.
    Obscure(&'static str),
    /// Whatever the reading of the line may have missed.
    Unread(Doubt),
    Escalate {
        line: &'a str,
        script: &'a Script,
        reason: &'a str,
    },
    Connect {
        host: &'a str,
        port: u16,
    },
    /// A request that may change something at a host, apart from the connection that it needs.
    Submit {
        method: &'a str,
        host: &'a str,
    },
    External {
        tool: &'a str,
        definition: &'a str,
    },
    /// A click, a key or a script in a page.
    Interact,
    LeavePlan,
}

/// The acts of `call`. If it is a command, `script` is its reading.
pub(crate) fn acts<'a>(call: &'a Call<'a>, script: &'a Script) -> Vec<Act<'a>> {
    let tool = call.tool;
    let mut acts = vec![Act::Tool(tool)];
    match &call.effect {
        Effect::Read(targets) => acts.extend(files(targets).map(Act::Read)),
        Effect::Write(targets) => acts.extend(files(targets).map(Act::Write)),
        Effect::Convert { source, product } => {
            acts.extend(files(std::slice::from_ref(source)).map(Act::Read));
            acts.extend(files(std::slice::from_ref(product)).map(Act::Write));
        }
        Effect::Command { line, escalate } => {
            let line = line.trim_matches([' ', '\t', '\n']);
            acts.push(Act::Line(line));
            acts.extend(escalate.as_deref().map(|reason| Act::Escalate { line, script, reason }));
            acts.extend(script.doubt.map(Act::Unread));
            acts.extend(script.invocations.iter().map(Act::Run));
            acts.extend(script.invocations.iter().flat_map(files_read).map(Act::Read));
            acts.extend(script.redirects.iter().filter_map(|redirect| match redirect {
                Redirect::Read(file) => Some(Act::Read(file.clone())),
                Redirect::Write(file) => Some(Act::Write(file.clone())),
                Redirect::ReadUnknown => None,
            }));
            acts.extend(script.obscurity.map(Act::Obscure));
        }
        Effect::Connect { host, port } => acts.push(Act::Connect { host, port: *port }),
        Effect::Submit { method, host, port } => {
            acts.extend([Act::Connect { host, port: *port }, Act::Submit { method, host }]);
        }
        Effect::Named(names) => acts.extend(names.iter().map(|name| Act::Named { tool, name })),
        Effect::Interact { .. } => acts.push(Act::Interact),
        Effect::LeavePlan { .. } => acts.push(Act::LeavePlan),
        Effect::External { definition, .. } => acts.push(Act::External { tool, definition }),
        Effect::Delegate | Effect::Internal => {}
    }
    acts
}

fn files(targets: &[Target]) -> impl Iterator<Item = Target> {
    targets
        .iter()
        .map(|target| Target { given: normalise(&target.given), real: normalise(&target.real) })
        .filter(|target| !(is_stream(&target.given) && is_stream(&target.real)))
}

/// A noun phrase, to start or to end a reason with.
impl fmt::Display for Act<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tool(tool) | Self::External { tool, .. } => {
                write!(f, "the tool {}", excerpt(tool))
            }
            Self::Named { name, .. } => write!(f, "using {}", excerpt(name)),
            Self::Read(file) => write!(f, "reading {}", excerpt(file.real.display())),
            Self::Write(file) => write!(f, "writing {}", excerpt(file.real.display())),
            Self::Line(line) => write!(f, "running {}", excerpt(line)),
            Self::Run(invocation) if invocation.command().is_empty() => {
                write!(f, "setting {}", excerpt(invocation))
            }
            Self::Run(invocation) => write!(f, "running {}", excerpt(invocation)),
            Self::Obscure(construct) => f.write_str(construct),
            Self::Unread(_) => f.write_str("a command that cannot be checked"),
            Self::Escalate { line, .. } => write!(f, "running {} unconfined", excerpt(line)),
            Self::Connect { host, port } => {
                write!(f, "connecting to {}", excerpt(format_args!("{host}:{port}")))
            }
            Self::Submit { method, host } => write!(f, "a {method} request to {}", excerpt(host)),
            Self::Interact => f.write_str("acting on a page"),
            Self::LeavePlan => f.write_str("leaving plan mode"),
        }
    }
}
