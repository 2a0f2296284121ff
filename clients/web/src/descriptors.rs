//! The public API as its `.proto` files describe it.

use std::collections::HashMap;
use std::sync::LazyLock;

use prost_reflect::{FileDescriptor, MethodDescriptor};
pub(crate) use stell_proto::rpcs::POOL;

pub(crate) const PACKAGE: &str = "stell.v1";
/// The field that the adapter fills in itself.
pub(crate) const CALLER: &str = "caller";

/// By name, which no two services share.
pub(crate) static RPCS: LazyLock<HashMap<String, MethodDescriptor>> = LazyLock::new(|| {
    let rpcs = POOL.services().flat_map(|service| Vec::from_iter(service.methods()));
    rpcs.map(|rpc| (rpc.name().to_owned(), rpc)).collect()
});

/// The comment above whatever has this path in a file, as one line.
pub(crate) fn comment(file: &FileDescriptor, path: &[i32]) -> String {
    let source = file.file_descriptor_proto().source_code_info.iter();
    let place = source.flat_map(|source| &source.location).find(|place| place.path == path);
    let words = place.into_iter().flat_map(|place| place.leading_comments().split_whitespace());
    Vec::from_iter(words).join(" ")
}
