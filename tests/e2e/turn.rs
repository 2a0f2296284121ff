//! One turn of one agent, from the prompt to the answer.

mod context;
mod control;
mod demo;
mod environment;
mod limits;
mod output;
mod providers;
mod tools;
