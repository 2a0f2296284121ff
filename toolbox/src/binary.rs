//! Files that are not text: a picture is attached, and anything else is described.

use std::fs::File;
use std::io::{self, Read};

use bstr::ByteSlice;
use imagesize::{ImageSize, ImageType};

use crate::{Image, Output};

/// How much of a file's start decides whether it is text. Git looks at as much.
pub(crate) const SAMPLE_BYTES: usize = 8_000;

/// Under the strictest provider's 5 MB once in base64, and under gRPC's default message size.
const IMAGE_BYTES: u64 = 3_500_000;
const IMAGE_PIXELS: usize = 8_000;

pub(crate) fn is_binary(content: &[u8]) -> bool {
    content[..content.len().min(SAMPLE_BYTES)].contains(&0)
}

/// Goes by the content alone. An image that a provider refuses would stay in the history and fail
/// every later request, so a doubtful one is only described.
pub(crate) fn present(name: &str, file: &File) -> io::Result<Output> {
    let size = file.metadata()?.len();
    let mut data = Vec::new();
    file.take(IMAGE_BYTES + 1).read_to_end(&mut data)?;
    let Some((media_type, complete)) = recognize(&data) else {
        let advice = "Look into it with run_shell, for example with `file` or `xxd`.";
        return Ok(format!("{name} is a binary file of {size} bytes. {advice}").into());
    };
    let about = format!("{name} is an image ({media_type}, {size} bytes");
    Ok(match dimensions(&data, complete) {
        Ok(ImageSize { width, height }) => Output {
            text: format!("{about}, {width}x{height})."),
            images: vec![Image { media_type: media_type.to_owned(), data }],
        },
        Err(why) => format!("{about}), and cannot be shown: {why}.").into(),
    })
}

/// The media type of a picture that can be shown to a model, or why it cannot.
pub fn image_type(data: &[u8]) -> Result<&'static str, String> {
    let (media_type, complete) =
        recognize(data).ok_or("it is not a PNG, JPEG, GIF or WebP file")?;
    dimensions(data, complete).map(|_| media_type)
}

/// Those of an image that every provider takes, or what is wrong with it.
fn dimensions(data: &[u8], complete: bool) -> Result<ImageSize, String> {
    let size = imagesize::blob_size(data).ok();
    let is_too_wide = size.is_some_and(|size| size.width.max(size.height) > IMAGE_PIXELS);
    if data.len() as u64 > IMAGE_BYTES || is_too_wide {
        return Err(format!(
            "it is too large; use a copy of at most {IMAGE_BYTES} bytes and {IMAGE_PIXELS} pixels \
             a side"
        ));
    }
    size.filter(|size| complete && size.width.min(size.height) > 0)
        .ok_or_else(|| "it is damaged or cut off".to_owned())
}

/// The media type, and whether the data ends as that format must.
fn recognize(data: &[u8]) -> Option<(&'static str, bool)> {
    Some(match imagesize::image_type(data).ok()? {
        ImageType::Png => ("image/png", data.rfind(b"IEND\xAE\x42\x60\x82").is_some()),
        // The end marker must follow the last scan: a thumbnail has an end marker of its own.
        ImageType::Jpeg => ("image/jpeg", data.rfind(b"\xFF\xD9") > data.rfind(b"\xFF\xDA")),
        ImageType::Gif => ("image/gif", data.ends_with(b";")),
        ImageType::Webp => {
            let declared = u32::from_le_bytes(*data.get(4..)?.first_chunk()?);
            ("image/webp", data.len() as u64 >= u64::from(declared) + 8)
        }
        _ => return None,
    })
}
