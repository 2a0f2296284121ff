//! `stell web`, as a browser or a script speaks to it, and `stell replay`.

mod access;
mod http;
mod replay;
mod routes;
mod streams;
mod terminal;
