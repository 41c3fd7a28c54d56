//! Every integration test, in one binary. Tests drive the built `tama` and real Git in scratch folders.
#![allow(clippy::unwrap_used)]

mod formatters;
mod request;
mod scoring_history;
mod agent_settings;
mod hook_tools;
mod install;
mod manual;
mod support;
mod written_tree;
