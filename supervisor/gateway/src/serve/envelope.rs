//! A sealed part on its way through a caller, in the field that its format has for a signature.
//!
//! It holds the part's origin, so that `prompt` sends it back to that model only, and its text,
//! which a signature may cover and a caller may not keep.

use base64::prelude::{BASE64_STANDARD, Engine};
use stell_proto::v1::Part;

use crate::wire;

/// Callers store their histories, so the form has a version.
const OPENING: &str = "stell1:";

pub(super) fn pack(part: &Part) -> String {
    let mut envelope = OPENING.to_owned();
    BASE64_STANDARD.encode_string(wire::write(part), &mut envelope);
    envelope
}

/// None for a signature that did not come through here, whose origin is therefore unknown.
pub(super) fn unpack(envelope: &str) -> Option<Part> {
    serde_json::from_slice(&BASE64_STANDARD.decode(envelope.strip_prefix(OPENING)?).ok()?).ok()
}
