//! Claude Code.

pub mod history;
