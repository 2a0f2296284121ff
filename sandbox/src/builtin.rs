//! The paths that are hidden and those that are protected before the user says anything.

use std::fs;
use std::path::{Path, PathBuf};

use crate::PathSet;

const SECRETS: &[&str] = &[
    // Keys and password stores
    "~/.ssh",
    "~/.gnupg",
    "~/.password-store",
    "~/.pki",
    "~/.config/op",
    "~/.config/sops",
    "~/.local/share/keyrings",
    "~/.local/share/kwalletd",
    "~/.Xauthority",
    "~/Library/Keychains",
    // Clouds, clusters and databases
    "~/.aws",
    "~/.azure",
    "~/.config/gcloud",
    "~/.config/doctl",
    "~/.config/rclone",
    "~/.oci",
    "~/.kube",
    "/run/secrets",
    "/var/run/secrets",
    "~/.docker",
    "~/.config/containers/auth.json",
    "~/.terraform.d/credentials.tfrc.json",
    "~/.vault-token",
    "~/.pgpass",
    "~/.my.cnf",
    // Registries
    "~/.cargo/credentials",
    "~/.cargo/credentials.toml",
    "~/.npmrc",
    "~/.pypirc",
    "~/.config/pypoetry/auth.toml",
    "~/.gem/credentials",
    "~/.m2/settings-security.xml",
    "~/.cache/huggingface/token",
    // Git and its hosts
    "~/.git-credentials",
    "~/.config/git/credentials",
    "~/.config/gh",
    "~/.config/glab-cli",
    "~/.netrc",
    // Browsers and mail
    "~/.mozilla",
    "~/.thunderbird",
    "~/.config/mozilla",
    "~/.config/google-chrome",
    "~/.config/chromium",
    "~/.config/microsoft-edge",
    "~/.config/BraveSoftware",
    "~/snap/firefox",
    "~/snap/chromium",
    "~/.var/app",
    "~/Library/Cookies",
    "~/Library/Safari",
    "~/Library/Application Support/Firefox",
    "~/Library/Application Support/Google/Chrome",
    // Histories, where pasted keys end up
    "~/.bash_history",
    "~/.zsh_history",
    "~/.local/share/fish/fish_history",
    // Agents
    "~/.stell",
    "~/.claude.json",
    "~/.claude/.credentials.json",
    "~/.claude/settings.json",
    "~/.codex/auth.json",
    "~/.codex/config.toml",
    "~/.gemini/oauth_creds.json",
    "~/.config/github-copilot",
    "~/.local/share/opencode/auth.json",
];

/// Root owns these, so it can read them with no capability. File modes stop everyone else.
const ROOTS_SECRETS: &[&str] = &[
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/ssh/ssh_host_ecdsa_key",
    "/etc/ssh/ssh_host_ed25519_key",
    "/etc/ssh/ssh_host_rsa_key",
];

/// Files that make some program run, or widen a right, the next time that they are read.
const PROTECTED: &[&str] = &[
    // Git
    ".git/hooks",
    ".git/config",
    ".git/config.worktree",
    ".git/commondir",
    "**/.git/{hooks,config,config.worktree,commondir}",
    "**/.git/{modules,worktrees}/**/{hooks,config,config.worktree,commondir,gitdir}",
    "~/.gitconfig",
    "~/.config/git",
    // Agents. Worktrees lie in some of these home folders, so they are not listed whole.
    ".stell",
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".opencode",
    ".mcp.json",
    "~/.stell/config.toml",
    "~/.stell/agents",
    "~/.stell/commands",
    "~/.stell/hooks",
    "~/.stell/memory",
    "~/.stell/plugins",
    "~/.stell/skills",
    "~/.agents",
    "~/.claude/settings.json",
    "~/.claude/agents",
    "~/.claude/commands",
    "~/.claude/hooks",
    "~/.claude/plugins",
    "~/.claude/rules",
    "~/.claude/skills",
    "~/.claude/CLAUDE.md",
    "~/.codex/AGENTS.md",
    "~/.codex/prompts",
    "~/.codex/rules",
    "~/.codex/skills",
    "~/.codex/config.toml",
    "~/.gemini/settings.json",
    // Shells and logins
    ".envrc",
    "~/.profile",
    "~/.bashrc",
    "~/.bash_profile",
    "~/.bash_login",
    "~/.bash_logout",
    "~/.zshenv",
    "~/.zprofile",
    "~/.zshrc",
    "~/.zlogin",
    "~/.config/fish",
    "~/.config/autostart",
    "~/.config/systemd",
    "~/Library/LaunchAgents",
];

/// The credentials that no agent may read.
pub fn secrets(home: &Path) -> PathSet {
    let roots = if nix::unistd::geteuid().is_root() { ROOTS_SECRETS } else { &[] };
    built_in(SECRETS.iter().chain(roots), home, home)
}

/// The paths that change only with the user's approval.
pub fn protected(workspace: &Path, home: &Path) -> PathSet {
    // In a linked worktree or a submodule `.git` is a file that says where hooks and config are.
    let pointer = workspace.join(".git").is_file().then_some(&".git");
    built_in(PROTECTED.iter().chain(pointer), workspace, home)
}

fn built_in<'a>(list: impl Iterator<Item = &'a &'a str>, workspace: &Path, home: &Path) -> PathSet {
    PathSet::new(list, workspace, home).expect("the built-in patterns are well formed")
}

/// The paths in a git directory through which git can be made to run a program, present or not.
pub fn git_control_files(git_dir: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut git_dirs = vec![git_dir.to_owned()];
    while let Some(folder) = git_dirs.pop() {
        // A submodule named `a/b` has its git directory at `modules/a/b`.
        if folder != git_dir && !folder.join("HEAD").exists() {
            git_dirs.extend(subfolders(&folder));
            continue;
        }
        files.extend(["hooks", "config", "config.worktree", "commondir"].map(|n| folder.join(n)));
        git_dirs.extend(["modules", "worktrees"].iter().flat_map(|n| subfolders(&folder.join(n))));
    }
    files
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|e| e.file_type().is_ok_and(|kind| kind.is_dir())).map(|e| e.path()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_secret_and_their_neighbours_are_not() {
        let secrets = secrets(Path::new("/h"));
        assert!(secrets.contains(Path::new("/h/.ssh/id_ed25519")));
        assert!(secrets.contains(Path::new("/h/.cargo/credentials.toml")));
        assert!(!secrets.contains(Path::new("/h/.cargo/registry")));
    }

    #[test]
    fn git_is_protected_in_nested_repositories_too() {
        let protected = protected(Path::new("/w"), Path::new("/h"));
        for path in ["/w/.git/commondir", "/w/a/.git/hooks/x", "/w/.git/modules/a/b/config"] {
            assert!(protected.contains(Path::new(path)), "{path}");
        }
        for path in ["/w/.git/index", "/w/.gitignore", "/w/config", "/h/.stell/worktrees/a/f"] {
            assert!(!protected.contains(Path::new(path)), "{path}");
        }
    }

    #[test]
    fn control_files_include_those_of_submodules_and_worktrees() {
        let git = tempfile::tempdir().unwrap();
        for inner in ["modules/a/b", "worktrees/w"] {
            fs::create_dir_all(git.path().join(inner)).unwrap();
            fs::write(git.path().join(inner).join("HEAD"), "").unwrap();
        }
        let files = git_control_files(git.path());
        for file in ["commondir", "modules/a/b/hooks", "worktrees/w/config.worktree"] {
            assert!(files.contains(&git.path().join(file)), "{file}");
        }
    }

    #[test]
    fn the_manual_lists_every_built_in_path() {
        let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/sandbox.md"));
        let manual = manual.unwrap();
        for pattern in [SECRETS, ROOTS_SECRETS, PROTECTED].concat() {
            assert!(manual.contains(&format!("`{pattern}`")), "docs/sandbox.md lacks {pattern}");
        }
    }
}
