//! Finds commits that apply cleanly without each other, and do not build.

use crate::error::Result;
use crate::git::Checkout;
use crate::identifiers::{self, Language, Need, TextChange};
use crate::model::{Commit, Oid};

/// Why the change from the tree `before` to `after` needs the further change that leads to `whole`.
pub fn find_need(checkout: &Checkout, before: Oid, after: Oid, whole: Oid) -> Result<Option<Need>> {
    if after == whole {
        return Ok(None);
    }
    let taken = code_changes(checkout, before, after)?;
    if taken.is_empty() {
        return Ok(None);
    }
    let left_out = code_changes(checkout, after, whole)?;
    identifiers::find_need(checkout, before, &taken, &left_out)
}

/// The newest of `commits` with a change of code that `is_meant`.
pub fn newest_with_change(
    checkout: &Checkout,
    commits: Vec<Commit>,
    is_meant: impl Fn(&TextChange) -> bool,
) -> Result<Option<Commit>> {
    for commit in commits.into_iter().rev() {
        let changes = code_changes(checkout, checkout.parent_tree(&commit)?, commit.tree)?;
        if changes.iter().any(&is_meant) {
            return Ok(Some(commit));
        }
    }
    Ok(None)
}

fn code_changes(checkout: &Checkout, before: Oid, after: Oid) -> Result<Vec<TextChange>> {
    let changes = checkout.changes(before, after)?;
    TextChange::read(checkout, &changes, Language::is_source_or_manifest)
}
