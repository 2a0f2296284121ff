//! The user's own files: their names for completion, the branch, images and exports.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use stell_proto::Problem;
use stell_proto::v1::Caller;

use crate::state::exchange::Outcome;

const MAX_LISTED: usize = 100_000;
const IMAGE_ENDINGS: [&str; 5] = [".png", ".jpg", ".jpeg", ".gif", ".webp"];

/// What git would not ignore, with the shallowest first.
pub(super) fn list(directory: &str) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(directory);
    walk.hidden(false).require_git(false).filter_entry(|entry| entry.file_name() != ".git");
    let name = |entry: ignore::DirEntry| {
        let slash = if entry.file_type()?.is_dir() { "/" } else { "" };
        Some(format!("{}{slash}", entry.path().strip_prefix(directory).ok()?.to_str()?))
    };
    let mut paths =
        Vec::from_iter(walk.build().flatten().skip(1).take(MAX_LISTED).filter_map(name));
    paths
        .sort_by_cached_key(|path| (path.trim_end_matches('/').matches('/').count(), path.clone()));
    paths
}

/// Empty outside a repository, and on no branch. This reads HEAD, and runs nothing that git's
/// settings name.
pub(super) fn branch(directory: &str) -> String {
    let mut git = Command::new("git");
    git.args(["symbolic-ref", "--quiet", "--short", "HEAD"]).current_dir(directory);
    let printed = git.stdin(Stdio::null()).output().map(|it| it.stdout).unwrap_or_default();
    String::from_utf8_lossy(&printed).trim().to_owned()
}

fn resolve(path: &str, directory: &str, caller: &Caller) -> PathBuf {
    match path.strip_prefix("~/").zip(caller.environment.get("HOME")) {
        Some((rest, home)) => Path::new(home).join(rest),
        None => Path::new(directory).join(path),
    }
}

/// The image files that a message names: bare, after `@`, or quoted or escaped as a terminal does
/// with a file that is dropped on it.
pub(super) fn images_in(text: &str, directory: &str, caller: &Caller) -> Vec<PathBuf> {
    let mut images = Vec::new();
    for end in text.match_indices('.').filter_map(|(dot, _)| ending_at(text, dot)) {
        let start = text.ceil_char_boundary(end.saturating_sub(nix::libc::PATH_MAX as usize));
        let line = text[start..end].rsplit('\n').next().unwrap_or_default();
        let starts = line.rmatch_indices([' ', '"', '\'', '@', '(', '`']).map(|(at, _)| at + 1);
        let paths = starts.chain([0]).take(16).map(|start| line[start..].replace('\\', ""));
        let found = paths.map(|path| resolve(&path, directory, caller)).filter(|it| it.is_file());
        images.extend(found.last().filter(|path| !images.contains(path)));
    }
    images
}

/// Where an image's name ends, if one has its last dot here.
fn ending_at(text: &str, dot: usize) -> Option<usize> {
    let fits = |ending: &&str| {
        let (found, rest) = text[dot..].split_at_checked(ending.len()).unwrap_or_default();
        found.eq_ignore_ascii_case(ending) && !rest.starts_with(char::is_alphanumeric)
    };
    IMAGE_ENDINGS.into_iter().find(fits).map(|ending| dot + ending.len())
}

/// It replaces no file. Gives the whole path.
pub(super) fn export(path: &str, markdown: &str, caller: &Caller) -> Outcome<String> {
    let path = resolve(path, &caller.directory, caller);
    File::create_new(&path).and_then(|mut file| file.write_all(markdown.as_bytes())).map_err(
        |error| {
            Problem::failed(format!("cannot write {}: {error}", path.display()))
                .hint("/export FILE names another file")
        },
    )?;
    Ok(path.display().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_is_found_however_its_path_is_written_and_only_if_it_exists() {
        let folder = tempfile::tempdir().unwrap();
        let (directory, image) = (folder.path().to_str().unwrap(), folder.path().join("a b.PNG"));
        File::create(&image).unwrap();
        let environment = [("HOME".to_owned(), directory.to_owned())].into();
        let found = |text: &str| {
            images_in(
                text,
                directory,
                &Caller { environment: Clone::clone(&environment), ..Default::default() },
            )
        };

        let absolute = format!("it's '{}' there", image.display());
        for text in [r"see a\ b.PNG.", "@\"a b.PNG\" and a b.PNG", "~/a b.PNG", &absolute] {
            assert_eq!(found(text), std::slice::from_ref(&image), "{text}");
        }
        assert!(found("draw c.png, not a b.PNGs").is_empty());
    }
}
