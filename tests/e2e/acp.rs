//! Editors, through ACP.
