//! Reading off a pod, or off a Job that has none, why it is not running.

use std::fmt;

use serde_json::Value;
use stell_proto::Problem;
use tonic::Code;

use crate::manifest::CONTAINER;

const DETAIL_CHARS: usize = 600;
const QUOTA: &str = "the quota is used up";
/// A registry's words for an image that no second try will bring.
const NO_SUCH_IMAGE: [&str; 4] = ["not found", "manifest unknown", "access denied", "unauthorized"];
/// The API server's words for a pod that it will never admit.
const NEVER_ADMITTED: [&str; 3] = ["violates PodSecurity", "failed quota", "usage per"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble {
    pub what: &'static str,
    /// The cluster's own words, on one line.
    pub detail: String,
    pub outlook: Outlook,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// The pod may yet start.
    Passing,
    /// It will not, but another might.
    Lost,
    /// None will, until something is changed.
    Lasting,
}

impl Trouble {
    fn new(what: &'static str, detail: &str, outlook: Outlook) -> Self {
        let words = Vec::from_iter(detail.split_whitespace()).join(" ");
        let detail = words.chars().filter(|it| !it.is_control()).take(DETAIL_CHARS).collect();
        Self { what, detail, outlook }
    }

    pub(crate) fn deleted() -> Self {
        Self::new("it was deleted", "", Outlook::Lost)
    }

    pub(crate) fn of_pod(pod: &Value) -> Option<Self> {
        let status = &pod["status"];
        // The cluster may have added containers, such as a mesh's proxy.
        let mut containers = status["containerStatuses"].as_array().into_iter().flatten();
        let state = &containers.find(|it| it["name"] == CONTAINER).unwrap_or(&Value::Null)["state"];
        let (waiting, ended) = (&state["waiting"], &state["terminated"]);
        if let Some(disruption) = condition(pod, "DisruptionTarget", "True") {
            Some(Self::new("it was evicted", text(&disruption["message"]), Outlook::Lost))
        } else if pod["metadata"]["deletionTimestamp"].is_string() {
            Some(Self::deleted())
        } else if status["phase"] == "Failed" && status["reason"].is_string() {
            Some(Self::new("its node gave it up", &words(status), Outlook::Lost))
        } else if ended.is_object() {
            Some(Self::of_end(ended))
        } else if waiting.is_object() {
            Self::of_wait(waiting)
        } else {
            let unscheduled = condition(pod, "PodScheduled", "False")?;
            Some(Self::new("no node takes it", text(&unscheduled["message"]), Outlook::Passing))
        }
    }

    fn of_end(ended: &Value) -> Self {
        let (code, message) = (ended["exitCode"].as_i64().unwrap_or(0), text(&ended["message"]));
        match code {
            _ if ended["reason"] == "OOMKilled" => {
                Self::new("it ran out of memory", "", Outlook::Lasting)
            }
            // A shell's way to say that a signal ended it. With 0 it has been told to end.
            0 | 129.. => Self::new("it was stopped", message, Outlook::Lost),
            _ => Self::new("it failed", message, Outlook::Lasting),
        }
    }

    fn of_wait(waiting: &Value) -> Option<Self> {
        const IMAGE: &str = "its image cannot be pulled";
        let message = text(&waiting["message"]);
        match text(&waiting["reason"]) {
            "" | "ContainerCreating" | "PodInitializing" => None,
            "InvalidImageName" | "ErrImageNeverPull" => {
                Some(Self::new(IMAGE, message, Outlook::Lasting))
            }
            "ErrImagePull" | "ImagePullBackOff" => {
                Some(Self::new(IMAGE, message, outlook(message, &NO_SUCH_IMAGE)))
            }
            _ => Some(Self::new("its container cannot be made", &words(waiting), Outlook::Passing)),
        }
    }

    /// For a Job that has no pod.
    pub(crate) fn of_job(job: &Value) -> Option<Self> {
        condition(job, "Failed", "True").map(|_| Self::deleted())
    }

    /// For the event in which the Job's controller says why it has made none.
    pub(crate) fn of_refusal(event: &Value) -> Self {
        let message = text(&event["message"]);
        let what = if is_over_quota(message) { QUOTA } else { "the cluster refuses it" };
        Self::new(what, message, outlook(message, &NEVER_ADMITTED))
    }

    /// For a request that has failed, if it is worth making again.
    pub(crate) fn of_request(problem: &Problem) -> Option<Self> {
        let what = match problem.code {
            Code::Unavailable => "the cluster is out of reach",
            Code::ResourceExhausted => QUOTA,
            _ => return None,
        };
        Some(Self::new(what, &problem.message, Outlook::Passing))
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.detail.is_empty() {
            true => f.write_str(self.what),
            false => write!(f, "{}: {}", self.what, self.detail),
        }
    }
}

pub(crate) fn is_over_quota(message: &str) -> bool {
    message.contains("exceeded quota")
}

fn outlook(message: &str, lasting: &[&str]) -> Outlook {
    match lasting.iter().any(|phrase| message.contains(phrase)) {
        true => Outlook::Lasting,
        false => Outlook::Passing,
    }
}

fn condition<'a>(object: &'a Value, kind: &str, status: &str) -> Option<&'a Value> {
    let mut conditions = object["status"]["conditions"].as_array()?.iter();
    conditions.find(|it| it["type"] == kind && it["status"] == status)
}

fn words(state: &Value) -> String {
    format!("{} {}", text(&state["reason"]), text(&state["message"]))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Outlook::{Lasting, Lost, Passing};
    use super::*;

    fn container(state: &str, detail: Value) -> Value {
        let added = json!({ "name": "proxy", "state": { "running": {} } });
        json!({ "containerStatuses": [added, { "name": CONTAINER, "state": { state: detail } }] })
    }

    fn conditions(kind: &str, status: &str, message: &str) -> Value {
        json!({ "conditions": [{ "type": kind, "status": status, "message": message }] })
    }

    #[test]
    fn a_pod_that_is_on_its_way_or_running_has_no_trouble() {
        for status in [
            json!({ "phase": "Pending" }),
            conditions("PodScheduled", "True", ""),
            container("waiting", json!({ "reason": "ContainerCreating" })),
            container("running", json!({})),
        ] {
            assert_eq!(Trouble::of_pod(&json!({ "status": status })), None, "{status}");
        }
    }

    #[test]
    fn a_pods_trouble_is_named_in_one_line_with_what_may_come_of_it() {
        let pull = |why| container("waiting", json!({ "reason": "ErrImagePull", "message": why }));
        let end = |ended| container("terminated", ended);
        let refused = json!({ "phase": "Failed", "reason": "OutOfcpu", "message": "full" });
        for (status, words, outlook) in [
            (pull("a:1: not found"), "its image cannot be pulled: a:1: not found", Lasting),
            (pull("QPS exceeded"), "its image cannot be pulled: QPS exceeded", Passing),
            (conditions("PodScheduled", "False", "0/3"), "no node takes it: 0/3", Passing),
            (conditions("DisruptionTarget", "True", "drain"), "it was evicted: drain", Lost),
            (refused, "its node gave it up: OutOfcpu full", Lost),
            (end(json!({ "exitCode": 137 })), "it was stopped", Lost),
            (
                end(json!({ "exitCode": 137, "reason": "OOMKilled" })),
                "it ran out of memory",
                Lasting,
            ),
            (end(json!({ "exitCode": 1, "message": "a\n\u{1b}b\n" })), "it failed: a b", Lasting),
        ] {
            let trouble = Trouble::of_pod(&json!({ "status": status })).unwrap();
            assert_eq!((&*trouble.to_string(), trouble.outlook), (words, outlook));
        }
    }

    #[test]
    fn a_full_quota_is_waited_for_and_one_that_can_never_be_met_is_not() {
        let outlook = |message| Trouble::of_refusal(&json!({ "message": message })).outlook;
        assert_eq!(outlook("pods \"a\" is forbidden: exceeded quota: q"), Passing);
        assert_eq!(outlook("pods \"a\" is forbidden: failed quota: q: must specify cpu"), Lasting);
    }
}
