//! Finding the user's Chromium or Chrome, and what it needs to run headless in a sandbox.
//!
//! Start it in a fresh folder, with [`flags`] and [`variables`]. If it fails, [`advice`] reads what
//! it has printed.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

/// The best first: a headless shell is lighter, and needs no Unix socket.
const NAMES: [&str; 6] = [
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "google-chrome",
    "google-chrome-stable",
    "chromium-browser",
];
const APPS: [&str; 2] = [
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];
/// Ubuntu's `chromium-browser` is a script of a few pages that starts the snap.
const MAX_LAUNCHER_BYTES: u64 = 16 << 10;

/// How to get a browser that runs in every sandbox.
pub const INSTALL: &str = "install Chromium's headless shell, with `apt install chromium-headless-shell` \
    on Debian, or with `npx @puppeteer/browsers install chrome-headless-shell` and its path as \
    `browser.executable` in the settings";

const FLAGS: &[&str] = &[
    "--headless",
    "--user-data-dir=profile",
    // Its own sandbox needs namespaces, which ours forbids.
    "--no-sandbox",
    "--no-zygote",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-sync",
    "--disable-features=AutofillServerCommunication,BackForwardCache,HttpsUpgrades,InitialWebUI,\
        MediaRouter,OptimizationHints,Translate,WebUIOmniboxAimPopup,WebUIOmniboxPopup",
    "--password-store=basic",
    "--use-mock-keychain",
    "--mute-audio",
    // Only what is fatal.
    "--log-level=3",
    // No flag stops all its calls home, so they go to a proxy that cannot be found. So does every
    // other request, but for a page whose context has a proxy of its own.
    "--proxy-server=nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP nowhere.invalid ~NOTFOUND",
];

/// Why there is no browser to run. [`INSTALL`] says what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Missing {
    NotInstalled,
    /// The setting names no program.
    NotAProgram(PathBuf),
    /// A snap gains privileges as it starts, which nothing in a sandbox can.
    Snap(PathBuf),
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotInstalled => f.write_str("there is no Chromium or Chrome on PATH"),
            Self::NotAProgram(path) => {
                write!(f, "browser.executable is {}, which is not a program", path.display())
            }
            Self::Snap(path) => {
                write!(f, "{} is a snap, which cannot start in a sandbox", path.display())
            }
        }
    }
}

impl std::error::Error for Missing {}

/// The program that `setting` names, by an absolute path or a name in `path`, or else the best there is.
pub fn find(setting: Option<&Path>, path: &OsStr) -> Result<PathBuf, Missing> {
    let folders: Vec<_> = env::split_paths(path).filter(|folder| folder.is_absolute()).collect();
    let places = |name: &Path| Vec::from_iter(folders.iter().map(|folder| folder.join(name)));
    let candidates = match setting {
        Some(program) if program.is_absolute() => vec![program.to_owned()],
        Some(name) => places(name),
        None => {
            let named = NAMES.iter().flat_map(|name| places(Path::new(name)));
            named.chain(APPS.map(PathBuf::from)).collect()
        }
    };
    let mut missing = setting.map_or(Missing::NotInstalled, |it| Missing::NotAProgram(it.into()));
    for program in candidates {
        let Ok(file) = fs::metadata(&program) else { continue };
        if !file.is_file() || file.permissions().mode() & 0o111 == 0 {
            continue;
        } else if !is_snap(&program, file.len()) {
            return Ok(program);
        }
        missing = Missing::Snap(program);
    }
    Err(missing)
}

fn is_snap(program: &Path, size: u64) -> bool {
    let starts_one = |script: String| script.contains("/snap/bin/");
    fs::canonicalize(program).is_ok_and(|real| real.ends_with("snap"))
        || (size <= MAX_LAUNCHER_BYTES && fs::read_to_string(program).is_ok_and(starts_one))
}

/// With these it has no network, and keeps its profile in its working directory.
pub fn flags() -> impl Iterator<Item = &'static str> {
    FLAGS.iter().copied()
}

/// For a browser whose working directory is `folder`, on top of the sandbox's.
pub fn variables(folder: &Path) -> [(String, String); 3] {
    let folder = folder.to_string_lossy();
    // It makes a socket under TMPDIR, and a socket's path has at most 107 bytes.
    [("TMPDIR", "."), ("XDG_CONFIG_HOME", &*folder), ("XDG_CACHE_HOME", &*folder)]
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
}

/// Why a browser that printed this has failed and what to do, if that is known.
pub fn advice(printed: &str) -> Option<String> {
    if printed.contains("process_singleton") {
        Some(format!(
            "this browser needs a Unix socket, which the sandbox can allow only from Landlock \
             ABI 9 and with a home folder outside /tmp; {INSTALL}"
        ))
    } else if printed.contains("error while loading shared libraries") {
        Some("install the library that it names".to_owned())
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_program_is_found_and_a_snap_is_passed_over() {
        let folder = tempfile::tempdir().unwrap();
        let install = |name: &str, script: &str| {
            let program = folder.path().join(name);
            fs::write(&program, script).unwrap();
            fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
            program
        };
        let find = |setting: Option<&str>| find(setting.map(Path::new), folder.path().as_os_str());

        let snap = install("chromium", "exec /snap/bin/chromium");
        assert_eq!(find(Some("chromium")), Err(Missing::Snap(snap)));
        let chrome = install("google-chrome", "");
        assert_eq!(find(None), Ok(chrome.clone()));
        let shell = install("chrome-headless-shell", "");
        assert_eq!(find(None), Ok(shell));
        assert_eq!(find(chrome.to_str()), Ok(chrome));
        assert_eq!(find(Some("edge")), Err(Missing::NotAProgram("edge".into())));
    }
}
