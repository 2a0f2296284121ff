//! A server's answer, as text and images.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Content {
    /// With a note in brackets for each part that is neither text nor an image.
    pub text: String,
    /// What the server calls images. They are not checked.
    pub images: Vec<Vec<u8>>,
    /// The tool says that it has failed.
    pub is_error: bool,
}

impl Content {
    pub(crate) fn of_call(result: CallToolResult) -> Self {
        // Text that comes with structured content should say the same.
        let has_text = result.content.iter().any(|block| matches!(block, ContentBlock::Text(_)));
        let mut content: Self = result.content.into_iter().collect();
        if let Some(structured) = result.structured_content.filter(|_| !has_text) {
            content.add_text(&structured.to_string());
        }
        Self { is_error: result.is_error == Some(true), ..content }
    }

    pub(crate) fn of_resources(resources: Vec<ResourceContents>) -> Self {
        let mut content = Self::default();
        resources.into_iter().for_each(|resource| content.add_resource(resource));
        content
    }

    pub(crate) fn of_listing(resources: &[Value]) -> Self {
        let mut content = Self::default();
        for resource in resources {
            let keys = ["uri", "uriTemplate", "name", "mimeType", "description"];
            let facts: Vec<_> = keys.iter().filter_map(|key| resource[key].as_str()).collect();
            content.add_text(&facts.join(" | ").replace('\n', " "));
        }
        content
    }

    fn add_text(&mut self, text: &str) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        self.text += text;
    }

    fn add_image(&mut self, base64: &str) {
        match STANDARD.decode(base64) {
            Ok(image) => self.images.push(image),
            Err(_) => self.add_text("[An image is left out, since it is not in base64.]"),
        }
    }

    fn add_resource(&mut self, resource: ResourceContents) {
        match resource {
            ResourceContents::TextResourceContents { uri, text, .. } => {
                self.add_text(&format!("[Resource {uri}]\n{text}"));
            }
            ResourceContents::BlobResourceContents { uri, mime_type, blob, .. } => {
                let kind = mime_type.as_deref().unwrap_or("binary");
                self.add_text(&format!("[Resource {uri}, {kind}]"));
                match STANDARD.decode(&blob) {
                    Ok(image) if kind.starts_with("image/") => self.images.push(image),
                    Ok(text) if kind.starts_with("text/") => {
                        self.add_text(&String::from_utf8_lossy(&text));
                    }
                    _ => self.add_text("[It is neither text nor an image, and is left out.]"),
                }
            }
            _ => self.add_text("[A resource of an unknown kind is left out.]"),
        }
    }
}

impl FromIterator<ContentBlock> for Content {
    fn from_iter<Blocks: IntoIterator<Item = ContentBlock>>(blocks: Blocks) -> Self {
        let mut content = Self::default();
        for block in blocks {
            match block {
                ContentBlock::Text(block) => content.add_text(&block.text),
                ContentBlock::Image(block) => content.add_image(&block.data),
                ContentBlock::Resource(block) => content.add_resource(block.resource),
                ContentBlock::ResourceLink(link) => {
                    content
                        .add_text(&format!("[A link to the resource {}: {}]", link.uri, link.name));
                }
                _ => content.add_text("[A part that is neither text nor an image is left out.]"),
            }
        }
        content
    }
}
