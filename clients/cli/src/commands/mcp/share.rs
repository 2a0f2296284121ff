//! `stell mcp export` and `import`. Their files are this machine's, whichever has the supervisor.

use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use ignore::{DirEntry, WalkBuilder};
use stell_proto::Problem;
use stell_proto::v1::{ExportMcpServerRequest, ExportedFile, ImportMcpServerRequest};

use crate::commands::connect;
use crate::failure::Outcome;
use crate::flags::Place;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};

/// More than the supervisor takes, which then says how much that is, and less than a request holds.
const MAX_SENT_BYTES: u64 = 6 << 20;
const MAX_SENT_FILES: usize = 2_000;
/// The supervisor would leave them out, and they are too large to send.
const UNREAD: [&str; 4] = [".git", ".venv", "__pycache__", "node_modules"];

/// Write a server to one archive, without its secrets
#[derive(Debug, Args)]
pub(super) struct Export {
    /// The server
    name: String,
    #[command(flatten)]
    place: Place,
    /// The file to write, or `-` for stdout [default: NAME.mcp.tar.gz]
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Pack this folder as the code of a server that you have added yourself
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: Option<PathBuf>,
}

/// Make a draft of an exported server, which runs nothing until you accept it
#[derive(Debug, Args)]
pub(super) struct Import {
    /// The archive, or `-` for stdin
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// The server's name here [default: its own]
    #[arg(long)]
    name: Option<String>,
}

impl Export {
    pub(super) async fn run(self) -> Outcome {
        let is_stdout = self.output.as_deref() == Some(Path::new("-"));
        if is_stdout && io::stdout().is_terminal() {
            let refusal = Problem::invalid("an archive cannot be shown on a terminal");
            return Err(refusal.hint("name a file, or redirect stdout").into());
        }
        let caller = Some(self.place.caller()?);
        let mut request = ExportMcpServerRequest { caller, name: self.name, ..Default::default() };
        if let Some(given) = &self.folder {
            let folder = given.canonicalize().map_err(|error| unreadable(given, error))?;
            request.files = files_in(&folder)?;
            request.folder = folder.to_string_lossy().into_owned();
        }
        let exported = connect().await?.mcp_packages().export_mcp_server(request).await?;
        let exported = exported.into_inner();
        tell(&exported.notes);
        if is_stdout {
            return output::bytes(&exported.archive);
        }
        let own_name = || Path::new(&exported.file_name).file_name().unwrap_or_default().into();
        let file = self.output.unwrap_or_else(own_name);
        let shown = clean(&file.to_string_lossy(), Shape::Exact);
        write(&file, &exported.archive)
            .map_err(|error| Problem::failed(format!("cannot write {shown}: {error}")))?;
        output::line(format_args!("Wrote {shown}."))
    }
}

impl Import {
    pub(super) async fn run(self) -> Outcome {
        let archive = match self.file == Path::new("-") {
            true => start_of(io::stdin()),
            false => File::open(&self.file).and_then(start_of),
        };
        let archive = archive.map_err(|error| unreadable(&self.file, error))?;
        let request = ImportMcpServerRequest { archive, name: self.name.unwrap_or_default() };
        let imported = connect().await?.mcp_packages().import_mcp_server(request).await?;
        let imported = imported.into_inner();
        tell(&imported.notes);
        let name = clean(&imported.draft.unwrap_or_default().name, Shape::Exact);
        output::line(format_args!("Imported {name} as a draft."))?;
        output::advise(&format!("`stell mcp accept {name}` shows its code and grants, and asks."));
        Ok(())
    }
}

fn tell(notes: &[String]) {
    notes.iter().for_each(|note| output::tell(clean(note, Shape::Exact)));
}

fn start_of(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_SENT_BYTES).read_to_end(&mut bytes).map(|_| bytes)
}

/// Without what git ignores, which is where people keep their secrets.
fn files_in(folder: &Path) -> Result<Vec<ExportedFile>, Problem> {
    if !folder.is_dir() {
        return Err(unreadable(folder, "it is not a folder"));
    }
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !UNREAD.contains(&&*name) && !name.ends_with(".mcp.tar.gz")
    };
    let (mut files, mut bytes) = (Vec::new(), 0);
    // Outside a repository a `.gitignore` counts too. Inside one, none above it does.
    let has_git = folder.ancestors().any(|above| above.join(".git").exists());
    let mut walk = WalkBuilder::new(folder);
    for entry in walk.hidden(false).require_git(has_git).filter_entry(is_wanted).build() {
        let file = entry.map_err(|error| unreadable(folder, error))?.into_path();
        let facts = file.symlink_metadata().map_err(|error| unreadable(&file, error))?;
        let path = file.strip_prefix(folder).ok().and_then(Path::to_str);
        let Some(path) = path.filter(|_| facts.is_file()) else {
            if !facts.is_dir() {
                output::warn(&format!(
                    "{file:?} is left out: it is no plain file with a UTF-8 name"
                ));
            }
            continue;
        };
        let content = File::open(&file).and_then(start_of).map_err(|it| unreadable(&file, it))?;
        bytes += content.len() as u64;
        if bytes >= MAX_SENT_BYTES || files.len() == MAX_SENT_FILES {
            return Err(Problem::invalid(format!("{folder:?} is too large for a package"))
                .hint("name a folder that has only the server's own code"));
        }
        let executable = facts.permissions().mode() & 0o100 != 0;
        files.push(ExportedFile { path: path.to_owned(), content, executable });
    }
    Ok(files)
}

/// Replaces a plain file at once, and writes through anything else.
fn write(file: &Path, bytes: &[u8]) -> io::Result<()> {
    if file.symlink_metadata().is_ok_and(|old| !old.is_file()) {
        return fs::write(file, bytes);
    }
    let file = std::path::absolute(file)?;
    let mut new = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(file.parent().unwrap_or(&file))?;
    new.write_all(bytes)?;
    new.persist(&file).map(drop).map_err(|failure| failure.error)
}

fn unreadable(path: &Path, why: impl Display) -> Problem {
    Problem::invalid(format!("cannot read {path:?}: {why}"))
}
