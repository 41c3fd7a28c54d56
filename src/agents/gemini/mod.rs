//! Gemini CLI.

pub mod registration;
pub mod hook;
