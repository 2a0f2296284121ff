//! The public API as its `.proto` files describe it. They are decoded at the first use, which a
//! local client's plain call never makes.

use std::collections::HashMap;
use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, MethodDescriptor};

use crate::v1::DESCRIPTORS;

pub static POOL: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(DESCRIPTORS).expect("the build has checked them"));

/// By the path at which each is called, such as `/stell.v1.SessionService/Prompt`.
pub static RPCS: LazyLock<HashMap<String, MethodDescriptor>> = LazyLock::new(|| {
    let rpcs = POOL.services().flat_map(|service| Vec::from_iter(service.methods()));
    rpcs.map(|rpc| (format!("/{}/{}", rpc.parent_service().full_name(), rpc.name()), rpc)).collect()
});

pub fn is_unary(path: &str) -> bool {
    RPCS.get(path).is_some_and(|rpc| !rpc.is_client_streaming() && !rpc.is_server_streaming())
}
