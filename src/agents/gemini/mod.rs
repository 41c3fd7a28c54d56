//! Gemini CLI.

pub mod hook;
pub mod registration;
