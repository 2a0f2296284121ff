//! A QR code, for a phone's camera to read off the terminal.

use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};
use stell_proto::Problem;

use super::output;

/// White and black, of the colours that no theme changes.
const LIGHT: u8 = 231;
const DARK: u8 = 16;

/// The blocks are the light part, so that it reads on a dark terminal without colours too.
pub(crate) fn tell(text: &str) -> Result<(), Problem> {
    let code = QrCode::with_error_correction_level(text, EcLevel::L)
        .map_err(|error| Problem::failed(format!("cannot make a QR code: {error}")))?;
    let picture =
        code.render::<Dense1x2>().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    for line in picture.lines() {
        output::tell(output::aside(line).color256(LIGHT).on_color256(DARK));
    }
    Ok(())
}
