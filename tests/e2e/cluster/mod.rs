//! Pods without a cluster: stand-ins for the API server, a node and the network between.

mod api;
mod node;
mod relay;

use std::sync::{Arc, Mutex, MutexGuard};

use stell_proto::Address;

pub(crate) use self::api::{Api, Hitch};
pub(crate) use self::node::{Node, Pod};
pub(crate) use self::relay::Relay;
use crate::harness::*;

/// The runner `pods`, which all of a world's subagents get, and a supervisor that listens for it.
pub(crate) struct Cluster {
    /// The supervisor's, on 127.0.0.1.
    pub(crate) port: u16,
    api: Arc<Mutex<Api>>,
    _server: Loopback,
    _supervisor: Running,
}

impl Cluster {
    pub(crate) fn start(world: &World) -> Self {
        let api = Arc::new(Mutex::new(Api::new(Node::of(world))));
        let server = Loopback::serve(Api::routes(api.clone()));
        let context = json!({ "cluster": "test", "user": "test", "namespace": "agents" });
        let kubeconfig = json!({
            "clusters": [{ "name": "test", "cluster": { "server": server.url("") } }],
            "users": [{ "name": "test", "user": { "token": "of-the-test" } }],
            "contexts": [{ "name": "test", "context": context }],
            "current-context": "test",
        });
        world.write(world.home.join(".kube/config"), kubeconfig.to_string());
        world.set("runners.pods.image", "stell");
        world.set("agents.runner", "pods");

        let supervisor = world.stell(["serve", "--listen", "127.0.0.1:0"]).start();
        let line = || Some(supervisor.stdout().split_once('\n')?.0.to_owned());
        let port = wait_for("the supervisor's address", line).parse::<Address>().unwrap().port;
        Self { port, api, _server: server, _supervisor: supervisor }
    }

    /// No request is answered while this is held.
    pub(crate) fn api(&self) -> MutexGuard<'_, Api> {
        self.api.lock().unwrap()
    }

    /// Waits until this many Jobs have been made, and all of them deleted.
    #[track_caller]
    pub(crate) fn wait_until_empty(&self, made: usize) {
        wait_until("the deletion of every Job", || self.api().jobs.iter().all(|it| it.is_deleted));
        assert_eq!(self.api().jobs.len(), made);
    }
}
