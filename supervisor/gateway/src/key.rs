//! Where a provider's key comes from, and a short memory of what key commands printed.

use std::collections::HashMap;
use std::io;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::OnceCell;

use crate::error::setting;
use crate::route::Environment;
use crate::{Error, ErrorKind, ProviderSettings, Route, lock};

/// Long enough for someone to unlock a password manager.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);
const REMEMBERED_FOR: Duration = Duration::from_secs(15 * 60);
const MAX_OUTPUT: u64 = 64 << 10;

/// A secret. It has neither `Debug` nor `Display`, so it cannot be logged by accident.
#[derive(Clone)]
pub(crate) struct Key(Arc<str>);

impl Key {
    fn new(text: &str) -> Option<Self> {
        Some(text.trim()).filter(|text| !text.is_empty()).map(|text| Self(text.into()))
    }

    pub(crate) fn reveal(&self) -> &str {
        &self.0
    }
}

#[derive(Clone)]
pub(crate) enum KeySource {
    /// The provider is not known to want a key.
    None,
    Unset {
        variable: String,
    },
    Variable {
        variable: String,
        key: Key,
    },
    Command(Arc<KeyCommand>),
    Stored(Key),
}

impl KeySource {
    /// A source that the settings name replaces the `usual` variables of a preset.
    pub(crate) fn choose(
        settings: &ProviderSettings,
        usual: &[&str],
        environment: &Environment,
    ) -> Self {
        let variables = match (&settings.api_key_env, &settings.api_key_command) {
            (Some(variable), _) => &[variable.as_str()],
            (None, Some(_)) => &[][..],
            (None, None) => usual,
        };
        let set = variables.iter().find_map(|&variable| {
            let key = Key::new(environment.get(variable)?)?;
            Some(Self::Variable { variable: variable.to_owned(), key })
        });
        set.unwrap_or_else(|| match (settings.api_key_command.clone(), variables.first()) {
            (Some(line), _) => {
                Self::Command(KeyCommand { line, environment: environment.clone() }.into())
            }
            (None, Some(&variable)) => Self::Unset { variable: variable.to_owned() },
            (None, None) => Self::None,
        })
    }

    pub(crate) fn or_stored(self, key: &str) -> Self {
        match (self, Key::new(key)) {
            (Self::None | Self::Unset { .. }, Some(key)) => Self::Stored(key),
            (source, _) => source,
        }
    }

    pub(crate) fn origin(&self) -> Option<&str> {
        match self {
            Self::Variable { variable, .. } => Some(variable),
            Self::Command(_) => Some("api_key_command"),
            Self::None | Self::Unset { .. } | Self::Stored(_) => None,
        }
    }

    /// What to say when the provider has let a request in.
    pub(crate) fn acceptance(&self) -> String {
        match (self, self.origin()) {
            (_, Some(origin)) => format!("the key from {origin} was not refused"),
            (Self::Stored(_), None) => "the stored key was not refused".to_owned(),
            (_, None) => "none was sent, and none was asked for".to_owned(),
        }
    }

    pub(crate) fn lack(&self, provider: &str) -> Option<Error> {
        let Self::Unset { variable } = self else { return None };
        let message = format!("provider {provider:?} needs a key, and {variable} is not set");
        let hint = format!("export {variable}, or store a key with `stell login {provider}`");
        Some(Error::settings(message).with_hint(hint))
    }

    /// What to do when the provider refuses the key.
    pub(crate) fn remedy(&self, provider: &str) -> String {
        match self {
            Self::None => {
                let setting = setting(provider, "api_key_env");
                format!(
                    "store a key with `stell login {provider}`, or name its variable with {setting}"
                )
            }
            Self::Unset { variable } | Self::Variable { variable, .. } => {
                format!("check the key in {variable}")
            }
            Self::Command(_) => format!("check {}", setting(provider, "api_key_command")),
            Self::Stored(_) => format!("store another key with `stell login {provider}`"),
        }
    }
}

/// The environment is part of a command's identity, since it may select the account.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct KeyCommand {
    line: String,
    environment: Environment,
}

impl KeyCommand {
    async fn run(&self) -> io::Result<Key> {
        let mut child = tokio::process::Command::new("/bin/sh")
            .args(["-c", &self.line])
            .env_clear()
            .envs(&self.environment)
            // Not a project, whose files an agent can change.
            .current_dir("/")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        // Aside, because an agent that the command leaves running may hold this pipe open.
        let mut complaint = std::pin::pin!(read(stderr));
        let mut ending = std::pin::pin!(async { tokio::try_join!(read(stdout), child.wait()) });
        let mut said = None;
        let (printed, status) = tokio::select! {
            biased;
            text = &mut complaint => {
                said = text.ok();
                ending.await?
            }
            ended = &mut ending => ended?,
        };

        // `pass` and its kin print the secret first, and notes after it.
        let key = printed.lines().find_map(Key::new);
        if status.success() {
            return key.ok_or_else(|| io::Error::other("it printed nothing"));
        }
        let said = match said {
            Some(said) => said,
            None => complaint.await?,
        };
        let is_safe = |line: &&str| key.as_ref().is_none_or(|key| !line.contains(key.reveal()));
        Err(io::Error::other(match said.trim().lines().rfind(is_safe) {
            Some(line) => format!("{line} ({status})"),
            None => status.to_string(),
        }))
    }
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<String> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(MAX_OUTPUT).read_to_end(&mut bytes).await?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Gets the key of a route. Agents that start together share one run of a command.
#[derive(Default)]
pub(crate) struct Keys(Mutex<HashMap<Arc<KeyCommand>, Arc<Printed>>>);

struct Printed {
    asked: Instant,
    key: OnceCell<Key>,
}

impl Keys {
    pub(crate) async fn get(&self, route: &Route) -> Result<Option<Key>, Error> {
        let command = match &route.key {
            KeySource::None | KeySource::Unset { .. } => {
                return route.lacks_key().map_or(Ok(None), Err);
            }
            KeySource::Variable { key, .. } | KeySource::Stored(key) => {
                return Ok(Some(key.clone()));
            }
            KeySource::Command(command) => command,
        };
        let printed = {
            let mut all = lock(&self.0);
            all.retain(|_, printed| printed.asked.elapsed() < REMEMBERED_FOR);
            let fresh = || Printed { asked: Instant::now(), key: OnceCell::new() }.into();
            Arc::clone(all.entry(Arc::clone(command)).or_insert_with(fresh))
        };
        let run = async || tokio::time::timeout(COMMAND_TIMEOUT, command.run()).await?;
        let key = printed.key.get_or_try_init(run).await.map_err(|error: io::Error| {
            let provider = route.provider();
            let message = format!("the key command of provider {provider:?} failed: {error}");
            Error::new(ErrorKind::Key, message).with_hint(route.key.remedy(provider))
        })?;
        Ok(Some(key.clone()))
    }

    /// Forgets a key that was refused, so that its command runs again.
    pub(crate) fn forget(&self, command: &KeyCommand) {
        lock(&self.0).remove(command);
    }
}
