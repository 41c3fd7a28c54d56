//! Codex.

pub mod history;
pub mod registration;
