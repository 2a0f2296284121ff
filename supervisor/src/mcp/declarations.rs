//! Adding a server to one of stell's own settings files, and removing it.

use std::fs;
use std::path::PathBuf;

use stell_mcp::ServerSettings;
use stell_proto::Problem;
use stell_proxy::HostPattern;
use toml_edit::{ArrayOfTables, DocumentMut, Item, TableLike};

use crate::setup::{Project, edit_settings};

const KEY: &str = "mcp_servers";

/// Returns the file.
pub(crate) fn add(
    project: &Project,
    server: &ServerSettings,
    is_shared: bool,
) -> Result<PathBuf, Problem> {
    for host in &server.allow_hosts {
        host.parse::<HostPattern>().map_err(Problem::invalid)?;
    }
    let file = if is_shared { own_file(project)? } else { project.home.config_file() };
    let table = toml_edit::ser::to_document(server).map_err(Problem::invalid)?.as_table().clone();
    edit_settings(&file, |document| {
        if position(document, &server.name).is_some() {
            let (file, name) = (file.display(), &server.name);
            return Err(Problem::invalid(format!("{file} has a server {name:?} already"))
                .hint("`stell mcp remove` takes it out"));
        }
        match document.entry(KEY).or_insert(ArrayOfTables::new().into()) {
            Item::ArrayOfTables(tables) => tables.push(table.into_iter().collect()),
            list => list
                .as_array_mut()
                .into_iter()
                .for_each(|it| it.push(table.clone().into_inline_table())),
        }
        Ok(())
    })?;
    Ok(file)
}

/// From the project's settings, or else from the user's. Returns the file, if one had it.
pub(crate) fn remove(project: &Project, name: &str) -> Result<Option<PathBuf>, Problem> {
    let has_it = |file: &PathBuf| {
        let document = fs::read_to_string(file).ok().and_then(|text| text.parse().ok());
        document.is_some_and(|document| position(&document, name).is_some())
    };
    let mut files = own_file(project).into_iter().chain([project.home.config_file()]);
    let Some(file) = files.find(has_it) else { return Ok(None) };
    edit_settings(&file, |document| {
        match (position(document, name), document.get_mut(KEY)) {
            (Some(at), Some(Item::ArrayOfTables(tables))) => drop(tables.remove(at)),
            (Some(at), Some(list)) => drop(list.as_array_mut().map(|list| list.remove(at))),
            _ => {}
        }
        Ok(())
    })?;
    Ok(Some(file))
}

fn position(document: &DocumentMut, name: &str) -> Option<usize> {
    let is_named = |server: &dyn TableLike| server.get("name").and_then(Item::as_str) == Some(name);
    let mut servers = (0..).map_while(|at| document.get(KEY)?.get(at));
    servers.position(|server| server.as_table_like().is_some_and(is_named))
}

fn own_file(project: &Project) -> Result<PathBuf, Problem> {
    let file = project.location.root.join(".stell/config.toml");
    // It comes with a clone, and could lead to any file of the user's.
    match file.ancestors().take(2).find(|path| path.is_symlink()) {
        Some(link) => {
            Err(Problem::invalid(format!("{} is a link; edit it yourself", link.display())))
        }
        None => Ok(file),
    }
}
