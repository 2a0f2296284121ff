//! Asking the embedding model, if one is set.

use std::time::Duration;

use stell_gateway::{ErrorKind, Route};
use stell_memory::{Embedding, Listing, MAX_TEXT_BYTES, Memory};
use stell_proto::Problem;
use tokio::task::block_in_place;
use tokio::time::timeout;

use super::Desk;

pub(super) const BY_WORDS: &str = "memories are ranked by their words alone";
const BATCH: u32 = 10;
/// What a model with a window of 256 tokens can take, in any language.
const SHORT_BYTES: usize = 240;
const SEARCH_WAIT: Duration = Duration::from_secs(20);

impl Desk {
    /// As [`stell_memory::Library::search`], by meaning too if that can be had.
    pub(crate) async fn search(
        &self,
        query: &str,
        limit: usize,
    ) -> Result<Listing<Memory>, Problem> {
        let ask = async {
            let meaning = self.meaning_of(query).await?;
            self.embed_memories().await.map(|_| meaning)
        };
        let late = |_| Err(Problem::failed("not all have been embedded yet"));
        let meaning = timeout(SEARCH_WAIT, ask).await.unwrap_or_else(late);
        let known = meaning.as_ref().ok().and_then(Option::as_ref);
        let mut found = block_in_place(|| self.library.search(query, known, limit))?;
        found.warnings.extend(meaning.err().map(|problem| format!("{BY_WORDS}: {problem}")));
        Ok(found)
    }

    /// Embeds new memories in the background, so that the next prompt finds them by meaning.
    pub(crate) fn embed_soon(self) {
        tokio::spawn(async move {
            if let Err(problem) = self.embed_memories().await {
                tracing::warn!(%problem, "memories cannot be embedded");
            }
        });
    }

    pub(super) async fn meaning_of(&self, text: &str) -> Result<Option<Embedding>, Problem> {
        let Some(model) = &self.settings().embedding_model else { return Ok(None) };
        Ok(self.embed(&self.route(model)?, &[text]).await?.pop())
    }

    /// Gives a vector to each memory that lacks one. Says if any did.
    pub(super) async fn embed_memories(&self) -> Result<bool, Problem> {
        let Some(model) = &self.settings().embedding_model else { return Ok(false) };
        let (route, mut has_embedded) = (self.route(model)?, false);
        let _alone = self.supervisor.memories.embedding.lock().await;
        loop {
            let lacking = block_in_place(|| self.library.unembedded(route.name(), 20 * BATCH))?;
            if lacking.is_empty() {
                return Ok(has_embedded);
            }
            for batch in lacking.chunks(BATCH as usize) {
                let texts: Vec<_> = batch.iter().map(|memory| memory.text.as_str()).collect();
                let vectors = self.embed(&route, &texts).await?;
                let embedded: Vec<_> = batch.iter().cloned().zip(vectors).collect();
                block_in_place(|| self.library.put_embeddings(&embedded))?;
            }
            has_embedded = true;
        }
    }

    async fn embed(&self, route: &Route, texts: &[&str]) -> Result<Vec<Embedding>, Problem> {
        let ask = async |limit| {
            let texts: Vec<_> = texts.iter().map(|text| self.excerpt(text, limit)).collect();
            self.supervisor
                .gateway
                .embed(route, &Vec::from_iter(texts.iter().map(String::as_str)))
                .await
        };
        let is_long = texts.iter().any(|text| text.len() > SHORT_BYTES);
        let vectors = match ask(MAX_TEXT_BYTES).await {
            // Servers word a refusal of long input in many ways.
            Err(error)
                if is_long && matches!(error.kind(), ErrorKind::Overflow | ErrorKind::Provider) =>
            {
                ask(SHORT_BYTES).await
            }
            outcome => outcome,
        };
        Ok(vectors?.iter().map(|vector| Embedding::new(route.name(), vector)).collect())
    }
}
