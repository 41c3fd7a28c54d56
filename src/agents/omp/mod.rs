//! OMP.

pub mod history;
pub mod registration;
pub mod hook;
pub mod tools;
