//! Every integration test, in one binary. Tests drive the built `tama` and real Git in scratch folders.
#![allow(clippy::unwrap_used)]

mod adapters;
mod agent_settings;
mod commit;
mod commit_races;
mod crashes;
mod desktop;
mod desktop_page;
mod doctor;
mod everyday;
mod examples;
mod formatters;
mod guard;
mod handover;
mod hiding_hooks;
mod hook_tools;
mod install;
mod leases;
mod load;
mod manual;
mod merges;
mod random_days;
mod real;
mod repositories;
mod request;
mod restore;
mod review;
mod scoring_history;
mod sharing;
mod shell_edits;
mod standing;
mod standing_register;
mod support;
mod try_and_sync;
mod waiting;
mod written_tree;
