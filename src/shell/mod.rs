//! What a shell command would do to a checkout, as far as its text tells.

mod plan;

pub use plan::{Action, GitOp, Integration, Plan, Sources};
