//! Separates the uncommitted changes of a file by author.
//!
//! A [`Journal`](crate::model::Journal) lists the file's versions and who wrote each. [`LineHistory`]
//! diffs each version against the one before, and gathers all lines in one *weave*, from which any
//! author's version can be read. `weave/mod.rs` explains that with an example.

mod compact;
mod content;
mod diff;
mod follow;
mod history;
mod indent;
mod merge;
mod overwritten;
mod patience;
mod recent;
mod seams;
mod table;
mod taken;
#[cfg(test)]
mod tests;
mod unified;
mod versions;
mod weave;
mod woven;

pub use compact::compact;
pub use content::FileContent;
pub use follow::{close_idle, follow_head, rebase, start_as_new_file};
pub use history::{LineHistory, Separation, UndoingWrite};
pub use merge::{Merged, merge, reinstate};
pub use overwritten::overwritten_by_last_step;
pub use taken::TakenLines;
pub use unified::unified;
