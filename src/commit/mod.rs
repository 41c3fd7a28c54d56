//! Reviews a commit that Git is making, and builds the commit of `tama commit`.

pub mod coauthors;
mod committer;
mod create;
pub mod detached_head;
mod findings;
pub mod format_prefetch;
mod formatter_steps;
mod formatting;
pub mod generated;
pub mod in_progress;
mod left_out;
mod moved_lines;
pub mod needs;
mod parse_check;
pub mod post_commit;
pub mod private_review;
pub mod queue;
mod reformat;
mod remedy;
pub mod review;
mod session_edits;
mod shared_index;
pub mod unconfirmed;
pub mod unscored;

pub use committer::Committer;
pub use create::{CreatedCommit, NewCommit};
pub use formatter_steps::identify_formatter_steps;
pub use formatting::{FormatReport, format_edits, require_formatted};
pub use parse_check::require_parsable;
pub use reformat::Reformatting;
pub use session_edits::SessionEdits;

/// Which hooks of the user's own a `git commit` would run, besides tama's.
#[derive(Debug, Clone, Copy)]
pub struct UserHooks {
    pub pre_commit: bool,
    /// `prepare-commit-msg` or `commit-msg`.
    pub message: bool,
}
