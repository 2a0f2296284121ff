//! A workflow's file, and the tasks that it gives for some values. Every fault names its line.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;

use serde::Deserialize;
use stell_proto::Problem;
use toml::{Spanned, Value};

use super::quoting;
use super::template::{self, Piece};
use crate::tasks::draft::{self, Draft, Isolation};
use crate::words::{shorten, some_of};

const VERSION: i64 = 1;
/// Of all tasks, with their values filled in.
const MAX_TEXT_BYTES: usize = 4 << 20;

pub(super) type Values = BTreeMap<String, String>;

#[derive(Debug)]
pub(super) struct Workflow {
    pub(super) source: Source,
    pub(super) description: String,
    pub(super) parameters: Vec<Parameter>,
    pub(super) tasks: Vec<Spanned<Task>>,
}

#[derive(Debug)]
pub(super) struct Source {
    pub(super) file: String,
    text: String,
}

#[derive(Debug)]
pub(super) struct Parameter {
    pub(super) name: Spanned<String>,
    pub(super) description: String,
    pub(super) default: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Task {
    prompt: Spanned<String>,
    id: Option<String>,
    #[serde(default)]
    depends_on: Vec<Spanned<String>>,
    pub(super) verify: Option<Spanned<String>>,
    pub(super) agent: Option<Spanned<String>>,
    pub(super) model: Option<Spanned<String>>,
    pub(super) runner: Option<Spanned<String>>,
    fork: Option<bool>,
    background: Option<bool>,
    isolation: Option<Isolation>,
    skills: Option<Vec<String>>,
}

/// Read first, since a later version may have keys that this one does not know.
#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: i64,
    description: String,
    parameters: BTreeMap<Spanned<String>, Declaration>,
    tasks: Vec<Spanned<Task>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table with `description` and `default`")]
struct Declaration {
    description: String,
    default: Option<Spanned<Value>>,
}

impl Source {
    pub(super) fn fault(&self, offset: usize, cause: impl Display) -> Problem {
        let line = self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
        Problem::invalid(format!("{}:{line}: {cause}", self.file))
    }

    fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Problem> {
        toml::from_str(&self.text).map_err(|error| {
            self.fault(error.span().unwrap_or_default().start, error.message().trim_end())
        })
    }

    fn parameter(&self, name: Spanned<String>, it: Declaration) -> Result<Parameter, Problem> {
        if template::names(&format!("{{{{{name}}}}}")).next() != Some(name.get_ref()) {
            let cause = "a parameter's name is a letter, and then letters, digits, `_` and `-`";
            return Err(self.fault(name.span().start, cause));
        }
        let text = |value: Spanned<Value>| match value.get_ref() {
            Value::String(text) => Ok(text.clone()),
            Value::Array(_) | Value::Table(_) => {
                Err(self.fault(value.span().start, "a default is a string, a number or a boolean"))
            }
            // As written, so that 1.10 does not become 1.1.
            _ => Ok(self.text[value.span()].to_owned()),
        };
        Ok(Parameter {
            name,
            description: it.description,
            default: it.default.map(text).transpose()?,
        })
    }
}

impl Workflow {
    pub(super) fn parse(file: String, bytes: &[u8]) -> Result<Self, Problem> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let source = Source { file, text: text.replace("\r\n", "\n") };
        if let Some(offset) = source.text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed)
        {
            return Err(source.fault(offset, "this is not UTF-8").hint("save the file as UTF-8"));
        }
        if let Some(found) = source
            .parse::<Versioned>()?
            .version
            .filter(|it| it.get_ref().as_integer() != Some(VERSION))
        {
            let cause = format!("this stell reads `version = {VERSION}`, not {found}");
            return Err(source.fault(found.span().start, cause));
        }
        let File { description, parameters, tasks, .. } = source.parse()?;
        let parameters = parameters.into_iter().map(|(name, it)| source.parameter(name, it));
        let mut parameters = parameters.collect::<Result<Vec<_>, _>>()?;
        parameters.sort_by_key(|parameter| parameter.name.span().start);
        let workflow = Self { source, description, parameters, tasks };
        workflow.check_names()?;
        let outline: Vec<_> = workflow.tasks.iter().map(|task| task.get_ref().outline()).collect();
        workflow.check_graph(&outline).map(|()| workflow)
    }

    fn check_names(&self) -> Result<(), Problem> {
        let tasks = || self.tasks.iter().map(Spanned::get_ref);
        let known: HashSet<_> = self.parameters.iter().map(|it| &**it.name.get_ref()).collect();
        for text in tasks().flat_map(Task::templates) {
            if let Some(name) = template::names(text.get_ref()).find(|it| !known.contains(it)) {
                let within = template::find(&self.source.text[text.span()], name).unwrap_or(0);
                let hint = format!("add [parameters.{name}], or write {{{{{{{{ for a plain {{{{");
                return Err(self.unknown_parameter(text.span().start + within, name).hint(hint));
            }
        }
        let ids: HashSet<_> = tasks().filter_map(|task| draft::given(&task.id)).collect();
        let mut needed = tasks().flat_map(|task| &task.depends_on);
        needed.find(|id| !ids.contains(id.get_ref().trim())).map_or(Ok(()), |id| {
            let cause = format!("no task has the id {:?}", shorten(id.get_ref(), 80));
            Err(self.source.fault(id.span().start, cause))
        })
    }

    fn check_graph(&self, drafts: &[Draft]) -> Result<(), Problem> {
        if drafts.is_empty() {
            return Err(self.source.fault(0, "there are no [[tasks]]"));
        } else if draft::order(drafts).is_ok() {
            return Ok(());
        }
        // To blame is the first task that those before it cannot take in.
        let places: Vec<_> = (0..drafts.len()).collect();
        let place = places.partition_point(|last| draft::order(&drafts[..=*last]).is_ok());
        let fault = |cause| self.source.fault(self.tasks[place].span().start, cause);
        draft::order(&drafts[..=place]).map(drop).map_err(fault)
    }

    fn unknown_parameter(&self, offset: usize, name: &str) -> Problem {
        let known = match some_of(self.parameters.iter().map(|it| &it.name), 20) {
            known if known.is_empty() => "it has none".to_owned(),
            known => format!("it has {known}"),
        };
        let name = shorten(name, 80);
        self.source.fault(offset, format!("the workflow has no parameter {name:?}; {known}"))
    }

    /// A value for each parameter: the given one, or else its default.
    fn values<'a>(&'a self, given: &'a Values) -> Result<BTreeMap<&'a str, &'a str>, Problem> {
        let known: HashSet<_> = self.parameters.iter().map(|it| it.name.get_ref()).collect();
        if let Some(name) = given.keys().find(|name| !known.contains(name)) {
            let first = self.parameters.first().map_or(0, |it| it.name.span().start);
            return Err(self.unknown_parameter(first, name));
        }
        let value = |Parameter { name, description, default }: &'a Parameter| {
            let fault = |cause| self.source.fault(name.span().start, format!("{name} {cause}"));
            match given.get(name.get_ref()).or(default.as_ref()) {
                Some(value) if value.contains('\0') => Err(fault("cannot hold a NUL character")),
                Some(value) => Ok((name.get_ref().as_str(), value.as_str())),
                None => {
                    let hint = format!("add {name}=VALUE. {description}");
                    Err(fault("needs a value").hint(hint.trim_end()))
                }
            }
        };
        self.parameters.iter().map(value).collect()
    }

    /// In the order of the file.
    pub(super) fn drafts(&self, given: &Values) -> Result<Vec<Draft>, Problem> {
        type Join = fn(&[Piece<'_>]) -> Result<String, String>;
        let plain: Join = |pieces| Ok(pieces.iter().map(Piece::as_str).collect());
        let (values, mut room) = (self.values(given)?, MAX_TEXT_BYTES);
        let mut fill = |text: &Spanned<String>, join: Join| {
            let fault = |cause| self.source.fault(text.span().start, cause);
            let mut pieces = template::pieces(text.get_ref());
            for piece in &mut pieces {
                if let Piece::Slot(slot) = piece {
                    *slot = values.get(slot).copied().unwrap_or_default();
                }
                let excess = || fault("with these values the tasks come to over 4 MiB".to_owned());
                room = room.checked_sub(piece.as_str().len()).ok_or_else(excess)?;
            }
            join(&pieces).map_err(fault)
        };
        let mut drafts = Vec::new();
        for task in self.tasks.iter().map(Spanned::get_ref) {
            drafts.push(Draft {
                prompt: fill(&task.prompt, plain)?,
                verify: task.verify.as_ref().map(|it| fill(it, quoting::join)).transpose()?,
                agent: task.agent.as_ref().map(|it| fill(it, plain)).transpose()?,
                model: task.model.as_ref().map(|it| fill(it, plain)).transpose()?,
                runner: task.runner.as_ref().map(|it| fill(it, plain)).transpose()?,
                ..task.outline()
            });
        }
        self.check_graph(&drafts).map(|()| drafts)
    }
}

impl Task {
    fn templates(&self) -> impl Iterator<Item = &Spanned<String>> {
        let optional = [&self.verify, &self.agent, &self.model, &self.runner];
        optional.into_iter().flatten().chain([&self.prompt])
    }

    /// What is known of it without any values.
    fn outline(&self) -> Draft {
        Draft {
            prompt: self.prompt.get_ref().clone(),
            id: self.id.clone(),
            depends_on: Some(self.depends_on.iter().map(|id| id.get_ref().clone()).collect()),
            fork: self.fork,
            background: self.background,
            isolation: self.isolation,
            skills: self.skills.clone(),
            ..Draft::default()
        }
    }
}
