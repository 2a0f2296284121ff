//! What a text means, as an embedding model has it.

/// With fewer memories than this, what is usual for the model cannot be measured.
const ENOUGH: usize = 8;
const ASSUMED_USUAL: f64 = 0.2;
/// How much of the way from the usual likeness to sameness makes a match.
const MARGIN: f64 = 0.25;

/// A vector, at one byte a dimension: only its direction counts, and that needs no more.
#[derive(Clone, Debug)]
pub struct Embedding {
    pub(crate) model: String,
    pub(crate) bytes: Vec<u8>,
}

impl Embedding {
    pub fn new(model: &str, vector: &[f32]) -> Self {
        let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, x| largest.max(x.abs()));
        let byte = |x: &f32| ((x / largest * 127.0).round() as i8).cast_unsigned();
        Self { model: model.to_owned(), bytes: vector.iter().map(byte).collect() }
    }

    /// The cosine. Zero for a vector of another length.
    pub(crate) fn likeness(&self, other: &[u8]) -> f64 {
        let dot = |a: &[u8], b: &[u8]| {
            let product =
                |(a, b): (&u8, &u8)| i32::from(a.cast_signed()) * i32::from(b.cast_signed());
            f64::from(a.iter().zip(b).map(product).fold(0, i32::wrapping_add))
        };
        let lengths = (dot(&self.bytes, &self.bytes) * dot(other, other)).sqrt();
        match other.len() == self.bytes.len() && lengths > 0.0 {
            true => dot(&self.bytes, other) / lengths,
            false => 0.0,
        }
    }
}

/// Those that stand out, the nearest first. Unrelated texts score 0.1 with one model and 0.7 with
/// another, so the bar is set from the median.
pub(crate) fn outstanding<T>(mut scored: Vec<(T, f64)>) -> impl Iterator<Item = T> {
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    let usual = if scored.len() < ENOUGH { ASSUMED_USUAL } else { scored[scored.len() / 2].1 };
    let bar = usual + MARGIN * (1.0 - usual);
    scored.into_iter().take_while(move |(_, likeness)| *likeness > bar).map(|(item, _)| item)
}
