//! Runs `collector.py`, which reads an export with OpenTelemetry's own definitions.

use std::process::{Command, Stdio};

use crate::harness::*;

/// The value of the header `team`, without which the collector takes nothing.
pub(super) const TEAM: &str = "b7e41c09d2";

pub(super) struct Collector(Running);

impl Collector {
    /// Makes it the world's. It is unavailable to the first `refusals` requests of each signal.
    pub(super) fn start(world: &World, protocol: &str, refusals: u32) -> Self {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/telemetry/collector.py");
        let mut python = Command::new(test_python());
        python.env_clear().stdin(Stdio::null());
        let collector =
            Self(python.args([script, protocol, TEAM]).arg(refusals.to_string()).start());
        let port = wait_for("the collector's port", || collector.lines().into_iter().next());
        world.set("telemetry.endpoint", format!("http://127.0.0.1:{port}"));
        world.set("telemetry.protocol", protocol);
        collector
    }

    pub(super) fn spans(&self) -> Vec<Value> {
        self.lines().into_iter().filter(|line| line["span"].is_string()).collect()
    }

    /// The latest value of a metric's series with this attribute. Of a histogram, its count.
    #[track_caller]
    pub(super) fn metric(&self, name: &str, (key, value): (&str, &str)) -> Value {
        let fits = |line: &Value| line["metric"] == name && line["attributes"][key] == value;
        let point = self.lines().into_iter().rfind(fits);
        point.unwrap_or_else(|| panic!("no {name} with {value} in {}", self.all()))["value"].take()
    }

    /// All that it has received.
    pub(super) fn all(&self) -> String {
        self.0.stdout()
    }

    fn lines(&self) -> Vec<Value> {
        let printed = self.all();
        let whole = printed.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole.map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
