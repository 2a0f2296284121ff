//! What stell remembers, and finding it again.
