//! The blocks of an editor's prompt, as one text and its images.

use agent_client_protocol::v1::schema::{ContentBlock, EmbeddedResourceResource};
use base64::prelude::{BASE64_STANDARD, Engine};
use stell_proto::Problem;
use stell_proto::v1::{Image, Prompt};
use url::Url;

use crate::markdown::{block, span};
use crate::place::Place;

/// The supervisor takes a request of 8 MiB.
const MAX_BYTES: usize = 7 << 20;
const ONLY_IMAGES: &str = "(See the attached image.)";

/// A file is named where it was mentioned. Its content, if embedded, follows all the words.
pub(crate) fn read(blocks: Vec<ContentBlock>, place: &Place) -> Result<Prompt, Problem> {
    let name = |uri: &str| name_for_agent(uri, place).unwrap_or_else(|| span(uri));
    let (mut text, mut files, mut images) = (String::new(), String::new(), Vec::new());
    let mut follows_words = false;
    for content in blocks {
        let is_words = matches!(content, ContentBlock::Text(_));
        let piece = match content {
            ContentBlock::Text(words) => words.text,
            ContentBlock::ResourceLink(link) => {
                name_for_agent(&link.uri, place).ok_or_else(|| {
                    Problem::invalid(format!("{} is outside the project", span(&link.uri)))
                        .hint("an agent on another machine cannot read it, so attach its content")
                })?
            }
            ContentBlock::Image(image) => {
                images.push(decode(&image.data)?);
                continue;
            }
            ContentBlock::Resource(embedded) => match embedded.resource {
                EmbeddedResourceResource::TextResourceContents(file) => {
                    let name = name(&file.uri);
                    files += &format!("\n\n{name} holds:\n{}", block(&file.text));
                    name
                }
                EmbeddedResourceResource::BlobResourceContents(file) => {
                    if !file.mime_type.is_some_and(|kind| kind.starts_with("image/")) {
                        let message = format!("{} is neither text nor an image", name(&file.uri));
                        return Err(Problem::invalid(message).hint("mention its path instead"));
                    }
                    images.push(decode(&file.blob)?);
                    name(&file.uri)
                }
                _ => return Err(unfit()),
            },
            _ => return Err(unfit()),
        };
        let is_word = |c: char| !c.is_whitespace();
        if text.ends_with(is_word) && piece.starts_with(is_word) {
            text.push(if is_words && follows_words { '\n' } else { ' ' });
        }
        text += &piece;
        follows_words = is_words;
    }
    text += &files;
    if text.len() + images.iter().map(|image| image.data.len()).sum::<usize>() > MAX_BYTES {
        return Err(Problem::invalid("the prompt and what is attached come to over 7 MiB")
            .hint("mention large files by their paths"));
    } else if text.trim().is_empty() && !images.is_empty() {
        text = ONLY_IMAGES.to_owned();
    }
    Ok(Prompt { text, images, stays_open: true, ..Default::default() })
}

/// A local file goes by its path, with any selection of lines such as `#L3:9`.
fn name_for_agent(uri: &str, place: &Place) -> Option<String> {
    let url = Url::parse(uri).ok().filter(|url| url.scheme() == "file");
    let Some((path, url)) = url.and_then(|url| Some((url.to_file_path().ok()?, url))) else {
        return Some(span(uri));
    };
    let lines = url.fragment().map(|lines| format!("#{lines}")).unwrap_or_default();
    Some(span(&format!("{}{lines}", place.for_agent(&path)?.display())))
}

/// What kind of image it is, the supervisor tells from its bytes.
fn decode(base64: &str) -> Result<Image, Problem> {
    let data = BASE64_STANDARD
        .decode(base64)
        .map_err(|error| Problem::invalid(format!("an image is not valid base64: {error}")))?;
    Ok(Image { data, ..Default::default() })
}

fn unfit() -> Problem {
    Problem::invalid("a prompt can hold only text, images and files")
}

#[cfg(test)]
mod tests {
    use agent_client_protocol::v1::schema::{ImageContent, ResourceLink};

    use super::*;

    fn read(blocks: Vec<ContentBlock>) -> Result<Prompt, Problem> {
        super::read(blocks, &Place::default())
    }

    fn link(uri: &str) -> ContentBlock {
        ContentBlock::ResourceLink(ResourceLink::new("it", uri))
    }

    #[test]
    fn pieces_never_run_into_one_another() {
        let blocks = ["one".into(), "see".into(), link("file:///a%20b#L3:9"), link("zed://t/1")];
        let text = read(blocks.into_iter().chain([" too".into()]).collect()).unwrap().text;
        assert_eq!(text, "one\nsee `/a b#L3:9` `zed://t/1` too");
    }

    #[test]
    fn an_image_needs_no_words() {
        let prompt = read(vec![ContentBlock::Image(ImageContent::new("AAE=", "image/png"))]);
        let Prompt { text, images, .. } = prompt.unwrap();
        assert_eq!((&*text, &*images[0].data), (ONLY_IMAGES, &[0, 1][..]));
    }

    #[test]
    fn a_prompt_has_a_limit() {
        assert!(read(vec!["x".repeat(MAX_BYTES).into()]).is_ok());
        assert!(read(vec!["x".repeat(MAX_BYTES + 1).into()]).is_err());
    }
}
