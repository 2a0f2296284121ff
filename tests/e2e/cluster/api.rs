//! A stand-in for the API server and the Job controller. It allows just the requests that the
//! supervisor is documented to need, in the namespace `agents`.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use axum::Router;
use axum::http::{Method, StatusCode, Uri};

use super::{Node, Pod};
use crate::harness::*;

pub(crate) struct Api {
    /// All that were ever made, oldest first.
    pub(crate) jobs: Vec<Job>,
    /// By the name of the image whose pods have it.
    pub(crate) hitches: BTreeMap<&'static str, Hitch>,
    /// The time between the starts of two pods.
    pub(crate) pace: Duration,
    /// What becomes of the next requests to make something: whether each takes effect before it fails.
    pub(crate) failures: VecDeque<bool>,
    pub(crate) requests: usize,
    pub(crate) node: Node,
}

pub(crate) struct Job {
    pub(crate) manifest: Value,
    /// The `stringData` of its Secret.
    pub(crate) secret: Value,
    pub(crate) pod: Option<Pod>,
    pub(crate) is_deleted: bool,
}

/// Why a pod does not start.
pub(crate) enum Hitch {
    /// It has this `status`.
    Pending(Value),
    /// It is never made, and an event of its Job has this message.
    Refused(&'static str),
}

impl Job {
    pub(crate) fn name(&self) -> &str {
        self.manifest["metadata"]["name"].as_str().unwrap()
    }

    pub(crate) fn pod_spec(&self) -> &Value {
        &self.manifest["spec"]["template"]["spec"]
    }

    /// Starts a pod of its kind, whether or not it has had one.
    pub(crate) fn run(&self, node: &Node, name: &str) -> Pod {
        node.run(name, self.pod_spec(), |wanted| {
            assert_eq!(wanted["name"], self.name());
            self.secret[wanted["key"].as_str().unwrap()].as_str().unwrap().to_owned()
        })
    }

    fn image(&self) -> &str {
        self.pod_spec()["containers"][0]["image"].as_str().unwrap()
    }
}

impl Api {
    pub(super) fn new(node: Node) -> Self {
        let (jobs, hitches, pace, failures, requests) = Default::default();
        Self { jobs, hitches, pace, failures, requests, node }
    }

    pub(super) fn routes(api: Arc<Mutex<Self>>) -> Router {
        Router::new().fallback(move |method: Method, uri: Uri, body: String| {
            let body = serde_json::from_str(&body).unwrap_or_default();
            let (status, answer) = match api.lock().unwrap().answer(method.as_str(), &uri, body) {
                Ok(answer) => (StatusCode::OK, answer),
                Err(status) => {
                    let reason = if status == StatusCode::CONFLICT { "AlreadyExists" } else { "" };
                    (
                        status,
                        json!({ "code": status.as_u16(), "reason": reason, "message": uri.path() }),
                    )
                }
            };
            std::future::ready((status, answer.to_string()))
        })
    }

    fn answer(&mut self, method: &str, uri: &Uri, body: Value) -> Result<Value, StatusCode> {
        self.requests += 1;
        let Some(takes_effect) = self.failures.pop_front_if(|_| method == "POST") else {
            return self.carry_out(method, uri, body);
        };
        if takes_effect {
            let _ = self.carry_out(method, uri, body);
        }
        Err(StatusCode::INTERNAL_SERVER_ERROR)
    }

    fn carry_out(&mut self, method: &str, uri: &Uri, mut body: Value) -> Result<Value, StatusCode> {
        let (_, what) =
            uri.path().split_once("/namespaces/agents/").ok_or(StatusCode::FORBIDDEN)?;
        if (method, what) == ("POST", "jobs") {
            if self.jobs.iter().any(|job| body["metadata"]["name"] == job.name()) {
                return Err(StatusCode::CONFLICT);
            }
            body["metadata"]["uid"] = format!("uid-{}", self.jobs.len()).into();
            self.jobs.push(Job {
                manifest: body.clone(),
                secret: Value::Null,
                pod: None,
                is_deleted: false,
            });
            return Ok(body);
        }
        // Every other request names its Job, in one place or another.
        let whole = format!("{uri} {}", body["metadata"]["ownerReferences"]);
        let job = self.jobs.iter_mut().find(|job| !job.is_deleted && whole.contains(job.name()));
        let job = job.ok_or(StatusCode::NOT_FOUND)?;
        let hitch = self.hitches.iter().find(|(image, _)| **image == job.image());
        let one = |item: Value| json!({ "items": [item] });
        Ok(match (method, what.split('/').next().unwrap(), hitch.map(|(_, hitch)| hitch)) {
            ("POST", "secrets", _) if !job.secret.is_null() => return Err(StatusCode::CONFLICT),
            ("POST", "secrets", hitch) => {
                assert_eq!(
                    body["metadata"]["ownerReferences"][0]["uid"],
                    job.manifest["metadata"]["uid"]
                );
                job.secret = body["stringData"].clone();
                job.pod = hitch.is_none().then(|| job.run(&self.node, job.name()));
                thread::sleep(self.pace);
                json!({})
            }
            ("GET", "jobs", _) => job.manifest.clone(),
            ("DELETE", "jobs", _) => {
                assert_eq!(body["propagationPolicy"], "Background", "its pod would stay");
                job.is_deleted = true;
                job.pod.iter_mut().for_each(Pod::kill);
                json!({})
            }
            ("GET", "pods", Some(Hitch::Pending(status))) => one(json!({ "status": status })),
            ("GET", "pods", _) => match &mut job.pod {
                Some(pod) => one(json!({ "status": pod.status() })),
                None => json!({ "items": [] }),
            },
            ("GET", "events", Some(Hitch::Refused(why))) => one(json!({ "message": why })),
            ("GET", "events", _) => json!({ "items": [] }),
            _ => return Err(StatusCode::FORBIDDEN),
        })
    }
}
