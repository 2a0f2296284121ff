//! Layered settings files, and the trust that project files need.
