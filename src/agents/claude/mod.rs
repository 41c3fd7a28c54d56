//! Claude Code.

pub mod history;
pub mod registration;
pub mod hook;
