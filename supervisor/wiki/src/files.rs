//! The project's files at one moment, read as they would be in any other checkout.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::ops::Bound;

use icu_normalizer::ComposingNormalizerBorrowed;
use sha2::{Digest as _, Sha256};

use crate::link::{Lines, Spot};

/// How a plan names the whole project.
pub(crate) const ROOT: &str = ".";

type Read<'a> = Box<dyn Fn(&str) -> Option<Vec<u8>> + 'a>;

pub struct Files<'a> {
    paths: BTreeSet<String>,
    /// Those that checkpoints leave out. They may be linked to, but not every worktree has them.
    left_out: BTreeSet<String>,
    read: Read<'a>,
    /// Many pages ask about the same files.
    measures: RefCell<HashMap<String, Option<Measure>>>,
    /// The paths by their file's name, and by their folder with its last `/`.
    kin: OnceCell<HashMap<String, Vec<String>>>,
}

#[derive(Clone)]
struct Measure {
    digest: Digest,
    lines: usize,
}

/// Tells one text from another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Digest(pub(crate) String);

impl Digest {
    pub(crate) fn of(text: &str) -> Self {
        Self(hex::encode(&Sha256::digest(text.as_bytes())[..8]))
    }
}

impl<'a> Files<'a> {
    /// `paths` are those of all files, from the project's root. `read` gives `None` for one whose
    /// content is not to be had, such as a link.
    pub fn new(
        paths: impl IntoIterator<Item = String>,
        read: impl Fn(&str) -> Option<Vec<u8>> + 'a,
    ) -> Self {
        // A record has one path a line.
        let paths = paths.into_iter().filter(|path| !path.contains(char::is_control)).collect();
        let (left_out, measures, kin) = Default::default();
        Self { paths, left_out, read: Box::new(read), measures, kin }
    }

    /// Makes these of its paths no page's source.
    #[must_use]
    pub fn leaving_out(self, left_out: BTreeSet<String>) -> Self {
        Self { left_out, ..self }
    }

    pub(crate) fn is_left_out(&self, path: &str) -> bool {
        self.left_out.contains(path)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(String::as_str)
    }

    pub(crate) fn is_file(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    pub(crate) fn exists(&self, path: &str) -> bool {
        path.is_empty() || self.at(path).next().is_some()
    }

    /// The file at this path, or all that are under the folder there.
    pub(crate) fn at<'s>(&'s self, path: &str) -> impl Iterator<Item = &'s str> + use<'s> {
        let prefix = if path == ROOT { String::new() } else { format!("{path}/") };
        let after = self.paths.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
        let inner = after.take_while(move |it| it.starts_with(&prefix));
        self.paths.get(path).into_iter().chain(inner).map(String::as_str)
    }

    /// A page is read with its accents composed, and a file's name may have them apart.
    pub(crate) fn respell(&self, mut spot: Spot) -> Spot {
        if !spot.path.is_ascii()
            && !self.exists(&spot.path)
            && let Some(path) = self.all().flat_map(steps_to).find(|it| composed(it) == spot.path)
        {
            spot.path = path.to_owned();
        }
        spot
    }

    /// The files that have the name of this path's, and then those in its folder.
    pub(crate) fn near<'s>(&'s self, path: &str) -> impl Iterator<Item = &'s str> + use<'s> {
        fn keys(path: &str) -> [&str; 2] {
            let (folder, name) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
            [name, folder]
        }
        let kin = self.kin.get_or_init(|| {
            let mut kin = HashMap::<_, Vec<_>>::new();
            for path in &self.paths {
                for key in keys(path) {
                    kin.entry(key.to_owned()).or_default().push(path.clone());
                }
            }
            kin
        });
        keys(path).map(|key| kin.get(key)).into_iter().flatten().flatten().map(String::as_str)
    }

    pub(crate) fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        self.is_file(path).then(|| (self.read)(path))?
    }

    /// With no BOM, and with the line ends of Unix.
    pub(crate) fn text(&self, path: &str) -> Option<String> {
        let bytes = self.bytes(path)?;
        Some(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n"))
    }

    pub(crate) fn excerpt(&self, path: &str, Lines { first, last }: Lines) -> Option<String> {
        let text = self.text(path)?;
        let lines = text.split_inclusive('\n').take(last as usize);
        Some(lines.skip(first.saturating_sub(1) as usize).collect())
    }

    pub(crate) fn line_count(&self, path: &str) -> Option<usize> {
        Some(self.measure(path)?.lines)
    }

    /// Of a file, or of some lines of it. What cannot be read counts as empty.
    pub(crate) fn digest(&self, path: &str, lines: Option<Lines>) -> Digest {
        let digest = match lines {
            Some(lines) => self.excerpt(path, lines).map(|text| Digest::of(text.trim_end())),
            None => self.measure(path).map(|measure| measure.digest),
        };
        digest.unwrap_or_else(|| Digest::of(""))
    }

    fn measure(&self, path: &str) -> Option<Measure> {
        let measure = || {
            let text = self.text(path)?;
            Some(Measure { digest: Digest::of(&text), lines: text.lines().count() })
        };
        self.measures.borrow_mut().entry(path.to_owned()).or_insert_with(measure).clone()
    }
}

impl fmt::Debug for Files<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} files", self.paths.len())
    }
}

/// In NFC, so that it is the same however an editor has saved its accents.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    ComposingNormalizerBorrowed::new_nfc().normalize(text)
}

/// Whether `path` is `place`, or lies under it.
pub(crate) fn is_within(path: &str, place: &str) -> bool {
    path.strip_prefix(place).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The folders that lead to a path, from the outermost, and then the path itself.
pub(crate) fn steps_to(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}
