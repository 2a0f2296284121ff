//! Writing a log in few words, and looking at what it folds to.

use super::*;

#[derive(Default)]
pub(super) struct Log {
    pub(super) transcript: Transcript,
    pub(super) seq: u64,
}

impl Log {
    pub(super) fn new(prompt: &str) -> Self {
        let mut log = Self::default();
        log.create().prompt(prompt);
        log
    }

    pub(super) fn add(&mut self, data: Data) -> &mut Self {
        self.seq += 1;
        self.transcript.apply(Event { seq: self.seq, data: Some(data), ..Default::default() });
        self
    }

    pub(super) fn create(&mut self) -> &mut Self {
        self.seq = 0;
        self.add(Data::SessionCreated(SessionCreated::default()))
    }

    pub(super) fn say(&mut self, author: Author, text: &str) -> &mut Self {
        self.add(Data::UserMessage(UserMessage {
            text: text.into(),
            author: author.into(),
            ..Default::default()
        }))
    }

    pub(super) fn prompt(&mut self, text: &str) -> &mut Self {
        self.start_turn().say(Author::User, text).ask()
    }

    pub(super) fn start_turn(&mut self) -> &mut Self {
        self.add(Data::TurnStarted(TurnStarted::default()))
    }

    pub(super) fn ask(&mut self) -> &mut Self {
        self.add(Data::ContextBuilt(ContextBuilt { through_seq: self.seq, ..Default::default() }))
    }

    pub(super) fn reply(&mut self, kinds: Vec<Kind>, stop: Stop) -> &mut Self {
        let parts = kinds.into_iter().map(Part::from).collect();
        self.add(Data::ModelCompleted(ModelCompleted {
            parts,
            stop: stop.into(),
            ..Default::default()
        }))
    }

    pub(super) fn answer(&mut self, text: &str) -> &mut Self {
        self.reply(vec![Kind::Text(text.into())], Stop::Finished)
    }

    pub(super) fn announce(&mut self, id: &str, tool: &str, path: &str) -> &mut Self {
        self.announce_with(id, tool, &json!({ "path": path }))
    }

    pub(super) fn announce_with(&mut self, id: &str, tool: &str, arguments: &Value) -> &mut Self {
        let (call_id, tool, arguments) = (id.into(), tool.into(), arguments.to_string());
        self.add(Data::ModelToolCallRequested(ModelToolCallRequested {
            call_id,
            tool,
            arguments,
            summary: String::new(),
        }))
    }

    pub(super) fn complete(&mut self, ids: &[&str]) -> &mut Self {
        let call = |id: &&str| Kind::Call(ToolCall { id: id.to_string(), ..Default::default() });
        self.reply(ids.iter().map(call).collect(), Stop::Finished)
    }

    pub(super) fn call(&mut self, ids: &[&str]) -> &mut Self {
        ids.iter().for_each(|id| _ = self.announce(id, "grep", "."));
        self.complete(ids)
    }

    pub(super) fn result(&mut self, id: &str) -> &mut Self {
        let output = format!("output of {id}");
        self.add(Data::ToolCompleted(ToolCompleted {
            call_id: id.into(),
            output,
            ..Default::default()
        }))
    }

    pub(super) fn step(&mut self, id: &str, tool: &str, path: &str) -> &mut Self {
        self.announce(id, tool, path).complete(&[id]).result(id).ask()
    }

    /// A reply of one call, which has no result yet.
    pub(super) fn begin(&mut self, id: &str, tool: &str, arguments: &Value) -> &mut Self {
        self.announce_with(id, tool, arguments).complete(&[id])
    }

    pub(super) fn nudge(&mut self) -> &mut Self {
        let Next::Nudge(text) = self.next() else { panic!("{:?}", self.next()) };
        self.say(Author::Stell, text).ask()
    }

    pub(super) fn compact(&mut self) -> &mut Self {
        let cut = compaction::choose(&self.transcript, 10_000).unwrap();
        let (kept_from_seq, recalled_seqs) = (cut.kept_from_seq, cut.recalled_seqs);
        self.add(Data::SessionCompacted(SessionCompacted {
            summary: "S".into(),
            kept_from_seq,
            recalled_seqs,
            ..Default::default()
        }))
    }

    pub(super) fn next(&self) -> Next {
        self.transcript.next()
    }

    pub(super) fn messages(&self) -> Vec<Message> {
        self.transcript.conversation.messages(&self.transcript.inbox)
    }

    /// Each message with its parts; a text by its last line.
    pub(super) fn shown(&self) -> String {
        let part = |part: &Part| match part.kind.as_ref().unwrap() {
            Kind::Text(text) => text.lines().last().unwrap().to_owned(),
            Kind::Call(call) => format!("{}?", call.id),
            Kind::Result(result) if result.failed => format!("{}-", result.call_id),
            Kind::Result(result) => format!("{}+", result.call_id),
            other => panic!("{other:?}"),
        };
        let message =
            |message: Message| message.parts.iter().map(part).collect::<Vec<_>>().join(", ");
        self.messages().into_iter().map(message).collect::<Vec<_>>().join(" | ")
    }
}
