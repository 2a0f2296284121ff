//! What comes back from a job.

use stell_proto::Problem;

use super::App;
use super::conversation::Entry;
use super::exchange::{Effect, Heard, Job};
use super::pages::Page;

impl App {
    pub(super) fn hear(&mut self, heard: Heard) {
        match heard {
            Heard::Nothing => {}
            Heard::Failed(job, problem) => self.failed(*job, problem),
            Heard::Surveyed { settings, review, warning } => {
                warning.into_iter().for_each(|warning| self.note(Entry::warning(warning)));
                self.surveyed(settings, review);
                self.glance_at_inbox();
            }
            Heard::Commands(commands) => {
                self.list_commands(commands);
                self.refresh_completion();
            }
            Heard::Files(files) => {
                self.sources.files = files;
                self.refresh_completion();
            }
            Heard::Models(listed) => self.list_models(listed),
            Heard::Sessions { query, sessions } => self.list_sessions(&query, sessions),
            Heard::Branch(branch) if self.tree.top().created.checkout.is_empty() => {
                self.branch = branch;
            }
            Heard::Branch(_) => {}
            Heard::History(messages) => self.composer.history.load(messages),
            Heard::Edited(Ok(text)) => self.composer.set(text.trim_end()),
            Heard::Edited(Err(problem)) => self.note(Entry::failure(&problem)),
            Heard::Probed(test) => self.probed(test),
            Heard::ModelSaved { model, file } => self.model_saved(model, &file),
            Heard::KeyStored => self.choose_model(),
            Heard::Trusted => {
                self.note(Entry::quiet("They are trusted for as long as they stay unchanged."));
                self.start(Job::Survey(self.overrides.clone()));
            }
            Heard::Created(session) => self.created(session),
            Heard::Sent => self.sent(),
            Heard::ShellEnded(command) => self.shell_ended(&command),
            Heard::Report(markdown) => self.note(Entry::Report(markdown)),
            Heard::Forked(session) => self.open_fork(session),
            Heard::Diff { patch, .. } if patch.is_empty() => self.flash("No file has changed."),
            Heard::Diff { title, patch } => self.pages.push(Page::diff(title, &patch)),
            Heard::Restored(restore, restoration) => self.restored(restore, restoration),
            Heard::Exported(path) => {
                self.note(Entry::quiet(format!("Wrote {}.", self.shown_path(&path))));
            }
            Heard::Inbox(items) => self.inbox.items = items,
            Heard::Found(lookup, found) => self.found(lookup, found),
            Heard::Did(deed) => self.did(deed),
            Heard::Started(session) => self.done(format!("It runs. /resume {session} opens it.")),
            Heard::Merged(merged) => self.merged(merged),
        }
    }

    fn refresh_completion(&mut self) {
        if self.composer.completion.as_ref().is_some_and(|open| open.selected == 0) {
            self.composer.complete(&self.sources);
        }
    }

    fn shell_ended(&mut self, command: &str) {
        if let Some(place) = self.outbox.shells.iter().position(|line| line == command) {
            self.outbox.shells.remove(place);
        }
        self.read_branch();
    }

    fn failed(&mut self, mut job: Job, problem: Problem) {
        // A message may name an image only in passing, so one that is unfit does not hold it up.
        if let Job::Create { words: Some(words), .. }
        | Job::Send { words, .. }
        | Job::Tell { words, .. } = &mut job
            && problem.message.starts_with("cannot attach ")
            && words.directory.take().is_some()
        {
            self.note(Entry::warning(format!("The message goes without images: {problem}")));
            return self.start(job);
        }
        match job {
            Job::Survey(_) if problem.code == tonic::Code::PermissionDenied => {
                return self.go_on_without_settings(&problem);
            }
            Job::Survey(_) => return self.effects.push(Effect::Fail(problem)),
            Job::Create { .. } | Job::Send { .. } => return self.not_sent(&problem),
            Job::Tell { words, .. } => return self.not_told(&words.text, &problem),
            // A narrow token may not read it, and `/inbox` says what is wrong.
            Job::CountInbox => return,
            Job::Trust(_) => self.start(Job::Survey(self.overrides.clone())),
            Job::ListCommands => {
                let unknown = std::mem::take(&mut self.outbox.unknown);
                unknown.iter().rev().for_each(|message| self.give_back(message));
            }
            Job::Shell { command, .. } => {
                self.shell_ended(&command);
                self.give_back(&format!("!{command}"));
            }
            Job::Answer(question, _) => self.outbox.answered.retain(|it| *it != *question),
            _ => drop(self.menu.take_if(|menu| menu.waiting.is_some())),
        }
        match self.pages.is_empty() {
            true => self.note(Entry::failure(&problem)),
            false => self.flash(problem.message),
        }
    }
}
