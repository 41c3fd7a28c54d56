//! OpenCode.

pub mod registration;
