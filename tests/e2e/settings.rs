//! Where settings come from, and what is said when they are wrong.
