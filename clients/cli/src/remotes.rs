//! Saved addresses of supervisors. Nothing that may be an address or a token is ever quoted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stell_proto::{Address, Home, Problem};

use crate::stored::Stored;

/// A token is longer.
const MAX_NAME_BYTES: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Remotes {
    /// Each whole address, by its name.
    pub(crate) remotes: BTreeMap<String, String>,
}

impl Stored for Remotes {
    const FILE: &'static str = "remotes.json";
}

pub(crate) fn is_name(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
    text.len() <= MAX_NAME_BYTES
        && text.starts_with(char::is_alphanumeric)
        && text.bytes().all(is_plain)
}

pub(crate) fn require_name(text: &str) -> Result<(), Problem> {
    is_name(text).then_some(()).ok_or_else(|| {
        Problem::invalid(format!(
            "a remote's name is up to {MAX_NAME_BYTES} letters, digits, `.`, `-` and `_`, and \
             starts with a letter or a digit"
        ))
    })
}

pub(crate) fn unknown(name: &str) -> Problem {
    Problem::invalid(format!("there is no remote named {name:?}"))
        .hint("`stell remote list` lists them, and `stell remote add NAME ADDRESS` saves one")
}

/// `given` is an address, or the name of a saved one.
pub(crate) fn resolve(home: &Home, given: &str) -> Result<Address, Problem> {
    if !is_name(given) {
        return given.parse();
    }
    Remotes::read(home)?.remotes.get(given).ok_or_else(|| unknown(given))?.parse()
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    const ADDRESS: &str = "stells://big.invalid:7?token=hush";

    fn save(home: &Home) -> Result<Option<String>, Problem> {
        Remotes::update(home, |saved| Ok(saved.remotes.insert("big".into(), ADDRESS.into())))
    }

    #[test]
    fn a_name_stands_for_its_address_which_only_its_owner_can_read() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().join("new"));
        assert_eq!(resolve(&home, "big"), Err(unknown("big")));

        save(&home).unwrap();

        assert_eq!(resolve(&home, "big").unwrap(), resolve(&home, ADDRESS).unwrap());
        let file = fs::metadata(home.path().join(Remotes::FILE)).unwrap();
        assert_eq!(file.permissions().mode() & 0o777, 0o600);
        for slip in ["big.invalid:7?token=hush", &"hush".repeat(17)] {
            assert!(!resolve(&home, slip).unwrap_err().to_string().contains("hush"));
        }
    }

    #[test]
    fn a_newer_or_damaged_file_is_left_as_it_is_and_not_quoted() {
        let folder = tempfile::tempdir().unwrap();
        let (home, file) = (Home::at(folder.path().into()), folder.path().join(Remotes::FILE));
        for (text, why) in [
            (r#"{"v":2,"remotes":["hush"]}"#, "newer stell"),
            (r#"{"v":1,"remotes":"hush"}"#, "damaged"),
            ("[]", "damaged"),
        ] {
            fs::write(&file, text).unwrap();
            let message = save(&home).unwrap_err().message;
            assert!(message.contains(why) && !message.contains("hush"), "{message}");
            assert_eq!(fs::read_to_string(&file).unwrap(), text);
        }
        fs::write(&file, "\u{feff}{\"v\":1,\r\n\"remotes\":{}}\r\n").unwrap();
        assert_eq!(save(&home), Ok(None));
    }
}
