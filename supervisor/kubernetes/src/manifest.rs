//! A Job and its Secret, as the API takes them. The pod meets the restricted security standard.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use stell_proto::tunnel::{ADDRESS_VARIABLE, CACHE_FOLDER};
use stell_proto::{Address, SessionId};

use crate::Settings;

/// The id that distroless images call `nonroot`.
const USER: u32 = 65532;
/// A Job whose supervisor has gone for good is left to the cluster, which keeps it for this long.
const KEEP_FINISHED_SECONDS: u32 = 300;
const SECRET_KEY: &str = "address";
pub(crate) const CONTAINER: &str = "worker";

/// One Job to make.
#[derive(Clone, Debug)]
pub struct Order {
    pub name: String,
    pub settings: Settings,
    /// A label's value, which tells one supervisor's Jobs from another's.
    pub supervisor: String,
    pub session: SessionId,
    /// Its token is the pod's credential.
    pub address: Address,
    /// The pod's `STELL_HOME`.
    pub home: PathBuf,
    /// Like `home`, each is an empty volume in the pod.
    pub folders: Vec<PathBuf>,
}

impl Order {
    pub(crate) fn job(&self) -> Value {
        let Settings { image, node_selector, cache_claim, resources, .. } = &self.settings;
        // Sorted, so that a folder is mounted before those in it.
        let mut folders = BTreeSet::from_iter(self.folders.iter().chain([&self.home]));
        folders.retain(|folder| folder.parent().is_some());
        let (mut volumes, mut mounts) = (Vec::new(), Vec::new());
        let mut mount = |name: &str, path: &Path, kind: &str, source: Value| {
            volumes.push(json!({ "name": name, kind: source }));
            mounts.push(json!({ "name": name, "mountPath": path.to_string_lossy() }));
        };
        for (number, folder) in folders.into_iter().enumerate() {
            mount(&format!("files-{number}"), folder, "emptyDir", json!({}));
        }
        if let Some(claim) = cache_claim {
            let (path, source) = (self.home.join(CACHE_FOLDER), json!({ "claimName": claim }));
            mount("cache", &path, "persistentVolumeClaim", source);
        }
        let secret = json!({ "secretKeyRef": { "name": self.name, "key": SECRET_KEY } });
        let container = json!({
            "name": CONTAINER,
            "image": image,
            "command": ["stell", "outpost"],
            "env": [
                { "name": "STELL_HOME", "value": self.home.to_string_lossy() },
                { "name": ADDRESS_VARIABLE, "valueFrom": secret },
            ],
            "resources": resources,
            "volumeMounts": mounts,
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "capabilities": { "drop": ["ALL"] },
                "readOnlyRootFilesystem": true,
            },
        });
        let pod = json!({
            "restartPolicy": "Never",
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            "terminationGracePeriodSeconds": 5,
            "nodeSelector": node_selector,
            "securityContext": {
                "runAsNonRoot": true,
                "runAsUser": USER,
                "runAsGroup": USER,
                "fsGroup": USER,
                "fsGroupChangePolicy": "OnRootMismatch",
                "seccompProfile": { "type": "RuntimeDefault" },
            },
            "containers": [container],
            "volumes": volumes,
        });
        json!({
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": { "name": self.name, "labels": self.labels() },
            "spec": {
                // A second pod would find the credential spent. The supervisor makes a new Job.
                "backoffLimit": 0,
                "ttlSecondsAfterFinished": KEEP_FINISHED_SECONDS,
                "template": { "metadata": { "labels": self.labels() }, "spec": pod },
            },
        })
    }

    /// It belongs to the Job with this uid, and is deleted with that.
    pub(crate) fn secret(&self, job: &Value) -> Value {
        let owner =
            json!({ "apiVersion": "batch/v1", "kind": "Job", "name": self.name, "uid": job });
        json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": { "name": self.name, "labels": self.labels(), "ownerReferences": [owner] },
            "immutable": true,
            "stringData": { SECRET_KEY: self.address.reveal() },
        })
    }

    fn labels(&self) -> Value {
        json!({
            "app.kubernetes.io/name": "stell",
            "app.kubernetes.io/component": "worker",
            "stell/supervisor": self.supervisor,
            "stell/session": self.session.as_str(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order() -> Order {
        Order {
            name: "stell-1".into(),
            settings: Settings { cache_claim: Some("kept".into()), ..Settings::default() },
            supervisor: "a".into(),
            session: SessionId::from_random(0),
            address: "stells://here:7?token=hush".parse().unwrap(),
            home: "/h/.stell".into(),
            folders: ["/work", "/h", "/", "/h"].map(PathBuf::from).into(),
        }
    }

    #[test]
    fn only_the_secret_holds_the_credential() {
        assert!(!order().job().to_string().contains("hush"));
        assert!(order().secret(&"uid".into()).to_string().contains("hush"));
    }

    #[test]
    fn each_folder_but_the_root_is_mounted_once_and_before_those_in_it() {
        let job = order().job();
        let mounts = job["spec"]["template"]["spec"]["containers"][0]["volumeMounts"].as_array();
        let paths = mounts.unwrap().iter().map(|mount| mount["mountPath"].as_str().unwrap());
        assert_eq!(Vec::from_iter(paths), ["/h", "/h/.stell", "/work", "/h/.stell/cache"]);
    }
}
