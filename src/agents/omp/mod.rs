//! OMP.

pub mod history;
pub mod hook;
pub mod registration;
pub mod tools;
