//! Kubernetes Jobs that each run one pod, once: making them, saying why a pod does not run, and
//! deleting them. Kubernetes does the placing, the quotas and the scaling.
//!
//! In its one namespace it needs `create`, `get` and `delete` on `jobs`, `create` on `secrets`, and
//! `list` on `pods` and `events`.

mod access;
mod cluster;
mod manifest;
mod settings;
mod trouble;

pub use access::{Access, Variables};
pub use cluster::Cluster;
pub use manifest::Order;
pub use settings::{Resources, Settings};
pub use trouble::{Outlook, Trouble};
