//! Which cluster is meant, and as whom. A client's variables decide, and never the supervisor's.

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::path::{Path, PathBuf};

use kube::Config;
use kube::config::{ExecInteractiveMode, KubeConfigOptions, Kubeconfig, KubeconfigError};
use serde::{Deserialize, Serialize};
use stell_proto::Problem;

use crate::Settings;

pub type Variables = BTreeMap<String, String>;

/// It holds no secret, so it can be stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    /// With none, it is the cluster that this process runs in.
    pub kubeconfigs: Vec<PathBuf>,
    pub context: Option<String>,
    pub namespace: Option<String>,
}

impl Access {
    /// A relative path starts at `directory`, and `~/` at `home`.
    pub fn of(settings: &Settings, variables: &Variables, directory: &Path, home: &Path) -> Self {
        let absolute = |path: &Path| match path.strip_prefix("~") {
            Ok(rest) => home.join(rest),
            Err(_) => directory.join(path),
        };
        let kubeconfigs = match &settings.kubeconfig {
            Some(file) => vec![absolute(file)],
            // As kubectl does, this passes over the files that are not there.
            None => {
                let list = variables.get("KUBECONFIG").filter(|list| !list.is_empty());
                let files = env::split_paths(list.map_or("~/.kube/config", String::as_str));
                files.map(|file| absolute(&file)).filter(|file| file.is_file()).collect()
            }
        };
        let (context, namespace) = (settings.context.clone(), settings.namespace.clone());
        Self { kubeconfigs, context, namespace }
    }

    /// Also gives the same access in terms that no `kubectl config use-context` changes.
    pub(crate) async fn load(&self, variables: &Variables) -> Result<(Config, Self), Problem> {
        let (mut config, context) = if self.kubeconfigs.is_empty() {
            let config = Config::incluster().map_err(|error| {
                Problem::invalid(format!("there is no kubeconfig, and this is no pod ({error})"))
                    .hint("set the runner's `kubeconfig`, or KUBECONFIG")
            });
            (config?, None)
        } else {
            let file = self.read().map_err(|error| self.unusable(error))?;
            let context = self.context.clone().or_else(|| file.current_context.clone());
            let options = KubeConfigOptions { context: context.clone(), ..Default::default() };
            let config = Config::from_custom_kubeconfig(file, &options).await;
            (config.map_err(|error| self.unusable(error))?, context)
        };
        // The library would take one from the supervisor's own environment.
        config.proxy_url = None;
        if let Some(login) = &mut config.auth_info.exec {
            let entry = |(name, value): (&String, &String)| {
                HashMap::from([("name".into(), name.clone()), ("value".into(), value.clone())])
            };
            let own = login.env.take().unwrap_or_default();
            login.env = Some(variables.iter().map(entry).chain(own).collect());
            login.interactive_mode = Some(ExecInteractiveMode::Never);
        }
        let namespace = self.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        if namespace.is_empty() || !namespace.bytes().all(is_plain) {
            return Err(Problem::invalid(format!("{namespace:?} is no name of a namespace"))
                .hint("one has only lower-case letters, digits and `-`"));
        }
        let kubeconfigs = self.kubeconfigs.clone();
        Ok((config, Self { kubeconfigs, context, namespace: Some(namespace) }))
    }

    fn read(&self) -> Result<Kubeconfig, KubeconfigError> {
        let mut files = self.kubeconfigs.iter();
        files.try_fold(Kubeconfig::default(), |all, file| all.merge(Kubeconfig::read_from(file)?))
    }

    fn unusable(&self, error: KubeconfigError) -> Problem {
        let why = match error {
            // The parser would quote lines of the file, with the keys in them.
            KubeconfigError::Parse(_) => "it is no well-formed kubeconfig".to_owned(),
            other => other.to_string(),
        };
        let files: Vec<_> = self.kubeconfigs.iter().map(|it| it.display().to_string()).collect();
        Problem::invalid(format!("cannot use {}: {why}", files.join(", ")))
            .hint("`kubectl config view` checks it")
    }
}
