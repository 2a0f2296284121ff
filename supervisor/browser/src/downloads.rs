//! The files that pages have the browser save, and the limits on them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::shorten;

const MAX_AT_ONCE: usize = 32;
/// For all of one browser's together.
const MAX_GIB: u64 = 1;
const MAX_NAME_BYTES: usize = 255;

#[derive(Debug, Default)]
pub(crate) struct Downloads {
    folder: PathBuf,
    /// Their names and sizes, by their ids.
    under_way: HashMap<String, (String, u64)>,
    saved_bytes: u64,
}

/// `Browser.downloadWillBegin`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Beginning {
    guid: String,
    suggested_filename: String,
}

/// `Browser.downloadProgress`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Progress {
    guid: String,
    state: String,
    total_bytes: f64,
    received_bytes: f64,
    file_path: Option<String>,
}

/// What the agent is to hear of a download that is over.
pub(crate) struct Ending {
    pub(crate) news: String,
    /// Its id, if the browser has yet to stop it.
    pub(crate) cancel: Option<String>,
}

impl Downloads {
    pub(crate) fn into_folder(folder: PathBuf) -> Self {
        Self { folder, ..Self::default() }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        self.under_way.values().map(|(name, _)| name)
    }

    pub(crate) fn begin(&mut self, download: Beginning) -> Option<Ending> {
        let [id, name] =
            [download.guid, download.suggested_filename].map(|it| shorten(&it, MAX_NAME_BYTES));
        if self.under_way.len() == MAX_AT_ONCE {
            return Some(refusal(id, &name, &format!("{MAX_AT_ONCE} are under way")));
        }
        self.under_way.insert(id, (name, 0));
        None
    }

    pub(crate) fn advance(&mut self, progress: Progress) -> Option<Ending> {
        let (id, (name, _)) = self.under_way.remove_entry(&progress.guid)?;
        let size = progress.total_bytes.max(progress.received_bytes) as u64;
        let used =
            self.under_way.values().fold(self.saved_bytes, |sum, it| sum.saturating_add(it.1));
        let news = match &*progress.state {
            "inProgress" if used.saturating_add(size) > MAX_GIB << 30 => {
                return Some(refusal(id, &name, &format!("a browser saves at most {MAX_GIB} GiB")));
            }
            "inProgress" => {
                self.under_way.insert(id, (name, size));
                return None;
            }
            "completed" => {
                self.saved_bytes = self.saved_bytes.saturating_add(size);
                let file = Path::new(progress.file_path.as_ref().unwrap_or(&name)).file_name();
                let path = self.folder.join(file.unwrap_or_default());
                format!("A download was saved as {}.", path.display())
            }
            _ => format!("The download of {name:?} has failed."),
        };
        Some(Ending { news, cancel: None })
    }
}

fn refusal(id: String, name: &str, why: &str) -> Ending {
    Ending { news: format!("The download of {name:?} was stopped: {why}."), cancel: Some(id) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: f64 = (1 << 20) as f64;

    fn begin(downloads: &mut Downloads, id: &str) -> Option<String> {
        downloads.begin(Beginning { guid: id.into(), suggested_filename: id.into() })?.cancel
    }

    /// With no length announced.
    fn receive(downloads: &mut Downloads, id: &str, state: &str, mib: f64) -> Option<String> {
        let (guid, state, received_bytes) = (id.into(), state.into(), mib * MIB);
        let progress = Progress { guid, state, total_bytes: 0.0, received_bytes, file_path: None };
        downloads.advance(progress)?.cancel
    }

    #[test]
    fn what_is_saved_and_what_is_under_way_share_one_limit() {
        let downloads = &mut Downloads::default();
        assert_eq!(
            ["saved", "failed", "slow", "last"].map(|id| begin(downloads, id)),
            [None, None, None, None]
        );
        assert_eq!(receive(downloads, "saved", "completed", 500.0), None);
        assert_eq!(receive(downloads, "failed", "canceled", 500.0), None);
        assert_eq!(receive(downloads, "slow", "inProgress", 500.0), None);
        assert_eq!(receive(downloads, "last", "inProgress", 24.0), None);
        assert_eq!(receive(downloads, "last", "inProgress", 25.0).unwrap(), "last");
        assert_eq!(Vec::from_iter(downloads.names()), ["slow"]);
    }

    #[test]
    fn one_too_many_at_once_is_stopped() {
        let downloads = &mut Downloads::default();
        let stopped = (0..=MAX_AT_ONCE).filter_map(|id| begin(downloads, &id.to_string()));
        assert_eq!(Vec::from_iter(stopped), [MAX_AT_ONCE.to_string()]);
    }
}
