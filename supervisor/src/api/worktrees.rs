//! `WorktreeService`.

use tonic::service::RoutesBuilder;

use super::{Api, Door};

pub(super) fn add(_: &mut RoutesBuilder, _: Api, _: Door) {}
