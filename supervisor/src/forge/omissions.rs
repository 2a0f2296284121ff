//! The files that an agent sees in its folder, and that its server will not find.

use std::path::Path;

use stell_package::{MADE, Package, is_left_out, is_named_as_secret};
use stell_proto::Problem;
use stell_proto::worker::v1::ExecuteRequest;

use super::SCAFFOLD;
use crate::paths::text;
use crate::shift::{Shift, Traces};
use crate::words::some_of;

const LISTING_TIMEOUT_MS: u64 = 30_000;
const MAX_NAMED: usize = 10;
const SECRET: &str = "no package holds a file with a secret's name (rename one that has no secret)";
const IGNORED: &str = "git ignores them, perhaps by the user's own list (`!NAME` in .gitignore keeps a file or a folder)";

/// A line for each reason. The worker lists the folder, since no tree has what git ignores.
pub(super) async fn explain(shift: &Shift, package: &Package) -> Result<Vec<String>, Problem> {
    let skipped = String::from_iter(MADE.iter().map(|name| format!("-name {name} -prune -o ")));
    let request = ExecuteRequest {
        line: format!(r#"cd "$TOP" && find . {skipped} ! -type d -print0"#),
        environment: [("TOP".to_owned(), text(&shift.agent.site.workspace))].into(),
        input: Some(Vec::new()),
        timeout_ms: LISTING_TIMEOUT_MS,
    };
    let listing = shift.execute(vec![request], Traces::Users).await?.remove(0).output;
    let is_omitted = |path: &&str| {
        let is_packed = package.files().iter().any(|file| file.path == *path);
        !is_packed && !Path::new(path).starts_with(SCAFFOLD)
    };
    let paths = listing.split('\0').filter_map(|path| path.strip_prefix("./")).filter(is_omitted);
    let (secret, mut ignored): (Vec<_>, Vec<_>) = paths.partition(|path| is_named_as_secret(path));
    ignored.retain(|path| !is_left_out(path));

    let line = |(paths, why): (Vec<&str>, &str)| {
        let paths = some_of(paths.iter().map(|path| format!("{path:?}")), MAX_NAMED);
        (!paths.is_empty()).then(|| format!("Left out of the server, since {why}: {paths}."))
    };
    Ok([(secret, SECRET), (ignored, IGNORED)].into_iter().filter_map(line).collect())
}
