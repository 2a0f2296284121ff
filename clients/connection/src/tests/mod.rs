//! Tests against a supervisor that lives in this process and plays what it is given.

mod calling;
mod connecting;
mod fake;
mod following;
