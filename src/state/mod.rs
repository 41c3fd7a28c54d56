//! What tama has recorded about a checkout, stored in the common Git directory.
//!
//! There are three ways in, and each can do all that the one before it can:
//!
//! - a [`Snapshot`] only reads;
//! - an [`Overlay`] also changes things, in memory, so a verb like `tama status` can take account of
//!   the newest edits without writing;
//! - a [`Transaction`] holds the repository's lock, and is the only one that can save.

mod activity;
mod backup;
mod branches;
mod caller;
pub mod contention;
mod copies;
mod damage;
mod file_record;
pub mod history;
mod hosts;
mod lease_register;
pub mod losses;
mod overlay;
pub mod pages;
pub mod path_lists;
pub mod pruning;
pub mod reviews;
mod sessions;
mod snapshot;
pub mod subagents;
mod transaction;
pub mod try_folders;
mod versions;

pub use activity::{Activity, commit_may_be_running};
pub use backup::{Backup, CheckoutBackup, FileBackup, FileCopy, Limits, is_skipped};
pub use branches::{
    AssignedCommit, BranchHistory, BranchRegister, Presence, Replay, SessionBranch,
};
pub use caller::Caller;
pub use copies::Copies;
pub use damage::{damaged, drop_damaged_pages, missing_versions};
pub use file_record::{Cut, FileRecord, LostEdits};
pub use hosts::{Host, running_sessions};
pub use lease_register::LeaseRegister;
pub use overlay::{Look, Overlay, ReadAhead};
pub use reviews::{Review, ReviewVerdict};
pub use sessions::{Session, is_locked};
pub use snapshot::{Head, Snapshot};
pub use transaction::{Transaction, lock};
pub use versions::FileVersions;
