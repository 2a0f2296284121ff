//! Adding and removing `[[mcp_servers]]` in the text of a settings file, which keeps its comments.

use toml_edit::{ArrayOfTables, DocumentMut, Item, TableLike};

use crate::ServerSettings;

const KEY: &str = "mcp_servers";
const BOM: char = '\u{feff}';

impl ServerSettings {
    /// The text with this server in it.
    pub fn added_to(&self, text: &str) -> Result<String, String> {
        let table = toml_edit::ser::to_document(self).map_err(|error| error.to_string())?;
        let table = table.as_table().clone();
        edit(text, |servers| match servers {
            _ if position(servers, &self.name).is_some() => {
                Err(format!("it has a server {:?} already", self.name))
            }
            Item::ArrayOfTables(tables) => {
                tables.push(table.into_iter().collect());
                Ok(())
            }
            other => {
                let list = other.as_array_mut().ok_or(format!("its {KEY} is not a list"))?;
                list.push(table.into_inline_table());
                Ok(())
            }
        })
    }

    /// The text without the server of this name. `None` if it has none.
    pub fn removed_from(text: &str, name: &str) -> Result<Option<String>, String> {
        let mut found = None;
        let text = edit(text, |servers| {
            found = position(servers, name);
            match (found, servers) {
                (Some(at), Item::ArrayOfTables(tables)) => drop(tables.remove(at)),
                (Some(at), Item::Value(list)) => drop(list.as_array_mut().map(|it| it.remove(at))),
                _ => {}
            }
            Ok(())
        })?;
        Ok(found.map(|_| text))
    }
}

fn position(servers: &Item, name: &str) -> Option<usize> {
    let is_named = |server: &dyn TableLike| server.get("name").and_then(Item::as_str) == Some(name);
    let mut servers = (0..).map_while(|at| servers.get(at));
    servers.position(|server| server.as_table_like().is_some_and(is_named))
}

fn edit(
    text: &str,
    change: impl FnOnce(&mut Item) -> Result<(), String>,
) -> Result<String, String> {
    let plain = text.trim_start_matches(BOM).replace("\r\n", "\n");
    let mut document: DocumentMut = plain.parse().map_err(|error| format!("{error}"))?;
    change(document.entry(KEY).or_insert(ArrayOfTables::new().into()))?;
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let start = String::from_iter(text.starts_with(BOM).then_some(BOM));
    Ok(start + &document.to_string().replace('\n', newline))
}
