//! Real projects build and test inside the sandbox.
