//! The requests to one namespace of one cluster.

use std::error::Error as _;
use std::fmt;
use std::time::Duration;

use kube::api::{DeleteParams, GetParams, ListParams, PostParams};
use kube::core::Request;
use kube::{Client, Error};
use serde_json::Value;
use stell_proto::Problem;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tonic::Code;

use crate::trouble::is_over_quota;
use crate::{Access, Order, Trouble, Variables};

/// Each takes a connection, and a thousand pods may be wanted at once.
const MAX_REQUESTS: usize = 16;
const PATIENCE: Duration = Duration::from_secs(30);

/// An error has the code `Unavailable` if it is not known whether the request took effect. Any
/// other is a refusal.
pub struct Cluster {
    client: Client,
    server: String,
    access: Access,
    requests: Semaphore,
}

#[derive(Clone, Copy)]
enum Kind {
    Jobs,
    Secrets,
    Pods,
    Events,
}

enum Verb<'a> {
    Create(Value),
    Get(&'a str),
    List(ListParams),
    Delete(&'a str),
}

impl Cluster {
    /// It sends no request yet. `variables` are for the kubeconfig's login program, if it has one.
    pub async fn connect(access: &Access, variables: &Variables) -> Result<Self, Problem> {
        let (config, access) = access.load(variables).await?;
        let server = config.cluster_url.host().unwrap_or_default().to_owned();
        // That program runs here, and is waited for.
        let client = spawn_blocking(move || Client::try_from(config).map_err(|it| causes(&it)));
        let client = client.await.map_err(Problem::failed)?.map_err(|why| {
            Problem::failed(format!("cannot log in to the cluster at {server}: {why}"))
                .hint("see whether `kubectl get jobs` works")
        })?;
        Ok(Self { client, server, access, requests: Semaphore::new(MAX_REQUESTS) })
    }

    /// Leads to this namespace of this cluster, whichever context is current by then.
    pub fn access(&self) -> &Access {
        &self.access
    }

    /// Gives what has held it up, if that may pass. Asking again then goes on from where it stopped.
    /// Whatever it gives, the Job may be there.
    pub async fn create(&self, order: &Order) -> Result<Option<Trouble>, Problem> {
        match self.try_create(order).await {
            Ok(()) => Ok(None),
            Err(problem) => Trouble::of_request(&problem).map(Some).ok_or(problem),
        }
    }

    async fn try_create(&self, order: &Order) -> Result<(), Problem> {
        // One place for both, or a pod would wait for its Secret behind all other Jobs.
        let _place = self.requests.acquire().await;
        // The Job comes first, so that no Secret is ever without an owner.
        let job = match self.send(Kind::Jobs, Verb::Create(order.job())).await {
            // An earlier try may have made it, and used up a quota with that.
            Err(problem)
                if matches!(problem.code, Code::AlreadyExists | Code::ResourceExhausted) =>
            {
                self.send(Kind::Jobs, Verb::Get(&order.name)).await?.ok_or(problem)?
            }
            made => made?.unwrap_or_default(),
        };
        match self.send(Kind::Secrets, Verb::Create(order.secret(&job["metadata"]["uid"]))).await {
            Err(problem) if problem.code != Code::AlreadyExists => Err(problem),
            _ => Ok(()),
        }
    }

    /// Its pod and its Secret go with it. One that is not there is no error.
    pub async fn delete(&self, job: &str) -> Result<(), Problem> {
        let _place = self.requests.acquire().await;
        self.send(Kind::Jobs, Verb::Delete(job)).await.map(drop)
    }

    /// `None` while the Job's pod is on its way, or running.
    pub async fn trouble(&self, job: &str) -> Result<Option<Trouble>, Problem> {
        let _place = self.requests.acquire().await;
        let of_job = ListParams::default().labels(&format!("batch.kubernetes.io/job-name={job}"));
        if let Some(pod) = self.last(Kind::Pods, of_job).await? {
            return Ok(Trouble::of_pod(&pod));
        }
        let found = self.send(Kind::Jobs, Verb::Get(job)).await?;
        if let Some(end) = found.map_or(Some(Trouble::deleted()), |it| Trouble::of_job(&it)) {
            return Ok(Some(end));
        }
        let refusals = format!("involvedObject.name={job},reason=FailedCreate");
        let refusal = self.last(Kind::Events, ListParams::default().fields(&refusals)).await?;
        Ok(refusal.map(|event| Trouble::of_refusal(&event)))
    }

    async fn last(&self, kind: Kind, selection: ListParams) -> Result<Option<Value>, Problem> {
        let list = self.send(kind, Verb::List(selection)).await?;
        Ok(list.and_then(|mut list| list.get_mut("items")?.as_array_mut()?.pop()))
    }

    /// `None` if the object that it names is not there.
    async fn send(&self, kind: Kind, verb: Verb<'_>) -> Result<Option<Value>, Problem> {
        let (group, kind) = match kind {
            Kind::Jobs => ("apis/batch/v1", "jobs"),
            Kind::Secrets => ("api/v1", "secrets"),
            Kind::Pods => ("api/v1", "pods"),
            Kind::Events => ("api/v1", "events"),
        };
        let namespace = self.access.namespace.as_deref().unwrap_or_default();
        let place = Request::new(format!("/{group}/namespaces/{namespace}/{kind}"));
        let names_one = matches!(verb, Verb::Get(_) | Verb::Delete(_));
        let (verb, request) = match verb {
            Verb::Create(it) => {
                ("create", place.create(&PostParams::default(), it.to_string().into()))
            }
            Verb::Get(name) => ("get", place.get(name, &GetParams::default())),
            Verb::List(selection) => ("list", place.list(&selection)),
            Verb::Delete(name) => ("delete", place.delete(name, &DeleteParams::background())),
        };
        let request = request.map_err(Problem::invalid)?;
        let cannot = |code, why: &str| {
            let server = &self.server;
            Problem::new(code, format!("cannot {verb} {kind} in {namespace} at {server}: {why}"))
        };

        let Ok(answer) = timeout(PATIENCE, self.client.request_text(request)).await else {
            return Err(cannot(Code::Unavailable, "there was no answer"));
        };
        match answer {
            Ok(json) => Ok(Some(serde_json::from_str(&json).unwrap_or_default())),
            Err(Error::Api(status)) => match status.code {
                404 if names_one => Ok(None),
                409 if status.is_already_exists() => {
                    Err(cannot(Code::AlreadyExists, &status.message))
                }
                409 | 429 | 500.. => Err(cannot(Code::Unavailable, &status.message)),
                403 if is_over_quota(&status.message) => {
                    Err(cannot(Code::ResourceExhausted, &status.message))
                }
                403 => Err(cannot(Code::FailedPrecondition, &status.message)
                    .hint("docs/kubernetes.md lists the rights that the supervisor needs")),
                _ => Err(cannot(Code::FailedPrecondition, &status.message)),
            },
            Err(error) => Err(match causes(&error) {
                why if why.contains("invalid peer certificate") => {
                    cannot(Code::FailedPrecondition, &why)
                }
                why => cannot(Code::Unavailable, &why),
            }),
        }
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("access", &self.access).finish_non_exhaustive()
    }
}

/// An error and the last of its causes, which is the one that names a refusal or a certificate.
fn causes(error: &Error) -> String {
    let first = error.to_string();
    match std::iter::successors(error.source(), |cause| (*cause).source()).last() {
        Some(last) if !first.contains(&last.to_string()) => format!("{first}: {last}"),
        _ => first,
    }
}
