//! Whether a new schedule or goal will go on once this supervisor has ended.

use std::fs;
use std::path::PathBuf;

use stell_proto::Problem;
use stell_proto::v1::Outlook;
use stell_timetable::Charter;

use super::charter;
use crate::paths::text;
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::turns::lack;

const RESTARTS: &str = "The service starts the supervisor again after a crash or a reboot.";
const STAYS: &str = "The supervisor stays up for this, but after a crash or a reboot nothing starts it \
    before your next stell command. `stell service install` sets up a service that does.";
const HAS_KEY: &str = "The model needs no key from this shell, so a restart does not hold it up.";
const HAS_COMMAND: &str =
    "The key comes from api_key_command, which has to work with nobody there.";

/// `setup` is the client's, with its secrets.
pub(super) fn of(
    supervisor: &Supervisor,
    setup: &Setup,
    charter: &Charter,
) -> Result<Outlook, Problem> {
    let restarted =
        Setup::of_caller(&supervisor.home, charter::caller(charter), &charter.overrides)?;
    let (restarts, later) = (has_service(supervisor, setup), lack(&restarted, &charter.withheld)?);
    let of_key = match (lack(setup, &[])?, &later) {
        (Some(lack), _) => format!("It cannot start yet: {lack}. `stell login` stores a key."),
        (None, Some(lack)) => format!(
            "This shell's secrets are kept only in memory. After a restart it waits for you, since \
             then {lack}. `stell login` stores a model's key for good."
        ),
        (None, None) if restarted.routes()?[0].key_origin().is_some() => HAS_COMMAND.to_owned(),
        (None, None) => HAS_KEY.to_owned(),
    };
    let of_service = if restarts { RESTARTS } else { STAYS };
    Ok(Outlook { restarts, keeps_key: later.is_none(), notes: vec![of_service.to_owned(), of_key] })
}

/// Whether the file of `stell service install` is enabled, and is for this `STELL_HOME`.
fn has_service(supervisor: &Supervisor, setup: &Setup) -> bool {
    let given = |name: &str| setup.variables().get(name).map(PathBuf::from);
    let given = |name: &str| given(name).filter(|path| path.is_absolute());
    let (file, end) = if cfg!(target_os = "macos") {
        (setup.user_home.join("Library/LaunchAgents/stell.plist"), '<')
    } else {
        let settings = given("XDG_CONFIG_HOME").unwrap_or_else(|| setup.user_home.join(".config"));
        (settings.join("systemd/user/default.target.wants/stell.service"), '"')
    };
    // The file has the path as the user's shell had it, with its links.
    let named = given("STELL_HOME").or_else(|| Some(given("HOME")?.join(".stell")));
    let mut homes = named.into_iter().chain([supervisor.home.path().to_owned()]);
    let unit = fs::read_to_string(file).unwrap_or_default();
    homes.any(|home| unit.contains(&format!("{}{end}", text(&home))))
}
