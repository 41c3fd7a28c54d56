//! Gemini CLI.

pub mod registration;
