//! OMP.

pub mod history;
