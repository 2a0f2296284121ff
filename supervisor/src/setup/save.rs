//! Changing a settings file, with its comments and its layout left as they are.

use std::path::Path;
use std::sync::Mutex;
use std::{fs, io};

use stell_proto::Problem;
use toml_edit::{DocumentMut, Item, Key, Table, Value};

use super::Settings;
use crate::lock;

/// Sets a dotted key to a TOML value, or removes it if that is empty.
pub(crate) fn save_setting(file: &Path, key: &str, value: &str) -> Result<(), Problem> {
    let wrong = |what: &str, error: &dyn ToString| {
        Problem::invalid(format!("{what} is not TOML: {}", error.to_string()))
    };
    let path = Key::parse(key).map_err(|error| wrong(key, &error))?;
    let value = Some(value).filter(|value| !value.is_empty()).map(str::parse::<Value>);
    let value = value.transpose().map_err(|error| wrong("the value", &error))?;
    edit_settings(file, |document| {
        let (last, above) =
            path.split_last().ok_or_else(|| Problem::invalid("the key is empty"))?;
        let mut table: &mut dyn toml_edit::TableLike = document.as_table_mut();
        for name in above {
            let mut new = Table::new();
            new.set_implicit(true);
            let inner = table.entry(name).or_insert(Item::Table(new)).as_table_like_mut();
            table = inner.ok_or_else(|| Problem::invalid(format!("{name} is not a table")))?;
        }
        match value {
            Some(value) => *table.entry(last).or_insert(Item::None) = Item::Value(value),
            None => drop(table.remove(last)),
        }
        Ok(())
    })
}

/// Replaces the file only if the result is valid settings.
pub(crate) fn edit_settings(
    file: &Path,
    edit: impl FnOnce(&mut DocumentMut) -> Result<(), Problem>,
) -> Result<(), Problem> {
    static REWRITING: Mutex<()> = Mutex::new(());
    let _rewriting = lock(&REWRITING);
    let cannot = |error: &dyn ToString| {
        Problem::invalid(format!("cannot change {}: {}", file.display(), error.to_string()))
    };
    let text = match fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        text => text.map_err(|error| cannot(&error))?,
    };
    let mut document: DocumentMut = text.parse().map_err(|error| cannot(&error))?;
    edit(&mut document)?;
    let start = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let text = document.to_string();
    toml::from_str::<Settings>(&text).map_err(|error| cannot(&error.message()))?;
    // It may be a link into the user's dot files.
    let real = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let text = text.lines().fold(start.to_owned(), |all, line| all + line + newline);
    let mode = fs::metadata(&real).map(|old| old.permissions());
    stell_store::replace_file(&real, text.as_bytes())?;
    mode.map_or(Ok(()), |mode| fs::set_permissions(&real, mode)).map_err(|error| cannot(&error))
}
