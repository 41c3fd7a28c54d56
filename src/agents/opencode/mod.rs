//! OpenCode.

pub mod registration;
pub mod hook;
