//! The system text. It is built once in a session and repeated from the log, so that every request
//! extends the last.

use std::env::consts::{ARCH, OS};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use stell_proto::v1::SessionCreated;
use stell_sandbox::PathSet;

const MAX_INSTRUCTION_BYTES: u64 = 32 << 10;

pub(crate) fn build(session: &SessionCreated, hidden: &PathSet, extra: &str) -> String {
    let SessionCreated { workspace, directory, .. } = session;
    let mut sections = vec![include_str!("system.md").to_owned()];
    if !session.parent.is_empty() {
        sections.push(include_str!("subagent.md").to_owned());
    }
    sections.push(format!(
        "Workspace: {workspace}\nCommands and relative paths start in: {directory}\n\
         Platform: {OS} {ARCH}\n"
    ));
    let folders = Path::new(directory).ancestors().take_while(|at| at.starts_with(workspace));
    let files: Vec<_> = folders.map(|folder| folder.join("AGENTS.md")).collect();
    sections.extend(files.iter().rev().filter_map(|file| instructions(file, hidden)));
    sections.extend((!extra.is_empty()).then(|| format!("{extra}\n")));
    sections.join("\n")
}

fn instructions(path: &Path, hidden: &PathSet) -> Option<String> {
    let real = path.canonicalize().ok().filter(|real| real.is_file() && !hidden.contains(real))?;
    let mut bytes = Vec::new();
    let mut file = File::open(real).ok()?.take(MAX_INSTRUCTION_BYTES);
    file.read_to_end(&mut bytes).ok()?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let text = text.trim().lines().collect::<Vec<_>>().join("\n");
    let cut = if file.limit() == 0 { "(The file goes on: read the rest from it.)\n" } else { "" };
    Some(format!("The project's instructions, from {}:\n\n{text}\n{cut}", path.display()))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn system_text(root: &Path, hidden: &PathSet) -> String {
        let workspace = root.display().to_string();
        let directory = format!("{workspace}/app");
        build(&SessionCreated { workspace, directory, ..Default::default() }, hidden, "")
    }

    #[test]
    fn instructions_come_from_the_root_down_however_they_were_saved() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("app")).unwrap();
        fs::write(root.path().join("AGENTS.md"), "\u{feff}Use tabs.\r\nBe brief.\r\n").unwrap();
        fs::write(root.path().join("app/AGENTS.md"), "x".repeat(1 << 20)).unwrap();
        let text = system_text(root.path(), &PathSet::default());
        let (_, inner) = text.split_once(":\n\nUse tabs.\nBe brief.\n").unwrap();
        assert!(inner.ends_with("x\n(The file goes on: read the rest from it.)\n"));
        assert!(text.len() < 40_000);
    }

    #[test]
    fn a_link_does_not_bring_a_hidden_file_into_the_instructions() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path().canonicalize().unwrap();
        fs::write(root.join(".env"), "SECRET=1").unwrap();
        std::os::unix::fs::symlink(".env", root.join("AGENTS.md")).unwrap();
        assert!(system_text(&root, &PathSet::default()).contains("SECRET"));
        assert!(!system_text(&root, &PathSet::literal(&root.join(".env"))).contains("SECRET"));
    }
}
