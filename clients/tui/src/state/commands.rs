//! Slash commands. Those here act on the screen or have a call of their own, and the supervisor's
//! registry has the rest.

use stell_proto::Problem;
use stell_proto::v1::{Command, CommandKind, Mode, UndoScope};

use super::conversation::{AgentId, Entry, export};
use super::exchange::{Direction, Job, Lookup, Pass, Restore};
use super::{App, Link};

/// A name, its arguments, what it does, and how.
type Own = (&'static str, &'static str, &'static str, fn(&mut App, &str));

const OWN: &[Own] = &[
    ("help", "", "Show the keys and the commands", |app, _| app.help()),
    ("new", "", "Start a new session", |app, _| app.open(None)),
    ("resume", "[WORDS]", "Find a session, and go on with it", App::choose_session),
    ("fork", "", "Go on in a copy of this session", |app, _| app.on_session(Job::Fork)),
    ("retry", "", "Go on with a turn that failed", |app, _| app.retry()),
    ("model", "[PROVIDER/MODEL]", "Choose the model", App::model_command),
    ("mode", "[MODE]", "Choose what the agent asks about", App::choose_mode),
    ("plan", "[PROMPT]", "Change nothing until you accept a plan", App::plan),
    ("compact", "", "Put a summary in place of the older conversation", |app, _| app.compact()),
    ("diff", "", "Show what the agent has changed", |app, _| app.show_diff(AgentId::TOP)),
    ("undo", "[files|conversation]", "Take back the last turn", App::undo),
    ("redo", "", "Take back the last undo", |app, _| app.redo()),
    ("agents", "", "Show the agents and their tasks", |app, _| app.show_agents()),
    ("inbox", "", "Show what waits for you, in all projects", |app, _| app.look(Lookup::Inbox)),
    ("schedules", "[ID]", "Show, run or pause what starts by the clock", App::show_schedules),
    ("goals", "[ID]", "Show, pause or resume the standing goals", App::show_goals),
    ("export", "[FILE]", "Write the conversation to a Markdown file", App::export),
    ("quit", "", "Leave", |app, _| app.leave()),
];

pub(crate) fn own() -> Vec<Command> {
    let describe = |&(name, hint, description, _): &Own| Command {
        name: name.into(),
        argument_hint: hint.into(),
        description: description.into(),
        ..Default::default()
    };
    OWN.iter().map(describe).collect()
}

/// A command's name and arguments. A message may also start with a path.
fn parse(message: &str) -> Option<(&str, &str)> {
    let line = message.strip_prefix('/')?;
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (!name.contains('/')).then(|| (name, arguments.trim()))
}

impl App {
    /// False if the message is a prompt, as a command that makes one is too.
    pub(super) fn run_command(&mut self, message: &str) -> bool {
        let Some((name, arguments)) = parse(message) else { return false };
        if let Some((.., run)) = OWN.iter().find(|own| own.0 == name) {
            run(self, arguments);
            return true;
        }
        match self.sources.commands.iter().find(|it| it.name == name).map(Command::kind) {
            Some(CommandKind::Report) => self.report(message),
            Some(_) => return false,
            // Its file may be newer than the list.
            None => {
                self.outbox.unknown.push(message.to_owned());
                self.start(Job::ListCommands);
            }
        }
        true
    }

    pub(super) fn list_commands(&mut self, listed: Vec<Command>) {
        let others = listed.into_iter().filter(|it| OWN.iter().all(|own| own.0 != it.name));
        self.sources.commands = own().into_iter().chain(others).collect();
        for message in std::mem::take(&mut self.outbox.unknown) {
            let (name, _) = parse(&message).unwrap_or_default();
            if self.sources.commands.iter().all(|it| it.name != name) {
                let hint = match name {
                    "clear" => "/new starts a new session",
                    "exit" => "/quit leaves",
                    _ => "/help lists them; a space before the slash sends it as words",
                };
                let problem = Problem::invalid(format!("there is no command /{name}")).hint(hint);
                self.note(Entry::failure(&problem));
                self.give_back(&message);
            } else if !self.run_command(&message) {
                self.outbox.messages.push_back(message);
            }
        }
    }

    pub(super) fn on_session(&mut self, job: impl FnOnce(String) -> Job) {
        match self.link.session() {
            Some(session) => self.start(job(session.to_owned())),
            None => self.flash("There is no conversation yet."),
        }
    }

    fn report(&mut self, line: &str) {
        let session = self.link.session().unwrap_or_default().to_owned();
        let overrides = self.overrides.clone();
        self.note(Entry::Prompt { text: line.to_owned(), images: 0 });
        self.start(Job::Report { session, line: line.to_owned(), overrides });
    }

    fn help(&mut self) {
        let row = |it: &Command| {
            let usage = format!("/{} {}", it.name, it.argument_hint);
            let cells = [usage.trim_end(), &it.description].map(|it| it.replace('|', r"\|"));
            format!("| `{}` | {} |\n", cells[0], cells[1].replace('\n', " "))
        };
        self.note(Entry::Prompt { text: "/help".into(), images: 0 });
        let rows: String = self.sources.commands.iter().map(row).collect();
        let commands = format!("## Commands\n\n| Command | Does |\n|---|---|\n{rows}");
        self.note(Entry::Report(format!("{commands}\n{}", include_str!("keys.md"))));
    }

    fn retry(&mut self) {
        let overrides = self.overrides.clone();
        if let Link::Lost(session) = self.link.clone() {
            self.attach(session);
        }
        self.on_session(|session| Job::Retry(session, overrides));
    }

    fn model_command(&mut self, name: &str) {
        if name.split_once('/').is_some_and(|(provider, it)| !provider.is_empty() && !it.is_empty())
        {
            return self.set_model(name.to_owned());
        }
        self.choose_model();
        self.paste_into_menu(name);
    }

    fn plan(&mut self, prompt: &str) {
        self.set_mode(Mode::Plan);
        self.outbox.messages.extend((!prompt.is_empty()).then(|| prompt.to_owned()));
    }

    fn compact(&mut self) {
        let overrides = if self.is_running() { Default::default() } else { self.overrides.clone() };
        self.on_session(|session| Job::Compact(session, overrides));
    }

    fn undo(&mut self, what: &str) {
        let scope = match what {
            "" => UndoScope::Unspecified,
            "files" => UndoScope::Files,
            "conversation" => UndoScope::Conversation,
            _ => return self.flash("/undo takes `files`, `conversation` or nothing."),
        };
        self.restore(Restore { direction: Direction::Undo(scope), pass: Pass::DryRun });
    }

    fn redo(&mut self) {
        self.restore(Restore { direction: Direction::Redo, pass: Pass::DryRun });
    }

    fn export(&mut self, path: &str) {
        let top = self.tree.top();
        let markdown = export(&top.created.title, &top.transcript);
        self.on_session(|session| {
            let path =
                if path.is_empty() { format!("stell-{session}.md") } else { path.to_owned() };
            Job::Export { path, markdown }
        });
    }
}
