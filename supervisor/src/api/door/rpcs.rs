//! The public RPCs as the `.proto` files describe them. They are read only once a remote client or
//! a request's id needs them.

use std::collections::HashMap;
use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, MethodDescriptor};
use stell_proto::v1::DESCRIPTORS;

/// By the path at which each is called.
pub(super) static RPCS: LazyLock<HashMap<String, MethodDescriptor>> = LazyLock::new(|| {
    let pool = DescriptorPool::decode(DESCRIPTORS).expect("the build has checked them");
    let rpcs = pool.services().flat_map(|service| Vec::from_iter(service.methods()));
    rpcs.map(|rpc| (format!("/{}/{}", rpc.parent_service().full_name(), rpc.name()), rpc)).collect()
});

pub(super) fn is_unary(path: &str) -> bool {
    RPCS.get(path).is_some_and(|rpc| !rpc.is_client_streaming() && !rpc.is_server_streaming())
}
