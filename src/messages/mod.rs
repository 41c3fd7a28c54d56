//! The wording of what hooks say to a session. A refusal's file is named after its prefix.
//!
//! A model reads these in mid-task and runs any command in them exactly as printed. So each gives the
//! cause first, and then a command that is correctly quoted and leaves the repository right.

pub mod backup;
pub mod branch;
pub mod commands;
pub mod commit_review;
pub mod edit_lease;
pub mod losses;
pub mod missing_copy;
pub mod needs;
pub mod notices;
pub mod operator;
pub mod others_commits;
pub mod registration;
pub mod restore;
pub mod shell_guard;
pub mod stopped_operation;
pub mod subagents;
pub mod sync;
pub mod unconfirmed;
