//! OpenCode.

pub mod hook;
pub mod registration;
