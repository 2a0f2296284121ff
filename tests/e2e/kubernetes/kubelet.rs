//! Joins the stand-in for a node to a real API server. It starts the pods that appear there, kills
//! those that are deleted and reports how they do, but only while the test waits on it.

use std::collections::BTreeMap;

use super::plane::Plane;
use crate::cluster::{Node, Pod};
use crate::harness::*;

pub(super) struct Kubelet<'a> {
    plane: &'a Plane,
    node: Node,
    watch: Running,
    events_seen: usize,
    /// The specs of those that wait for their Secret.
    pending: BTreeMap<String, Value>,
    /// All that it ever started, each with the status that it last reported.
    started: BTreeMap<String, (Pod, Value)>,
}

impl<'a> Kubelet<'a> {
    pub(super) fn start(plane: &'a Plane, node: Node) -> Self {
        // With no version, the server would wait for its cache to catch up, which this etcd cannot tell it.
        let watch =
            "kubectl get --raw=/api/v1/namespaces/stell-agents/pods?watch=1&resourceVersion=0";
        let watch = plane.command(watch).start();
        let (pending, started) = Default::default();
        Self { plane, node, watch, events_seen: 0, pending, started }
    }

    #[track_caller]
    pub(super) fn work_until(&mut self, what: &str, mut condition: impl FnMut() -> bool) {
        wait_until(what, || {
            self.take_events();
            self.start_pods();
            self.report();
            condition()
        });
    }

    #[track_caller]
    pub(super) fn work_through(&mut self, run: Running) -> Finished {
        self.work_until("the end of a run", || Process::find(run.pid()).is_none());
        run.wait()
    }

    /// Waits until the cluster holds nothing of any subagent's.
    #[track_caller]
    pub(super) fn work_until_empty(&mut self) {
        let plane = self.plane;
        let left = || plane.kubectl("-n stell-agents get jobs,pods,secrets -o name");
        self.work_until("the end of every Job, pod and Secret", || left().is_empty());
    }

    fn take_events(&mut self) {
        let events = self.watch.stdout();
        let whole = events.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        for line in whole.skip(self.events_seen) {
            self.events_seen += 1;
            let event: Value = serde_json::from_str(line).unwrap();
            let (metadata, spec) = (&event["object"]["metadata"], &event["object"]["spec"]);
            let name = metadata["name"].as_str().unwrap_or_else(|| panic!("no pod in {line}"));
            if event["type"] == "DELETED" || metadata["deletionTimestamp"].is_string() {
                self.pending.remove(name);
                if let Some((pod, _)) = self.started.get_mut(name) {
                    pod.kill();
                }
            } else if event["type"] == "ADDED" {
                // Admission mounts a token in each pod that does not decline one.
                assert_lacks(spec["volumes"].to_string(), "serviceAccountToken");
                self.pending.insert(name.to_owned(), spec.clone());
            }
        }
    }

    fn start_pods(&mut self) {
        self.pending.retain(|name, spec| {
            let Some(secret) = secret_of(self.plane, spec) else { return true };
            let pod = self.node.run(name, spec, |_| secret.clone());
            self.started.insert(name.clone(), (pod, Value::Null));
            false
        });
    }

    fn report(&mut self) {
        for (name, (pod, reported)) in &mut self.started {
            let status = pod.status();
            if status != *reported {
                let line = format!("kubectl -n stell-agents patch pod {name} --subresource=status");
                let patch = format!("--patch={}", json!({ "status": status }));
                let patched = self.plane.command(&line).args(["--type=merge", &patch]).run();
                if patched.code != Some(0) {
                    assert_contains(patched.printed().stderr, "NotFound");
                }
                *reported = status;
            }
        }
    }
}

/// The value of a pod's one secret variable, once its Secret is there.
fn secret_of(plane: &Plane, spec: &Value) -> Option<String> {
    let mut variables = spec["containers"][0]["env"].as_array().unwrap().iter();
    let wanted = variables.find_map(|it| it.pointer("/valueFrom/secretKeyRef")).unwrap();
    let [name, key] = ["name", "key"].map(|field| wanted[field].as_str().unwrap());
    let template = ["{{.data.", key, "|base64decode}}"].concat();
    let get = format!("-n stell-agents get secret {name} --ignore-not-found --template={template}");
    Some(plane.kubectl(&get)).filter(|value| !value.is_empty())
}
