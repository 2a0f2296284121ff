//! Any process can be killed without losing work.
