//! Tools under names that every provider takes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::value::RawValue;
use stell_proto::v1::ToolSpec;

use super::schema::{self, Unusable};
use crate::{lock, wire};

const MAX_NAME: usize = 64;
const MAX_REMEMBERED_BYTES: usize = 4 << 20;

/// Each step of each agent offers the same few schemas again.
static PORTABLE: Mutex<Remembered> = Mutex::new(Remembered::NOTHING);

struct Remembered {
    schemas: BTreeMap<String, Arc<RawValue>>,
    bytes: usize,
}

impl Remembered {
    const NOTHING: Self = Self { schemas: BTreeMap::new(), bytes: 0 };
}

pub(crate) struct Tool<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) description: &'a str,
    pub(crate) schema: Arc<RawValue>,
}

/// The tools that can be offered, and a warning for each of the others.
pub(super) fn convert(specs: &[ToolSpec]) -> (Vec<Tool<'_>>, Vec<String>) {
    let (mut tools, mut warnings) = (Vec::<Tool<'_>>::new(), Vec::new());
    for ToolSpec { name: real_name, description, schema } in specs {
        let name = portable_name(real_name);
        let is_taken = tools.iter().any(|tool| tool.name == name);
        match if is_taken { Err(Unusable::NameTaken) } else { portable_schema(schema) } {
            Ok(schema) => tools.push(Tool { name, description, schema }),
            Err(why) => warnings.push(format!("the tool {real_name:?} is left out: {why}")),
        }
    }
    (tools, warnings)
}

fn portable_schema(text: &str) -> Result<Arc<RawValue>, Unusable> {
    if let Some(schema) = lock(&PORTABLE).schemas.get(text) {
        return Ok(schema.clone());
    }
    let schema: Arc<RawValue> = wire::raw(&schema::portable(text)?).into_owned().into();
    let mut remembered = lock(&PORTABLE);
    if remembered.bytes > MAX_REMEMBERED_BYTES {
        *remembered = Remembered::NOTHING;
    }
    remembered.bytes += text.len() + schema.get().len();
    remembered.schemas.insert(text.to_owned(), schema.clone());
    Ok(schema)
}

/// The name itself where it matches `[A-Za-z_][A-Za-z0-9_-]{0,63}`. Otherwise one that does, with
/// a digest at its end to keep it apart from names that differ only in what was replaced or cut.
pub(crate) fn portable_name(name: &str) -> Cow<'_, str> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    if starts_well && name.len() <= MAX_NAME && name.chars().all(is_allowed) {
        return name.into();
    }
    let digest = format!("_{:08x}", fnv1a(name));
    let start = (!starts_well).then_some('_');
    let rest = name.chars().map(|c| if is_allowed(c) { c } else { '_' });
    start.into_iter().chain(rest).take(MAX_NAME - digest.len()).chain(digest.chars()).collect()
}

/// Unlike the standard library's hash, this stays the same from one build to the next.
fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
