//! Which paths a package may have.

use std::collections::BTreeMap;

use stell_proto::Problem;

const LONGEST_PATH: usize = 512;
const LONGEST_PART: usize = 255;

/// Files and folders that hold secrets, in lower case.
const SECRET: &[&str] = &[
    ".aws",
    ".env",
    ".envrc",
    ".git-credentials",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".ssh",
    "credentials.json",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "id_rsa",
    "token.json",
];
const SECRET_ENDINGS: &[&str] = &[".env", ".key", ".p12", ".pem", ".pfx"];
const SAMPLE_ENDINGS: &[&str] = &[".example", ".sample", ".template"];
/// What tools make, and nobody could review.
pub const MADE: &[&str] = &[".git", ".venv", "__pycache__", "node_modules"];

/// Whether a path is, or lies in, something that no package holds.
pub fn is_left_out(path: &str) -> bool {
    let is_made = path.to_lowercase().split('/').any(|part| MADE.contains(&part));
    is_made || is_litter(path) || is_named_as_secret(path)
}

/// Whether a path is, or lies in, something with the name of a file of secrets.
pub fn is_named_as_secret(path: &str) -> bool {
    path.to_lowercase().split('/').any(|part| {
        let ends = |endings: &[&str]| endings.iter().any(|ending| part.ends_with(ending));
        SECRET.contains(&part)
            || ends(SECRET_ENDINGS)
            || (part.starts_with(".env.") && !ends(SAMPLE_ENDINGS))
    })
}

/// What macOS leaves beside files.
pub(crate) fn is_litter(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with("._") || ["__MACOSX", ".DS_Store"].contains(&part))
}

pub(crate) fn check(path: &str) -> Result<(), Problem> {
    let parts = || path.split('/');
    let fault = if path.len() > LONGEST_PATH || parts().any(|part| part.len() > LONGEST_PART) {
        "is too long"
    } else if path.starts_with('/') || parts().any(|part| part == "..") {
        "leads out of its folder"
    } else if parts().any(|part| part.is_empty() || part == ".") {
        "names no file"
    } else if path.contains(|c: char| c == '\\' || c.is_control()) {
        "has a backslash or a control character"
    } else {
        return Ok(());
    };
    let shown = &path[..path.floor_char_boundary(LONGEST_PATH)];
    Err(Problem::invalid(format!("the package's path {shown:?} {fault}")))
}

/// Refuses two that would be one file, also where a file system ignores case.
pub(crate) fn check_apart<'a>(paths: impl Iterator<Item = &'a str>) -> Result<(), Problem> {
    let mut seen = BTreeMap::new();
    for path in paths {
        let folders = path.match_indices('/').map(|(end, _)| (&path[..end], true));
        for (name, is_folder) in folders.chain([(path, false)]) {
            let fault = match seen.insert(name.to_lowercase(), (name, is_folder)) {
                None => continue,
                Some((other, true)) if is_folder && other == name => continue,
                Some((other, _)) if other == name => format!("{name:?} twice"),
                Some((other, _)) => format!("{other:?} and {name:?}, which differ only in case"),
            };
            return Err(Problem::invalid(format!("the package has {fault}")));
        }
    }
    Ok(())
}
