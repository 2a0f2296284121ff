//! One turn of one agent.
