//! The network between pods and their supervisor: it delays, counts, and can be cut.

use std::future;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{self, Runtime};
use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, sleep_until};

use super::Cluster;
use crate::harness::*;

pub(crate) struct Relay {
    line: Arc<Line>,
    _runtime: Runtime,
}

#[derive(Default)]
struct Line {
    /// For each way.
    delay: Duration,
    to_pods: AtomicUsize,
    from_pods: AtomicUsize,
    cut: Notify,
}

impl Relay {
    /// Becomes the address of the runner `pods`.
    pub(crate) fn start(world: &World, cluster: &Cluster, round_trip: Duration) -> Self {
        let runtime =
            runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
        world.set("runners.pods.address", listener.local_addr().unwrap().to_string());
        let line = Arc::new(Line { delay: round_trip / 2, ..Line::default() });
        let (shared, port) = (line.clone(), cluster.port);
        runtime.spawn(async move {
            while let Ok((pod, _)) = listener.accept().await {
                tokio::spawn(shared.clone().connect(pod, port));
            }
        });
        Self { line, _runtime: runtime }
    }

    /// The bytes that have gone to pods and from them since the last call.
    pub(crate) fn take_counts(&self) -> [usize; 2] {
        [&self.line.to_pods, &self.line.from_pods].map(|count| count.swap(0, SeqCst))
    }

    /// The supervisor loses the connections that it has. Their pods notice nothing.
    pub(crate) fn cut(&self) {
        self.line.cut.notify_waiters();
    }
}

impl Line {
    async fn connect(self: Arc<Self>, mut pod: TcpStream, port: u16) {
        let Ok(mut supervisor) = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await else {
            return;
        };
        pod.set_nodelay(true).and(supervisor.set_nodelay(true)).unwrap();
        let ((from_pod, to_pod), (from_supervisor, to_supervisor)) =
            (pod.split(), supervisor.split());
        tokio::select! {
            () = self.pass(from_pod, to_supervisor, &self.from_pods) => return,
            () = self.pass(from_supervisor, to_pod, &self.to_pods) => return,
            () = self.cut.notified() => {}
        }
        drop(supervisor);
        future::pending::<()>().await;
    }

    async fn pass(&self, mut from: ReadHalf<'_>, mut to: WriteHalf<'_>, count: &AtomicUsize) {
        let (sent, mut under_way) = mpsc::unbounded_channel();
        let read = async move {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(length @ 1..) = from.read(&mut buffer).await {
                count.fetch_add(length, SeqCst);
                let _ = sent.send((Instant::now() + self.delay, buffer[..length].to_vec()));
            }
        };
        let write = async move {
            while let Some((due, bytes)) = under_way.recv().await {
                if !self.delay.is_zero() {
                    sleep_until(due).await;
                }
                let _ = to.write_all(&bytes).await;
            }
        };
        tokio::join!(read, write);
    }
}
