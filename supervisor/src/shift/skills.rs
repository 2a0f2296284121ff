//! Bringing a skill or a slash command into an agent's conversation, or having a subagent follow it.

use stell_extensions::{Context, Piece, Skill};
use stell_permissions::Source;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{SkillLoaded, TaskKind};
use stell_proto::worker::v1::ExecuteRequest;

use crate::shift::{Shift, Traces};
use crate::tasks::draft::{self, Draft, Origin};
use crate::tasks::{self, roles};
use crate::tools::{self, task};
use crate::words::abridge;

const SHELL_TIMEOUT_MS: u64 = 120_000;
const SHELL_OUTPUT_BYTES: usize = 30_000;

/// What has called for it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cue<'a> {
    Call(&'a str),
    /// A slash at the start of this message.
    Message(u64),
    /// A trigger, or a role that lists it.
    Other,
}

/// Logs the skill as loaded, and returns what the model is told.
pub(crate) async fn load(
    shift: &Shift,
    skill: &Skill,
    arguments: &str,
    cue: Cue<'_>,
) -> Result<String, Problem> {
    let (agent, name) = (&shift.agent, &skill.name);
    let mut body = String::new();
    for piece in skill.expand(arguments, &agent.site.workspace).map_err(Problem::failed)? {
        body += &match piece {
            Piece::Text(text) => text,
            Piece::Shell(line) => output_of(shift, line, &skill.allowed_tools).await?,
        };
    }
    let folder = skill.folder.as_ref().map(|it| format!(", whose files are in {}", it.display()));
    let text = match cue {
        Cue::Message(_) => {
            format!("The user's /{name}{} stands for this:\n\n{body}", folder.unwrap_or_default())
        }
        _ => format!("The skill {name}{}:\n\n{body}", folder.unwrap_or_default()),
    };
    match &skill.context {
        Context::Fork { agent: role }
            if !matches!(cue, Cue::Other) && task::is_available(agent) =>
        {
            let model = roles::model(&agent.run.setup, skill.model.as_deref());
            let draft = Draft { prompt: text, agent: role.clone(), model, ..Draft::default() };
            hand_over(shift, draft, skill, cue).await
        }
        _ => {
            let event = loaded(name, text.clone(), skill.allowed_tools.clone(), cue);
            agent.session.append([event]).map(|()| text)
        }
    }
}

pub(crate) fn loaded(name: &str, text: String, granted: Vec<String>, cue: Cue<'_>) -> Data {
    let event = SkillLoaded { name: name.to_owned(), text, granted, ..Default::default() };
    Data::SkillLoaded(match cue {
        Cue::Call(id) => SkillLoaded { call_id: id.to_owned(), ..event },
        Cue::Message(message_seq) => SkillLoaded { message_seq, ..event },
        Cue::Other => event,
    })
}

async fn output_of(shift: &Shift, line: String, granted: &[String]) -> Result<String, Problem> {
    if let Err(reason) = shift.permit_with(&line, Source::Skill, granted).await? {
        return Ok(format!("[`{line}` was not run. {reason}]"));
    }
    let request = ExecuteRequest { line, timeout_ms: SHELL_TIMEOUT_MS, ..Default::default() };
    let execution = shift.execute(vec![request], Traces::Keep).await?.remove(0);
    let output = abridge(execution.output.trim_end(), SHELL_OUTPUT_BYTES);
    Ok(if execution.exit_status == Some(0) {
        output
    } else {
        format!("{output}\n[the command failed]")
    })
}

/// The task is one in the background, so that its report arrives even if a crash ends this wait.
async fn hand_over(
    shift: &Shift,
    draft: Draft,
    skill: &Skill,
    cue: Cue<'_>,
) -> Result<String, Problem> {
    let (agent, run, name) = (&shift.agent, &shift.agent.run, &skill.name);
    let role = draft.agent.as_deref().unwrap_or(roles::GENERAL).to_owned();
    let effect = tools::named(agent, task::NAME, vec![role]);
    let permitted = shift.permit_effect(task::NAME, &effect, Source::Skill, &[]).await?;
    permitted
        .map_err(|why| Problem::failed(format!("the skill {name} needs a subagent: {why}")))?;
    tasks::prepare(shift).await?;
    let text = format!("A subagent follows the skill {name}, and its report comes as a message.");
    let origin = Origin { kind: TaskKind::Background, ..Origin::default() };
    let mut entered = Ok(0);
    agent.session.append_with(|state| {
        let terms = draft::enter(vec![draft], origin, state, &run.setup, &run.flags);
        let terms = terms.and_then(|terms| run.admit(1).map(|()| terms));
        entered = terms.as_ref().map(|terms| terms[0].task).map_err(Problem::clone);
        let created = terms.into_iter().flatten().map(Data::TaskCreated);
        let loaded = || loaded(name, text.clone(), skill.allowed_tools.clone(), cue);
        created.flat_map(|created| [loaded(), created]).collect()
    })?;
    let number = entered?;
    tasks::wait(agent, |state| state.board.get(number).is_none_or(|task| task.is_reported())).await;
    Ok(text)
}
