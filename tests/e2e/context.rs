//! Long sessions and stubborn models: compaction, long results, replies that go wrong, rare tools.

mod compaction;
mod on_demand;
pub(crate) mod puppet;
mod replies;
mod results;
mod tools;
mod windows;
