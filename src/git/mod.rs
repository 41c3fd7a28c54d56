//! The only door to gix and to the `git` program.
//!
//! Whatever a hook needs on every call (refs, trees, blobs, attributes, filters) is read through
//! gix, in process. Whatever must behave exactly as the user's Git does runs that Git.

mod checkout;
mod family;
mod hooks;
mod objects;
mod path;
mod program;
mod tree_files;
mod written_tree;

pub use checkout::{Checkout, WorktreeId};
pub use hooks::HooksPath;
pub use objects::{Change, Commit, Entry, Mode, Oid};
pub use path::{RepoPath, resolve_links};
pub use program::{Git, REPOSITORY_VARIABLES};
pub use tree_files::{TreeFiles, within_tree};
pub use written_tree::WrittenTree;
