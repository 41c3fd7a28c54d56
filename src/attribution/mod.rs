//! Finds out what changed in the checkout, and who changed it.
//!
//! A before-hook records its tool call as open, with evidence of the files that it writes. Whoever
//! next looks at a file ([`observe`]) compares it with its journal. A difference becomes a new step,
//! and the rule in `author.rs` picks its author from the open calls. So a missing after-hook, a crash
//! and a commit in the middle of a call need no special handling.

mod after_edit_hooks;
mod aftermath;
mod author;
mod backup;
mod call_effects;
mod call_writes;
mod calls;
mod case_renames;
pub mod cuts;
mod holder;
mod lost_edits;
mod observe;
mod owners;
mod reconcile;
mod regenerated;
mod share;
mod signs;
mod stashed;
pub mod unconfirmed;
mod unreported_calls;
mod unreviewed;
mod write;

pub use after_edit_hooks::ReturnedEdits;
pub use aftermath::{drop_returned, drop_returned_files};
pub use backup::{NewBackup, take_backup};
pub use calls::{CallDisposition, CallUpdates, finish_calls, finish_calls_with_output};
pub use case_renames::stage_renames_so_far;
pub use holder::lease_to_sole_author;
pub use lost_edits::{date_untold_wipes, is_in_newest_stash};
pub use observe::{
    Observation, follow_new_names, make_way, observe, observe_each, observe_modified,
    separate_ahead,
};
pub use owners::{has_made, line_owners, owners_of_dirty, separate};
pub use reconcile::reconcile_records;
pub use regenerated::record_regenerated;
pub use share::Share;
pub use signs::generated_part;
pub use unreported_calls::was_refused;
pub use write::{PrivateModes, require_replaceable, write_file, write_file_unrecorded};
