//! The web.

#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Settings {}
