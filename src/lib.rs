//! tama lets several coding agents and a person share one Git checkout.
//!
//! The command line is the interface; this library has no stable API. `docs/architecture.md` is
//! the map of it.

pub mod agents;
pub mod cli;
pub mod desktop;
pub mod env;
pub mod error;
pub mod gate;
pub mod git;
pub mod install;
pub mod leases;
pub mod lines;
pub mod model;
pub mod process;

pub mod attribution;
pub mod branches;
pub mod commit;
pub mod context;
pub mod debug_log;
pub mod identifiers;
pub mod messages;
pub mod ops;
pub mod request;
pub mod shell;
pub mod standing;
pub mod state;
pub mod store;
pub mod text;
