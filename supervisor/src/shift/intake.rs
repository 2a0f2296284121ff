//! What happens between a prompt and the request that holds it: hooks, slash commands, skills, memories.

use std::sync::atomic::Ordering::Relaxed;

use stell_extensions::Invocation;
use stell_proto::Problem;

use super::Shift;
use crate::session::Prompt;
use crate::skills::{self, Cue};
use crate::{hooks, mcp, memory};

impl Shift {
    /// Returns whether the log has grown, so that the request must be built again.
    pub(super) async fn take_in(&self) -> Result<bool, Problem> {
        let (agent, session) = (&self.agent, &self.agent.session);
        let (mut prompts, seq, is_first) = session.read(|state| {
            (state.intake.prompts.clone(), state.summary.session.seq, state.turn.steps == 0)
        });
        let taken_in = self.taken_in.swap(seq, Relaxed);
        prompts.retain(|prompt| prompt.seq > taken_in);
        if is_first && taken_in == 0 {
            hooks::at_start_of_turn(self).await?;
            for name in &agent.role.skills {
                self.load_once(name).await?;
            }
        }
        for prompt in &prompts {
            self.take_prompt(prompt, is_first).await?;
        }
        if !is_first && !prompts.is_empty() {
            memory::recall(agent).await?;
        }
        Ok(session.seq() > seq)
    }

    async fn take_prompt(&self, prompt: &Prompt, is_first: bool) -> Result<(), Problem> {
        let (agent, setup) = (&self.agent, &self.agent.run.setup);
        if !prompt.is_judged
            && let Some(reason) = hooks::on_prompt(self, prompt).await?
        {
            let refusal = format!("a hook has blocked the prompt: {reason}");
            return if is_first {
                Err(Problem::failed(refusal))
            } else {
                agent.session.warn(refusal)
            };
        }
        let cue = Cue::Message(prompt.seq);
        match Invocation::parse(&prompt.text) {
            Some(_) if prompt.is_expanded => {}
            Some(Invocation { name, arguments })
                if let Some(skill) = setup.library.command(name) =>
            {
                skills::load(self, skill, arguments, cue).await?;
            }
            Some(Invocation { name, arguments }) if mcp::is_tool(name) => {
                let text = mcp::expand(agent.supervisor(), setup, name, arguments).await?;
                let text = format!(
                    "The user's /{name} stands for this prompt of an MCP server:\n\n{text}"
                );
                agent.session.append([skills::loaded(name, text, Vec::new(), cue)])?;
            }
            Some(Invocation { name, .. }) => {
                agent
                    .session
                    .warn(format!("there is no command /{name}, so the model gets it as it is"))?;
            }
            None => {}
        }
        for skill in setup.library.triggered_by(&prompt.text) {
            self.load_once(&skill.name).await?;
        }
        Ok(())
    }

    async fn load_once(&self, name: &str) -> Result<(), Problem> {
        let session = &self.agent.session;
        match self.agent.run.setup.library.skill(name) {
            Some(skill) if session.read(|state| state.intake.skills.contains(&skill.name)) => {
                Ok(())
            }
            Some(skill) => skills::load(self, skill, "", Cue::Other).await.map(drop),
            None => session.warn(format!(
                "the agent {} lists a skill {name:?}, and there is none",
                self.agent.role.name
            )),
        }
    }
}
