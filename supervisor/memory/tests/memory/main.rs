//! The crate through its API, on real folders.

mod files;
mod finding;
mod review;
mod secrets;
mod upkeep;

use std::fs;
use std::path::PathBuf;

use stell_memory::{
    Candidate, Kind, Library, Memory, Proposal, Proposed, Secrets, Shelves, Source,
};
use tempfile::TempDir;

struct Scene {
    root: TempDir,
    library: Library,
}

#[cfg(test)]
impl Scene {
    fn new() -> Self {
        Self::on(tempfile::tempdir().unwrap())
    }

    fn on(root: TempDir) -> Self {
        let (user, project) = (root.path().join("user"), root.path().join("project"));
        let secrets = Secrets::knowing(["correct horse battery".to_owned()]);
        Self { library: Shelves::default().library(&user, &project, secrets), root }
    }

    /// As a new process finds it, after something has been done to the files.
    fn restarted(self, meanwhile: impl FnOnce(PathBuf)) -> Self {
        drop(self.library);
        meanwhile(self.root.path().to_owned());
        Self::on(self.root)
    }

    fn path(&self, file: &str) -> PathBuf {
        self.root.path().join(file)
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content).unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    fn proposal(&self, text: &str, replaces: &[&str]) -> Proposal {
        Proposal {
            kind: Kind::Project,
            text: text.to_owned(),
            replaces: replaces.iter().map(|id| self.library.get(id).unwrap()).collect(),
            reason: String::new(),
            source: Source::Extraction,
            session: None,
        }
    }

    fn propose(&self, text: &str, replaces: &[&str]) -> Candidate {
        match self.library.propose(self.proposal(text, replaces)).unwrap() {
            Proposed::New(candidate) => candidate,
            other => panic!("{other:?}"),
        }
    }

    /// In the order of the alphabet.
    fn texts(&self) -> Vec<String> {
        let mut texts = texts(self.library.list().unwrap().items);
        texts.sort();
        texts
    }

    fn recall(&self, prompt: &str) -> Vec<String> {
        texts(self.library.recall(prompt, None).unwrap())
    }
}

fn texts(memories: Vec<Memory>) -> Vec<String> {
    memories.into_iter().map(|memory| memory.text).collect()
}
