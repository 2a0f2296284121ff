//! gRPC reflection. Few clients use it, so no other waits for its tables to be built.

use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll};

use stell_proto::v1::DESCRIPTORS;
use tonic::codegen::Service;
use tonic::server::NamedService;
use tonic::service::RoutesBuilder;
use tonic_reflection::server::Builder;

use super::Api;

pub(super) fn add(routes: &mut RoutesBuilder, _: Api) {
    let v1 = Lazy::new(|| builder().build_v1().expect("the build has checked them"));
    let v1alpha = Lazy::new(|| builder().build_v1alpha().expect("the build has checked them"));
    routes.add_service(v1).add_service(v1alpha);
}

fn builder() -> Builder<'static> {
    Builder::configure()
        .register_encoded_file_descriptor_set(DESCRIPTORS)
        .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
}

/// A generated server, and so one that is always ready, built for its first request.
#[derive(Clone)]
struct Lazy<S>(Arc<LazyLock<S>>);

impl<S> Lazy<S> {
    fn new(build: fn() -> S) -> Self {
        Self(Arc::new(LazyLock::new(build)))
    }
}

impl<S: NamedService> NamedService for Lazy<S> {
    const NAME: &'static str = S::NAME;
}

impl<R, S: Service<R> + Clone> Service<R> for Lazy<S> {
    type Response = S::Response;
    type Error = S::Error;
    type Future = S::Future;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: R) -> S::Future {
        let server: &S = &self.0;
        server.clone().call(request)
    }
}
