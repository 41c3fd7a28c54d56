//! Claude Code.

pub mod history;
pub mod hook;
pub mod registration;
