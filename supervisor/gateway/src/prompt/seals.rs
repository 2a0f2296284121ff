//! Which signed or encrypted reasoning may go back to a model.
//!
//! The origin of a seal names the API, the model and, where the provider checks it, a digest of
//! all that came before. So a change of model, of tools or of history is noticed here, and costs
//! no refused request.

use std::hash::{DefaultHasher, Hash, Hasher};

use stell_proto::v1::ModelRequest;

use super::{Speech, Turn};
use crate::Route;

/// Ends the origin of a reply that was made without the seals before it.
const ANEW: &str = " anew";
const ANY_PREFIX: &str = "*";

/// What a provider's seals are valid for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binding {
    /// Any conversation with the same model.
    Model,
    /// The same model, after the same system text, tools and messages.
    Prefix,
}

/// Removes the seals that are not valid here, and returns the origin of the next reply's.
pub(super) fn sift(
    turns: &mut [Turn<'_>],
    route: &Route,
    binding: Binding,
    request: &ModelRequest,
) -> String {
    let maker = maker(route);
    // Another Rust release may hash differently, at the cost of the reasoning before the upgrade.
    let mut prefix = DefaultHasher::new();
    request.system.hash(&mut prefix);
    for tool in &request.tools {
        (&tool.name, &tool.description, &tool.schema).hash(&mut prefix);
    }
    let origin = |prefix: &DefaultHasher| match binding {
        Binding::Model => format!("{maker}{ANY_PREFIX}"),
        Binding::Prefix => format!("{maker}{:016x}", prefix.finish()),
    };

    // The oldest seals may be left out but never a middle one, so all before a bad one go too.
    let mut valid_from = 0;
    for (index, turn) in turns.iter_mut().enumerate() {
        if let Turn::Assistant(said) = turn {
            let expected = origin(&prefix);
            for said in said {
                said.opaque.take_if(|seal| !seal.origin.starts_with(&maker));
                match said.opaque.map(|seal| seal.origin.strip_prefix(&expected)) {
                    Some(Some(ANEW)) => valid_from = valid_from.max(index),
                    Some(None) => valid_from = index + 1,
                    _ => {}
                }
            }
        }
        if binding == Binding::Prefix {
            turn.hash(&mut prefix);
        }
    }
    keep_from(turns, valid_from);
    origin(&prefix)
}

/// The origin of a seal that is valid in any conversation with this model.
pub(crate) fn plain_origin(route: &Route) -> String {
    maker(route) + ANY_PREFIX
}

fn maker(route: &Route) -> String {
    format!("{} {} ", stell_proto::name_of(route.api()), route.name())
}

/// Removes all seals, and marks the origin so that later requests leave them out as well.
pub(super) fn start_anew(turns: &mut [Turn<'_>], origin: String) -> String {
    keep_from(turns, turns.len());
    origin + ANEW
}

fn keep_from(turns: &mut [Turn<'_>], first: usize) {
    for (index, turn) in turns.iter_mut().enumerate() {
        let Turn::Assistant(said) = turn else { continue };
        said.retain_mut(|said| {
            said.opaque.take_if(|_| index < first);
            said.opaque.is_some() || !matches!(said.speech, Speech::Reasoning(_))
        });
    }
}
