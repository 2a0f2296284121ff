//! A real control plane: etcd, the API server and the controllers that Jobs need. It has no node.

use std::fs::{self, DirBuilder};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::harness::*;

/// Its "URLs" are the names of Unix sockets in the plane's folder.
const ETCD: &str = "etcd --data-dir=etcd --unsafe-no-fsync --listen-peer-urls=unix://peers:0 \
    --listen-client-urls=unix://clients:0 --advertise-client-urls=unix://clients:0";
/// It makes its own certificate. Only without a reconciler may its address be a loopback one.
const API_SERVER: &str = "kube-apiserver --etcd-servers=unix://clients:0 --cert-dir=. \
    --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/24 \
    --token-auth-file=tokens.csv --authorization-mode=RBAC --service-account-issuer=test \
    --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key";
const CONTROLLERS: &str = "kube-controller-manager --kubeconfig=.kube/config --secure-port=0 \
    --leader-elect=false \
    --controllers=job,garbagecollector,resourcequota,serviceaccount,statefulset";

/// Its servers are killed when this is dropped.
pub(super) struct Plane {
    folder: PathBuf,
    address: SocketAddr,
    servers: Vec<Running>,
}

impl Plane {
    pub(super) fn start(world: &World) -> Self {
        let (folder, address) = (world.root().join("plane"), free_address());
        DirBuilder::new().mode(0o700).recursive(true).create(folder.join(".kube")).unwrap();
        let mut plane = Self { folder, address, servers: Vec::new() };
        let token = format!("{:x}", rand::random::<u128>());
        let file = |name| plane.folder.join(name);
        fs::write(file("tokens.csv"), format!("{token},admin,admin,system:masters")).unwrap();
        fs::write(file(".kube/config"), plane.kubeconfig(&token)).unwrap();
        let key = ["ecparam", "-genkey", "-name", "prime256v1", "-noout", "-out"];
        world.command("openssl").args(key).arg(file("accounts.key")).run().success();

        let (host, port) = (address.ip(), address.port());
        let place =
            format!("--bind-address={host} --advertise-address={host} --secure-port={port}");
        plane.serve(ETCD);
        plane.serve(&format!("{API_SERVER} {place}"));
        let is_ready = || plane.command("kubectl get --raw=/readyz").run().code == Some(0);
        // Until it listens, asking would only take the processor from it.
        wait_until("the API server", || TcpStream::connect(address).is_ok() && is_ready());
        plane.serve(CONTROLLERS);
        plane
    }

    /// For whoever has this token.
    pub(super) fn kubeconfig(&self, token: &str) -> String {
        let cluster = json!({
            "server": format!("https://{}", self.address),
            "certificate-authority": self.folder.join("apiserver.crt"),
        });
        let kubeconfig = json!({
            "clusters": [{ "name": "test", "cluster": cluster }],
            "users": [{ "name": "test", "user": { "token": token } }],
            "contexts": [{ "name": "test", "context": { "cluster": "test", "user": "test" } }],
            "current-context": "test",
        });
        kubeconfig.to_string()
    }

    /// Runs kubectl as the administrator. It must succeed, and gives its stdout.
    #[track_caller]
    pub(super) fn kubectl(&self, arguments: &str) -> String {
        self.command(&format!("kubectl {arguments}")).run().success().stdout
    }

    /// One of the cluster's programs, and its arguments, which are split at spaces.
    pub(super) fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command =
            Command::new(test_tool(&format!("../kubernetes/bin/{}", words.next().unwrap())));
        command.args(words).current_dir(&self.folder).stdin(Stdio::null());
        command.env_clear().env("HOME", &self.folder);
        command
    }

    fn serve(&mut self, line: &str) {
        self.servers.push(self.command(line).start());
    }
}

/// Not on 127.0.0.1, where another test could take the port before its server does.
pub(super) fn free_address() -> SocketAddr {
    TcpListener::bind((Ipv4Addr::new(127, 0, 0, 2), 0)).unwrap().local_addr().unwrap()
}
