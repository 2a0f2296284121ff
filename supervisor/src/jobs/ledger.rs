//! What a session's log says of its jobs, as a fold over its events.

use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, JobEnded};

use crate::words::message;

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// Every job of the session, oldest first.
    entries: Vec<Entry>,
    /// The notices of the ends that the model has not heard of.
    untold: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) command: String,
    /// How it ended.
    pub(crate) end: Option<String>,
}

impl Ledger {
    pub(crate) fn apply(&mut self, data: &Data) {
        match data {
            Data::JobStarted(start) => {
                let (name, command) = (start.job.clone(), start.command.clone());
                self.entries.push(Entry { name, command, end: None });
            }
            Data::JobEnded(JobEnded { job, detail, .. }) => {
                if let Some(entry) = self.entries.iter_mut().rfind(|entry| entry.name == *job) {
                    entry.end = Some(detail.clone());
                    self.untold.push(entry.notice());
                }
            }
            other => self.untold.retain(|notice| !tells(other, notice)),
        }
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.name == name)
    }

    /// The names of those that have not ended.
    pub(super) fn running(&self) -> impl Iterator<Item = String> {
        self.entries.iter().filter(|entry| entry.end.is_none()).map(|entry| entry.name.clone())
    }

    /// A message about the ends that the model has not heard of, and that `result` does not tell.
    ///
    /// A message makes the model take a step, so it may be logged only where a step is sure to
    /// follow anyway: with a call's result, or at the start of a turn.
    pub(crate) fn news(&self, result: Option<&Data>) -> Option<Data> {
        let is_told = |notice: &str| result.is_some_and(|result| tells(result, notice));
        let untold = self.untold.iter().map(String::as_str).filter(|notice| !is_told(notice));
        let text = Vec::from_iter(untold).join("\n");
        (!text.is_empty()).then(|| message(Author::Stell, &text))
    }
}

impl Entry {
    /// Its state, in the words that the model gets.
    pub(crate) fn notice(&self) -> String {
        match &self.end {
            Some(end) => format!("[job {} has ended: {end}]", self.name),
            None => format!("[job {} is running]", self.name),
        }
    }
}

fn tells(event: &Data, notice: &str) -> bool {
    match event {
        Data::UserMessage(message) => message.text.contains(notice),
        Data::ToolCompleted(result) => result.output.contains(notice),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use stell_proto::v1::{JobStarted, ToolCompleted};

    use super::*;

    fn after_two_ends() -> Ledger {
        let mut ledger = Ledger::default();
        for job in ["j1", "j2"].map(String::from) {
            ledger.apply(&Data::JobStarted(JobStarted { job: job.clone(), ..Default::default() }));
            let detail = "exit status 0".into();
            ledger.apply(&Data::JobEnded(JobEnded { job, exit_status: Some(0), detail }));
        }
        ledger
    }

    #[test]
    fn an_end_is_news_once() {
        let mut ledger = after_two_ends();
        ledger.apply(&ledger.news(None).unwrap());
        assert_eq!(ledger.news(None), None);
    }

    #[test]
    fn an_end_that_a_result_tells_is_no_news() {
        let ledger = after_two_ends();
        let [first, second] = ["j1", "j2"].map(|job| ledger.entry(job).unwrap().notice());
        let result = Data::ToolCompleted(ToolCompleted { output: first, ..Default::default() });
        assert_eq!(ledger.news(Some(&result)), Some(message(Author::Stell, &second)));
    }
}
