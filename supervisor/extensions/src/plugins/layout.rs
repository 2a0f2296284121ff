//! Where a plugin keeps its parts: in the usual places, and in those that its manifest adds.

use std::path::{Component, Path};
use std::sync::Arc;

use serde_json::Value;

use crate::disk::Extent;
use crate::hooks::Declared;
use crate::library::{Loader, json};
use crate::reader::Wanted;
use crate::skill::Placeholders;
use crate::{Level, McpFormat, Origin};

const MANIFEST: &str = ".claude-plugin/plugin.json";

/// Null if there is none.
pub(super) fn manifest(loader: &mut Loader<'_>, folder: &Origin) -> Arc<Value> {
    let origin = folder.level.at(folder.path.join(MANIFEST));
    let parse = |text: &str| Ok(Arc::new(Value::Object(json(text)?)));
    loader.reader.read(&origin, Extent::USUAL, |file| parse(file.text)).unwrap_or_default()
}

pub(super) fn add(loader: &mut Loader<'_>, name: &str, root: &Path) {
    let level = Level::Plugin { name: name.to_owned(), root: root.to_owned() };
    let manifest = manifest(loader, &level.at(root));
    let origin = level.at(root.join(MANIFEST));

    for place in places(loader, &manifest, "skills", "skills", &origin) {
        match Wanted::Skills.file_at(&place.path) {
            Some(file) => loader.add_skill(&level.at(file)),
            None => loader.add_skills(&place),
        }
    }
    for place in places(loader, &manifest, "commands", "commands", &origin) {
        match place.path.parent().filter(|_| place.path.is_file()) {
            Some(folder) => loader.add_command(&place, folder, Placeholders::Claude),
            None => loader.add_commands(&place, Placeholders::Claude),
        }
    }
    for place in places(loader, &manifest, "agents", "agents", &origin) {
        if place.path.is_file() { loader.add_agent(&place) } else { loader.add_agents(&place) }
    }
    for place in places(loader, &manifest, "hooks", "hooks/hooks.json", &origin) {
        loader.add_hooks_file(&place);
    }
    for place in places(loader, &manifest, "mcpServers", ".mcp.json", &origin) {
        loader.add_servers_file(&place);
    }
    if let hooks @ Value::Object(fields) = &manifest["hooks"] {
        loader.add_hooks(&Declared::parse(fields.get("hooks").unwrap_or(hooks), &origin));
    }
    if let Value::Object(servers) = &manifest["mcpServers"] {
        loader.add_servers(servers, McpFormat::Claude, &origin);
    }
}

fn places(
    loader: &mut Loader<'_>,
    manifest: &Value,
    key: &str,
    usual: &str,
    origin: &Origin,
) -> Vec<Origin> {
    let root = origin.level.plugin_root().unwrap_or(&origin.path);
    let is_inline = manifest[key].is_object() && matches!(key, "hooks" | "mcpServers");
    let named = if is_inline { Vec::new() } else { loader.strings(manifest, key, origin) };
    let mut places = Vec::new();
    for path in [usual].into_iter().chain(named).map(Path::new) {
        let place = origin.level.at(root.join(path).components().collect::<std::path::PathBuf>());
        if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            let reason = format!("`{key}` names {}, outside the plugin", path.display());
            loader.reader.skipped.push(origin.warning(reason));
        } else if !places.contains(&place) {
            places.push(place);
        }
    }
    places
}
