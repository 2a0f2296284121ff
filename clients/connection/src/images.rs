//! Reading the image files that go with a prompt.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use stell_proto::Problem;
use stell_proto::v1::Image;

/// The supervisor takes a request of 8 MiB.
const MAX_IMAGE_BYTES: u64 = 7 << 20;

/// What kind of file each is, the supervisor tells from its bytes.
pub fn read_images(directory: &Path, paths: &[PathBuf]) -> Result<Vec<Image>, Problem> {
    let mut room = MAX_IMAGE_BYTES;
    let read = |path: &PathBuf| {
        let unfit =
            |why: String| Problem::invalid(format!("cannot attach {}: {why}", path.display()));
        let mut data = Vec::new();
        let length = File::open(directory.join(path))
            .and_then(|file| file.take(room + 1).read_to_end(&mut data))
            .map_err(|error| unfit(error.to_string()))?;
        room = room.checked_sub(length as u64).ok_or_else(|| {
            unfit("the images come to over 7 MiB".to_owned()).hint("attach smaller copies")
        })?;
        Ok(Image { data, ..Default::default() })
    };
    paths.iter().map(read).collect()
}
