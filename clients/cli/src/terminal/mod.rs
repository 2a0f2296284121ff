//! All that is written to the user or read from them.

pub(crate) mod browser;
pub(crate) mod keyboard;
pub(crate) mod output;
pub(crate) mod qr;
pub(crate) mod secret;
pub(crate) mod table;

pub(crate) use stell_wording::{text, units};
