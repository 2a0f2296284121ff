//! Making the workspace a checkout of its source's HEAD, with a git directory of its own that borrows
//! the source's objects. It can commit, stash and rebase with no right to write the user's repository.
//!
//! A hundred subagents may do this at once, so git is run only for what needs git.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use stell_proto::Problem;
use stell_proto::worker::v1::CheckoutRequest;

use super::folders::Folders;
use super::{git, include, reflink, run, script};
use crate::bench::Bench;

/// Signing needs keys, and collecting garbage would outlive the command that set it off.
const SETTINGS: &str = "[commit]\ngpgSign = false\n[tag]\ngpgSign = false\n[gc]\nauto = 0\n";
/// Sections, keys and defaults. These may be set for the source's folder alone, or not at all.
const INHERITED: [(&str, &str, &str); 3] = [
    ("user", "name", "stell"),
    ("user", "email", "stell@localhost"),
    ("core", "sparsecheckout", "false"),
];

/// A checkout that is there already only takes the commits that its branch has gained in the source.
pub(crate) async fn checkout(bench: &Bench, request: CheckoutRequest) -> Result<(), Problem> {
    let CheckoutRequest { source, git_dir, branch, include_from, .. } = &request;
    if Path::new(git_dir).exists() {
        return run(script(bench, include_str!("catch_up.sh"), &[branch])).await.map(drop);
    }
    if source.is_empty() {
        run(git(bench, &["init", "--quiet", "--template=", "--separate-git-dir", git_dir])).await?;
        configure(bench, ".", git_dir.as_ref()).await?;
    } else {
        clone(bench, &request).await?;
    }
    include::copy(bench, include_from.as_ref(), git_dir.as_ref()).await?;
    // The parent may have started in a folder that git does not track.
    fs::create_dir_all(&bench.directory).map_err(Problem::failed)
}

async fn clone(bench: &Bench, request: &CheckoutRequest) -> Result<(), Problem> {
    let CheckoutRequest { source, git_dir, user_config, branch, commit, .. } = request;
    let mut clone = git(bench, &["clone", "--quiet", "--shared", "--no-checkout", "--template="]);
    clone.args(["--origin", "parent", "--config", &format!("include.path={user_config}")]);
    clone.args(["--separate-git-dir", git_dir, "--", source, "."]);
    run(clone).await?;
    configure(bench, source, git_dir.as_ref()).await?;
    copy_patterns(source.as_ref(), git_dir.as_ref())
        .map_err(|error| Problem::failed(format!("cannot copy git's info of {source}: {error}")))?;
    if !commit.is_empty() || !branch.is_empty() {
        run(script(bench, include_str!("head.sh"), &[commit, branch])).await?;
    }

    reflink::share(bench, source.as_ref()).await?;
    // It leaves alone the files that are there and right, and with no commit yet does nothing.
    let mut reset = git(bench, &["-c", "checkout.workers=0", "reset", "--quiet", "--hard"]);
    reset.arg("--no-recurse-submodules");
    run(without_downloads(reset)).await?;
    // A subagent is sent its parent's files, large ones and those of submodules among them.
    if !branch.is_empty() {
        let furnish = script(bench, include_str!("furnish.sh"), &[source, git_dir]);
        run(without_downloads(furnish)).await?;
    }
    Ok(())
}

fn without_downloads(mut command: Command) -> Command {
    command.env("GIT_LFS_SKIP_SMUDGE", "1");
    command
}

async fn configure(bench: &Bench, source: &str, git_dir: &Path) -> Result<(), Problem> {
    let keys = INHERITED.map(|(section, key, _)| format!(r"^{section}\.{key}$")).join("|");
    let lookup = git(bench, &["-C", source, "config", "-z", "--get-regexp", &keys]);
    // It fails if none of them is set.
    let found = run(lookup).await.unwrap_or_default();
    let path = git_dir.join("config");
    let file = OpenOptions::new().append(true).open(&path);
    file.and_then(|mut file| file.write_all(&settings(&found)))
        .map_err(|error| Problem::failed(format!("cannot write {}: {error}", path.display())))
}

/// What to add to the configuration, given what `git config -z` has listed of the source's.
fn settings(found: &[u8]) -> Vec<u8> {
    let mut text = Vec::from(SETTINGS);
    for (section, key, default) in INHERITED {
        let name = format!("{section}.{key}");
        let last = found.rsplit(|&byte| byte == 0).find_map(|it| it.strip_prefix(name.as_bytes()));
        let value = match last {
            None => default.as_bytes(),
            Some([]) => "true".as_bytes(),
            Some([_newline, value @ ..]) => value,
        };
        text.extend(format!("[{section}]\n{key} = \"").bytes());
        for &byte in value {
            match byte {
                b'\n' => text.extend(br"\n"),
                b'"' | b'\\' => text.extend([b'\\', byte]),
                _ => text.push(byte),
            }
        }
        text.extend(b"\"\n");
    }
    text
}

/// What the source ignores, filters and leaves out by patterns that are in no commit.
fn copy_patterns(source: &Path, git_dir: &Path) -> io::Result<()> {
    let Some(Folders { own, shared }) = Folders::of(source) else { return Ok(()) };
    fs::create_dir_all(git_dir.join("info"))?;
    for (folder, name) in
        [(&shared, "info/exclude"), (&shared, "info/attributes"), (&own, "info/sparse-checkout")]
    {
        if folder.join(name).is_file() {
            fs::copy(folder.join(name), git_dir.join(name))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn git_reads_back_the_last_value_of_each_key_or_else_its_default() {
        let name = "A \"B\" \\ #;\n[core]";
        let found = format!("user.name\nOverridden\0core.sparsecheckout\0user.name\n{name}\0");
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, settings(found.as_bytes())).unwrap();

        for (key, value) in [
            ("user.name", name),
            ("user.email", "stell@localhost"),
            ("core.sparseCheckout", "true"),
        ] {
            let mut git = Command::new("git");
            git.args(["config", "--file"]).arg(file.path()).args(["--get-all", key]);
            assert_eq!(git.output().unwrap().stdout, format!("{value}\n").into_bytes());
        }
    }
}
