//! Tests of what needs no process. Those with real servers are in the end-to-end suite.

mod declarations;
mod forms;
mod peer;
