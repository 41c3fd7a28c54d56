//! Codex.

pub mod history;
