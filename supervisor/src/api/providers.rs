//! A service.

use tonic::service::RoutesBuilder;

use super::{Api, Door};

pub(super) fn add(_routes: &mut RoutesBuilder, _api: Api, _door: Door) {}
