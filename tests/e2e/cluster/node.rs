//! A stand-in for a kubelet. It runs a pod's command with the pod's variables and volumes, as the
//! first process of namespaces of its own. The image is this machine, with the world's executables
//! and, if a test makes it, the repository `seed` beside them.
//!
//! It applies no security context and no limits, and the network is the machine's.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use crate::harness::*;

/// Takes pairs of a volume and its place, then `--`, then the command.
const ENTER: &str = r#"
while [ "$1" != -- ]; do mkdir -p "$2"; mount -n --bind "$1" "$2"; shift 2; done
shift; exec "$@"
"#;
const NAMESPACES: [&str; 6] =
    ["--map-root-user", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];

#[derive(Clone)]
pub(crate) struct Node {
    root: PathBuf,
}

/// It is killed when this is dropped.
pub(crate) struct Pod {
    /// Holds its volumes and its log.
    pub(crate) folder: PathBuf,
    child: Child,
}

impl Node {
    pub(crate) fn of(world: &World) -> Self {
        let lack = "the stand-in for a node needs user namespaces: see `stell doctor`";
        assert!(can_run(Tier::Full, User::current()), "{lack}");
        Self { root: world.root().to_owned() }
    }

    /// `spec` is a pod's, and `secret` gives the value that a `secretKeyRef` names.
    pub(crate) fn run(&self, name: &str, spec: &Value, secret: impl Fn(&Value) -> String) -> Pod {
        let (folder, container) = (self.root.join("pods").join(name), &spec["containers"][0]);
        fs::create_dir_all(&folder).unwrap();
        let mut command = Command::new("unshare");
        command.args(NAMESPACES).args(["sh", "-ec", ENTER, "sh"]).current_dir("/");
        for mount in list(&container["volumeMounts"]) {
            let volume = list(&spec["volumes"]).iter().find(|it| it["name"] == mount["name"]);
            let source = match volume.unwrap()["persistentVolumeClaim"]["claimName"].as_str() {
                Some(claim) => self.root.join("claims").join(claim),
                None => folder.join(text(&mount["name"])),
            };
            fs::create_dir_all(&source).unwrap();
            command.arg(source).arg(text(&mount["mountPath"]));
        }
        command.arg("--").args(list(&container["command"]).iter().map(text));

        let path = format!("{}:/usr/local/bin:/usr/bin:/bin", self.root.display());
        command.env_clear().env("PATH", path).env("OF_THE_IMAGE", "yes");
        command.env("STELL_SEED", self.root.join("seed/.git"));
        for variable in list(&container["env"]) {
            let hidden = || secret(&variable["valueFrom"]["secretKeyRef"]);
            let value = variable["value"].as_str().map_or_else(hidden, String::from);
            command.env(text(&variable["name"]), value);
        }
        let log = File::create(folder.join("log")).unwrap();
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        Pod { folder, child: command.spawn().unwrap() }
    }
}

impl Pod {
    /// As a kubelet would report it.
    pub(crate) fn status(&mut self) -> Value {
        let (phase, state) = match self.exit_code() {
            None => ("Running", json!({ "running": {} })),
            Some(0) => ("Succeeded", json!({ "terminated": { "exitCode": 0 } })),
            Some(code) => {
                ("Failed", json!({ "terminated": { "exitCode": code, "message": self.log() } }))
            }
        };
        json!({ "phase": phase, "containerStatuses": [{ "name": "worker", "state": state }] })
    }

    /// `None` while it runs.
    pub(crate) fn exit_code(&mut self) -> Option<i32> {
        let status = self.child.try_wait().unwrap()?;
        status.code().or(status.signal().map(|signal| 128 + signal))
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.folder.join("log")).unwrap_or_default()
    }

    /// All in it ends, with no warning.
    pub(crate) fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        self.kill();
        if !self.log().is_empty() {
            eprintln!("--- {}\n{}", self.folder.display(), self.log());
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
