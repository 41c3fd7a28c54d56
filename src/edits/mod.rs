//! Recorded versions of files, and what a session's edits make of one.
//!
//! Every change that tama sees becomes a [`Step`] in the file's [`Journal`], with its author and the
//! bytes it left. [`Trace`] follows each line through those steps, so one author's edits can be taken
//! apart from the others'.

pub mod history;
mod journal;
mod lines;
mod record;
mod spelling;
#[cfg(test)]
mod tests;
mod trace;
mod version;
mod weave;

pub use journal::{Author, Form, Journal, Step};
pub use lines::{Merged, merge, reinstate, unified};
pub use record::{FileRecord, Lost};
pub use trace::{Draft, Outcome, Trace};
pub use version::{Version, Versions};
