//! Every integration test, in one binary. Tests drive the built `tama` and real Git in scratch folders.
#![allow(clippy::unwrap_used)]

mod formatters;
mod request;
mod scoring_history;
mod support;
mod written_tree;
