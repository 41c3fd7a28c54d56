//! Codex.

pub mod history;
pub mod hook;
pub mod registration;
