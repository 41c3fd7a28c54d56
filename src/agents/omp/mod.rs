//! OMP.

pub mod history;
pub mod registration;
