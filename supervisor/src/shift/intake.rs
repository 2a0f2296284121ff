//! What happens between a prompt and the request that holds it: hooks, slash commands, skills, memories.

use std::sync::atomic::Ordering::Relaxed;

use stell_extensions::Invocation;
use stell_proto::Problem;

use super::Shift;
use super::skills::{self, Cue};
use crate::session::Prompt;
use crate::walls::worker::is_loss;
use crate::{hooks, mcp, memory};

impl Shift {
    /// Returns whether the log has grown, so that the request must be built again.
    pub(super) async fn take_in(&self) -> Result<bool, Problem> {
        let (agent, session) = (&self.agent, &self.agent.session);
        let (seq, is_first) = session.read(|it| (it.summary.session.seq, it.turn.steps == 0));
        let taken_in = self.taken_in.swap(seq, Relaxed);
        let is_new = |prompt: &Prompt| (taken_in + 1..=seq).contains(&prompt.seq);
        if taken_in > 0 && !session.read(|state| state.intake.prompts.iter().any(is_new)) {
            return Ok(false);
        }
        self.screen_prompts().await?;
        for name in agent.role.skills.iter().filter(|_| is_first) {
            self.load_once(name).await?;
        }
        let prompts = session.read(|state| state.intake.prompts.clone());
        for prompt in prompts.into_iter().filter(is_new) {
            self.take_prompt(&prompt, is_first).await?;
        }
        memory::recall(agent).await?;
        Ok(session.seq() > seq)
    }

    /// Runs the hooks that come before a request. It fails if they leave the turn with no prompt.
    pub(super) async fn screen_prompts(&self) -> Result<(), Problem> {
        let session = &self.agent.session;
        let is_first = session.read(|state| state.turn.steps == 0);
        if is_first {
            hooks::at_start_of_turn(self).await?;
        }
        for prompt in session.read(|state| state.intake.prompts.clone()) {
            if !prompt.is_judged {
                hooks::on_prompt(self, &prompt).await?;
            }
        }
        let (refusal, has_prompt) =
            session.read(|state| (state.intake.refusal.clone(), !state.intake.prompts.is_empty()));
        match refusal.map(|reason| format!("a hook has blocked the prompt: {reason}")) {
            Some(refusal) if is_first && !has_prompt => Err(Problem::failed(refusal)),
            Some(refusal) => session.warn(refusal),
            None => Ok(()),
        }
    }

    async fn take_prompt(&self, prompt: &Prompt, is_first: bool) -> Result<(), Problem> {
        let (session, library) = (&self.agent.session, &self.agent.run.setup.library);
        if let Some(command) = Invocation::parse(&prompt.text).filter(|_| !prompt.is_expanded) {
            // One that cannot be expanded fails the turn that it began, and no other.
            let began_turn = is_first && prompt.seq > session.summary().turn_seq;
            match self.expand(command, Cue::Message(prompt.seq)).await {
                Err(problem) if !began_turn && !is_loss(&problem) => {
                    let name = command.name;
                    session
                        .warn(format!("the model gets /{name} as it is: {}", problem.message))?;
                }
                expanded => expanded?,
            }
        }
        for skill in library.triggered_by(&prompt.text) {
            self.load_once(&skill.name).await?;
        }
        Ok(())
    }

    async fn expand(&self, command: Invocation<'_>, cue: Cue<'_>) -> Result<(), Problem> {
        let (agent, setup) = (&self.agent, &self.agent.run.setup);
        let Invocation { name, arguments } = command;
        if let Some(skill) = setup.library.command(name) {
            skills::load(self, skill, arguments, cue).await.map(drop)
        } else if mcp::is_tool(name) {
            let text = mcp::expand(agent.supervisor(), setup, name, arguments).await?;
            let text =
                format!("The user's /{name} stands for this prompt of an MCP server:\n\n{text}");
            agent.session.append([skills::loaded(name, text, Vec::new(), cue)])
        } else {
            agent
                .session
                .warn(format!("there is no command /{name}, so the model gets it as it is"))
        }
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
