//! `stell memory`: what stell remembers, and what it proposes to.

mod draft;
mod print;

use clap::{Args, Subcommand, ValueEnum};
use stell_connection::Authorized;
use stell_proto::Problem;
use stell_proto::v1::memory_service_client::MemoryServiceClient;
use stell_proto::v1::{
    self, AcceptCandidateRequest, AddMemoryRequest, Caller, ConsolidateRequest, EditMemoryRequest,
    ForgetMemoryRequest, GetMemoryRequest, ListCandidatesRequest, ListMemoriesRequest,
    ListRevisionsRequest, MemoryCandidate, MemoryKind, RejectCandidateRequest, RollBackRequest,
};

use self::draft::Draft;
use super::{Client, connect};
use crate::failure::Outcome;
use crate::flags::Place;
use crate::terminal::output;

/// Review, search and change what stell remembers of you and of this project
///
/// With no command, it lists the memories.
#[derive(Debug, Args)]
pub(crate) struct Memory {
    #[command(flatten)]
    place: Place,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Show the proposed changes that wait for your review, as diffs
    Candidates,
    /// Make candidates count
    Accept {
        #[command(flatten)]
        chosen: Chosen,
        /// Reword each in your editor first
        #[arg(long)]
        edit: bool,
    },
    /// Drop candidates
    Reject(Chosen),
    /// List the memories, newest first
    List,
    /// List the memories that fit some words, best first
    Search {
        /// The words to look for
        #[arg(required = true, value_name = "TEXT")]
        words: Vec<String>,
        /// List at most this many; 0 lists all
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: u32,
    },
    /// Print a memory in full
    Show {
        /// The memory
        id: String,
    },
    /// Remember your own words, without review
    Add {
        /// What to remember
        text: String,
        /// What they are about
        #[arg(long, default_value = "project")]
        kind: Kind,
    },
    /// Reword a memory in your editor
    Edit {
        /// The memory
        id: String,
        /// The new text, in place of the editor
        #[arg(long)]
        text: Option<String>,
    },
    /// Remove a memory. The history keeps its text
    Forget {
        /// The memory
        id: String,
    },
    /// Show the changes that were made, newest first
    History {
        /// Show at most this many; 0 shows all
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: u32,
    },
    /// Take back one change
    Rollback {
        /// As `stell memory history` names it [default: the newest]
        revision: Option<String>,
    },
    /// Have a model propose merges and corrections of memories that are alike
    Consolidate,
}

#[derive(Debug, Args)]
#[group(required = true, multiple = false)]
struct Chosen {
    /// As `stell memory candidates` names them
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Every candidate
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Kind {
    /// Who you are, in every project
    User,
    /// How agents should work, in every project
    Feedback,
    /// A fact about this project
    Project,
    /// Where something for this project is found
    Reference,
}

/// The service, as seen from where the user stands.
struct Desk {
    service: MemoryServiceClient<Authorized>,
    caller: Option<Caller>,
    json: bool,
}

impl Client for Memory {
    async fn run(self) -> Outcome {
        let caller = Some(self.place.caller()?);
        let service = connect().await?.memory();
        Desk { service, caller, json: self.json }.act(self.action.unwrap_or(Action::List)).await
    }
}

impl Desk {
    async fn act(mut self, action: Action) -> Outcome {
        let (caller, json) = (self.caller.clone(), self.json);
        let revision = match action {
            Action::Candidates => return print::candidates(&self.candidates().await?, json),
            Action::Accept { chosen, edit } => return self.accept(chosen, edit).await,
            Action::Reject(chosen) => return self.reject(chosen).await,
            Action::List => return self.list(String::new(), 0).await,
            Action::Search { words, limit } => return self.list(words.join(" "), limit).await,
            Action::Show { id } => return print::memory(&self.get(id).await?, json),
            Action::History { limit } => {
                let request = ListRevisionsRequest { caller, limit, ..Default::default() };
                let listed = self.service.list_revisions(request).await?.into_inner();
                listed.warnings.iter().for_each(|warning| output::warn(warning));
                return print::history(&listed.revisions, json);
            }
            Action::Consolidate => {
                let done = self.service.consolidate(ConsolidateRequest { caller }).await?;
                return print::consolidation(done.get_ref(), json);
            }
            Action::Add { text, kind } => {
                let request =
                    AddMemoryRequest { caller, kind: MemoryKind::from(kind).into(), text };
                self.service.add_memory(request).await?.into_inner().revision
            }
            Action::Edit { id, text } => return self.edit(id, text).await,
            Action::Forget { id } => {
                let request = ForgetMemoryRequest { caller, id };
                self.service.forget_memory(request).await?.into_inner().revision
            }
            Action::Rollback { revision } => {
                let request = RollBackRequest { caller, id: revision.unwrap_or_default() };
                self.service.roll_back(request).await?.into_inner().revision
            }
        };
        print::made(&revision.unwrap_or_default(), json)
    }

    async fn list(&mut self, query: String, limit: u32) -> Outcome {
        let request =
            ListMemoriesRequest { caller: self.caller.clone(), query, limit, ..Default::default() };
        let listed = self.service.list_memories(request).await?.into_inner();
        listed.warnings.iter().for_each(|warning| output::warn(warning));
        print::memories(listed.memories, self.json)
    }

    async fn get(&mut self, id: String) -> Outcome<v1::Memory> {
        let request = GetMemoryRequest { caller: self.caller.clone(), id };
        Ok(self.service.get_memory(request).await?.into_inner().memory.unwrap_or_default())
    }

    async fn edit(&mut self, id: String, text: Option<String>) -> Outcome {
        let memory = self.get(id).await?;
        let draft = match text {
            Some(text) => Draft::given(text),
            None => Draft::edit(&memory.text).await?,
        };
        if draft.text == memory.text {
            output::tell("Nothing has changed.");
            return Ok(());
        }
        let (caller, text) = (self.caller.clone(), draft.text.clone());
        let edited = self.service.edit_memory(EditMemoryRequest { caller, id: memory.id, text });
        print::made(
            &draft.settle(edited.await)?.into_inner().revision.unwrap_or_default(),
            self.json,
        )
    }

    async fn candidates(&mut self) -> Outcome<Vec<MemoryCandidate>> {
        let request = ListCandidatesRequest { caller: self.caller.clone() };
        let listed = self.service.list_candidates(request).await?.into_inner();
        listed.warnings.iter().for_each(|warning| output::warn(warning));
        Ok(listed.candidates)
    }

    /// A wrong id is found before any candidate is acted on.
    async fn choose(&mut self, chosen: Chosen) -> Outcome<Vec<MemoryCandidate>> {
        let mut waiting = self.candidates().await?;
        if let Some(id) = chosen.ids.iter().find(|id| !waiting.iter().any(|it| it.id == **id)) {
            let problem = Problem::failed(format!("there is no candidate {id:?}"));
            return Err(problem.hint("`stell memory candidates` lists them").into());
        }
        waiting.retain(|candidate| chosen.all || chosen.ids.contains(&candidate.id));
        Ok(waiting)
    }

    async fn accept(&mut self, chosen: Chosen, edit: bool) -> Outcome {
        for MemoryCandidate { id, text, .. } in self.choose(chosen).await? {
            let draft = if edit { Draft::edit(&text).await? } else { Draft::given(text.clone()) };
            let text = (draft.text != text).then(|| draft.text.clone());
            let request = AcceptCandidateRequest { caller: self.caller.clone(), id, text };
            let accepted = draft.settle(self.service.accept_candidate(request).await)?;
            print::made(&accepted.into_inner().revision.unwrap_or_default(), self.json)?;
        }
        Ok(())
    }

    async fn reject(&mut self, chosen: Chosen) -> Outcome {
        for MemoryCandidate { id, .. } in self.choose(chosen).await? {
            let request = RejectCandidateRequest { caller: self.caller.clone(), id: id.clone() };
            self.service.reject_candidate(request).await?;
            output::tell(format_args!("Rejected {id}."));
        }
        Ok(())
    }
}

impl From<Kind> for MemoryKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::User => Self::User,
            Kind::Feedback => Self::Feedback,
            Kind::Project => Self::Project,
            Kind::Reference => Self::Reference,
        }
    }
}
