//! AGENTS.md, CLAUDE.md and rule files, with the files that they import.

mod scope;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use self::scope::Scope;
use crate::disk::Extent;
use crate::reader::{Document, Reader, Wanted};
use crate::words::pattern;
use crate::{Cache, Level, Origin, Skipped, Sources};

const NAMES: [&str; 5] =
    ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".stell/AGENTS.md", "CLAUDE.local.md"];
const RULE_FOLDERS: [&str; 2] = [".claude/rules", ".stell/rules"];

const MAX_FILE_BYTES: u64 = 32 << 10;
const MAX_TOTAL_BYTES: usize = 128 << 10;
const MAX_FILES: usize = 100;
const MAX_IMPORTS: usize = 1_000;
const MAX_HOPS: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Instructions {
    /// The most general first. An import follows the file that names it.
    pub files: Vec<InstructionFile>,
    /// Rule files that wait until a path that they name is touched.
    pub waiting: Vec<Origin>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug)]
pub struct InstructionFile {
    pub origin: Origin,
    /// Its path with all links resolved.
    pub real: PathBuf,
    pub text: String,
    /// Whether the file goes on beyond `text`.
    pub is_cut: bool,
}

impl Instructions {
    /// For the model.
    pub fn text(&self) -> String {
        self.files.iter().map(InstructionFile::section).collect::<Vec<_>>().join("\n")
    }
}

impl InstructionFile {
    /// Its text, under a line that says whose it is.
    pub fn section(&self) -> String {
        let whose = if self.origin.level == Level::Project { "project's" } else { "user's" };
        let cut = if self.is_cut { "(The file goes on: read the rest from it.)\n" } else { "" };
        let path = self.origin.path.display();
        format!("The {whose} instructions, from {path}:\n\n{}\n{cut}", self.text)
    }
}

struct Parsed {
    real: PathBuf,
    text: String,
    is_cut: bool,
    imports: Vec<String>,
}

/// A file beyond the workspace that one of the project's imports, or is a link to.
#[derive(Clone, Debug)]
pub(crate) struct Outsider {
    pub(crate) real: PathBuf,
    pub(crate) named_in: PathBuf,
}

pub(crate) struct Gatherer<'a> {
    sources: &'a Sources<'a>,
    reader: Reader<'a>,
    real_workspace: PathBuf,
    trusted: &'a [Outsider],
    seen: Vec<PathBuf>,
    imports: usize,
    files: Vec<InstructionFile>,
    waiting: Vec<Origin>,
    pub(crate) withheld: Vec<Outsider>,
}

/// How a file was reached.
#[derive(Clone, Copy)]
struct Trail<'a> {
    hops: usize,
    named_in: &'a Path,
    /// Whether the project chose this file, and so may not lead out of the workspace unasked.
    is_fenced: bool,
}

impl<'a> Gatherer<'a> {
    pub(crate) fn new(
        sources: &'a Sources<'a>,
        cache: &'a Cache,
        trusted: &'a [Outsider],
        seen: &[PathBuf],
    ) -> Self {
        let workspace = sources.workspace;
        Self {
            sources,
            reader: Reader::new(sources.may_read, cache),
            real_workspace: workspace.canonicalize().unwrap_or_else(|_| workspace.to_owned()),
            trusted,
            seen: seen.to_vec(),
            imports: 0,
            files: Vec::new(),
            waiting: Vec::new(),
            withheld: Vec::new(),
        }
    }

    pub(crate) fn add_global(&mut self) {
        let sources = *self.sources;
        let theirs =
            [".codex/AGENTS.md", ".claude/CLAUDE.md"].map(|name| overridden(sources.users(name)));
        for path in theirs.iter().chain([&sources.stell_home.join("AGENTS.md")]) {
            self.add(Level::User.at(path), Trail { hops: 0, named_in: path, is_fenced: false });
        }
        self.add_rules(&Level::User.at(sources.users(".claude/rules")));
        self.add_rules(&Level::User.at(sources.stell_home.join("rules")));
    }

    pub(crate) fn add_folder(&mut self, folder: &Path) {
        for path in &NAMES.map(|name| overridden(folder.join(name))) {
            self.add(Level::Project.at(path), Trail { hops: 0, named_in: path, is_fenced: true });
        }
        for name in RULE_FOLDERS {
            self.add_rules(&Level::Project.at(folder.join(name)));
        }
    }

    /// Adds those of the `waiting` rule files that name one of these paths in the workspace.
    pub(crate) fn add_concerned(&mut self, waiting: &[Origin], touched: &[&Path]) {
        for origin in waiting {
            if self.scope(origin).is_none_or(|scope| touched.iter().any(|it| scope.covers(it))) {
                self.add_rule(origin);
            }
        }
    }

    fn add_rules(&mut self, folder: &Origin) {
        // Globs start at the root, so a deeper folder's rules come with that folder.
        let may_wait = folder.level == Level::User
            || folder.path.ancestors().nth(2) == Some(self.sources.workspace);
        for origin in self.reader.find(folder, Wanted::Markdown) {
            if may_wait && self.scope(&origin).is_some() {
                self.waiting.push(origin);
            } else {
                self.add_rule(&origin);
            }
        }
    }

    fn add_rule(&mut self, origin: &Origin) {
        let is_fenced = origin.level == Level::Project;
        self.add(origin.clone(), Trail { hops: 0, named_in: &origin.path, is_fenced });
    }

    /// `None` for a rule file that always holds, as one does whose `paths` cannot be read.
    fn scope(&mut self, origin: &Origin) -> Option<Arc<Scope>> {
        let parse = |file: Document<'_>| Ok(Scope::parse(file.text).map(Arc::new));
        self.reader.read(origin, Extent::Head(MAX_FILE_BYTES), parse)?
    }

    pub(crate) fn finish(self) -> Instructions {
        Instructions { files: self.files, waiting: self.waiting, skipped: self.reader.skipped }
    }

    fn add(&mut self, origin: Origin, trail: Trail<'_>) {
        let extent = Extent::Head(MAX_FILE_BYTES);
        let Some(file) = self.reader.read(&origin, extent, |file| Ok(parse(file))) else { return };
        if self.seen.contains(&file.real) {
            return;
        }
        let is_chosen = trail.hops > 0 || origin.path.is_symlink();
        if is_chosen && (self.sources.is_ruled_out)(&origin.path, &file.real) {
            let reason = "a permission rule restricts reading it, so it is not imported";
            return self.reader.skipped.push(origin.warning(reason));
        }
        let is_inside = file.real.starts_with(&self.real_workspace);
        if trail.is_fenced && !is_inside && !self.trusted.iter().any(|it| it.real == file.real) {
            let reason = "it lies outside the project, and counts only after `stell trust`, \
                          and only if a file at the project's root names it";
            self.reader.skipped.push(origin.note(reason));
            self.withheld
                .push(Outsider { real: file.real.clone(), named_in: trail.named_in.into() });
            self.seen.push(file.real.clone());
            return;
        }
        if let Some(reason) = self.exceeded_limit(&file, trail) {
            return self.reader.skipped.push(origin.warning(reason));
        }
        self.seen.push(file.real.clone());
        // Many projects keep CLAUDE.md as a copy of AGENTS.md.
        if !file.text.is_empty() && !self.files.iter().any(|other| other.text == file.text) {
            let (real, text) = (file.real.clone(), file.text.clone());
            self.files.push(InstructionFile {
                origin: origin.clone(),
                real,
                text,
                is_cut: file.is_cut,
            });
        }
        let is_fenced = is_inside && origin.level == Level::Project;
        let trail = Trail { hops: trail.hops + 1, named_in: &origin.path, is_fenced };
        for import in &file.imports {
            self.imports += 1;
            if self.imports > MAX_IMPORTS {
                let reason = format!("its imports are cut short, at {MAX_IMPORTS} in all files");
                return self.reader.skipped.push(origin.warning(reason));
            }
            match self.locate(import, &origin, &file.real) {
                Some(imported) => self.add(imported, trail),
                // Most other words with an `@` are people and packages.
                None if import.ends_with(".md") => {
                    let reason = format!("it imports `{import}`, which is not there");
                    self.reader.skipped.push(origin.note(reason));
                }
                None => {}
            }
        }
    }

    fn exceeded_limit(&self, file: &Parsed, trail: Trail<'_>) -> Option<String> {
        let bytes: usize = self.files.iter().map(|file| file.text.len()).sum();
        if trail.hops > MAX_HOPS {
            Some(format!("it is more than {MAX_HOPS} imports away"))
        } else if bytes + file.text.len() > MAX_TOTAL_BYTES {
            Some(format!("with it, the instructions would exceed {} KiB", MAX_TOTAL_BYTES >> 10))
        } else if self.files.len() >= MAX_FILES {
            Some(format!("there are {MAX_FILES} files of instructions already"))
        } else {
            None
        }
    }

    /// Where the importing file is a link, an import may lie beside either end of it.
    fn locate(&self, import: &str, importer: &Origin, real: &Path) -> Option<Origin> {
        let beside = |file: &Path| match import.strip_prefix("~/") {
            Some(rest) => self.sources.user_home.join(rest),
            None => file.with_file_name("").join(import).components().collect(),
        };
        let path = [&importer.path, real].into_iter().map(beside).find(|path| path.is_file())?;
        // Whoever names it, a file in the workspace may be an agent's work.
        let Sources { workspace, user_home, .. } = *self.sources;
        let is_the_projects = path.starts_with(workspace) && workspace != user_home;
        Some(if is_the_projects { Level::Project.at(path) } else { importer.level.at(path) })
    }
}

fn parse(file: Document<'_>) -> Arc<Parsed> {
    let text = file.text.trim().to_owned();
    Arc::new(Parsed { real: file.real.into(), imports: imports(&text), text, is_cut: file.is_cut })
}

fn imports(text: &str) -> Vec<String> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?:^|[^A-Za-z0-9@._/+\\-])@((?:\\ |[^ \t\n`<>()\[\]"*#,;，。；：、！？（）])+)"#)
    });
    if !text.contains('@') {
        return Vec::new();
    }
    let is_inert = |event: &Event<'_>, source: &str| match event {
        Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => true,
        Event::InlineHtml(_) | Event::Start(Tag::HtmlBlock) => source.starts_with("<!--"),
        _ => false,
    };
    let mut prose = String::new();
    let mut done = 0;
    for (event, place) in Parser::new(text).into_offset_iter() {
        if place.start >= done && is_inert(&event, &text[place.clone()]) {
            prose.extend([&text[done..place.start], " "]);
            done = place.end;
        }
    }
    prose += &text[done..];
    let path = |written: &str| written.trim_end_matches(['.', ':', '!', '?']).replace("\\ ", " ");
    IMPORT.captures_iter(&prose).map(|found| path(&found[1])).collect()
}

/// Codex reads an `AGENTS.override.md` in place of the `AGENTS.md` beside it.
fn overridden(path: PathBuf) -> PathBuf {
    let other = path.ends_with("AGENTS.md").then(|| path.with_extension("override.md"));
    other.filter(|other| other.exists()).unwrap_or(path)
}
