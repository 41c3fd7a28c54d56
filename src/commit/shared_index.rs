//! Keeps the shared index in step with a commit that was made from a private one.

use std::collections::HashSet;

use crate::error::Result;
use crate::git::Checkout;
use crate::lines;
use crate::model::{Change, Entry, Mode, Oid, RepoPath};
use crate::state::Snapshot;

/// Applies the difference between the trees `old` and `new` to the shared index. What someone else
/// has staged stays staged, even in the same file. Where that cannot be merged with the change, it is
/// replaced and returned.
pub fn apply_tree_change(state: &Snapshot<'_>, old: Oid, new: Oid) -> Result<Vec<(RepoPath, Oid)>> {
    let checkout = state.checkout();
    let changes = checkout.changes(old, new)?;
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let paths: Vec<_> = changes.iter().map(|change| &change.path).collect();
    let in_index = checkout.index_entries(&paths)?;
    let removed = changes.iter().filter(|change| change.after.is_none());
    let removed: HashSet<Oid> = removed
        .filter_map(|change| Some(change.before?.blob))
        .collect();
    let mut entries = Vec::new();
    let mut replaced = Vec::new();
    for change in changes {
        let staged = in_index.get(&change.path).map(|staged| staged.entry);
        let mut entry = change.after;
        if staged != change.before
            && staged != change.after
            && !is_superseded(state, &change, staged, &removed)?
        {
            // A removal stays staged, and a conflict stays unresolved.
            let Some(staged) = staged else {
                continue;
            };
            match merge_entries(checkout, &change, staged)? {
                Some(merged) => entry = Some(merged),
                None if !is_by_a_session(state, &change.path, Some(staged))? => {
                    replaced.push((change.path.clone(), staged.blob));
                }
                None => {}
            }
        }
        entries.push((change.path, entry));
    }
    checkout.stage_over(&in_index, &entries)?;
    Ok(replaced)
}

/// Whether the commit has the whole working file, and the index only an earlier stage of that work.
/// That includes a new file, and one of the `removed` blobs, which `git mv` stages under the new name.
fn is_superseded(
    state: &Snapshot<'_>,
    change: &Change,
    staged: Option<Entry>,
    removed: &HashSet<Oid>,
) -> Result<bool> {
    let (checkout, path) = (state.checkout(), &change.path);
    let working = checkout.working_file(path, change.after)?;
    if working.map(|file| file.entry) != change.after {
        return Ok(false);
    }
    Ok(change.before.is_none()
        || staged.is_some_and(|staged| removed.contains(&staged.blob))
        || is_by_a_session(state, path, staged)?
        || (staged.is_none() && checkout.conflicted_paths()?.contains(path)))
}

fn is_by_a_session(state: &Snapshot<'_>, path: &RepoPath, staged: Option<Entry>) -> Result<bool> {
    let record = state.file(path)?;
    let mut steps = record.journal.iter().flat_map(|journal| &journal.steps);
    Ok(
        steps.any(|step| step.by.session().is_some() && step.entry() == staged)
            || record
                .index_only
                .as_ref()
                .is_some_and(|(_, entry)| *entry == staged),
    )
}

/// `None` if the changes conflict.
fn merge_entries(checkout: &Checkout, change: &Change, staged: Entry) -> Result<Option<Entry>> {
    let Some(committed) = change.after else {
        return Ok(None);
    };
    let blob = if change
        .before
        .is_some_and(|before| before.blob == staged.blob)
    {
        Some(committed.blob)
    } else {
        merge_blobs(checkout, change.before, committed, staged)?
    };
    let keeps_mode = change
        .before
        .is_some_and(|before| before.mode == committed.mode);
    let mode = if keeps_mode {
        staged.mode
    } else {
        committed.mode
    };
    Ok(blob.map(|blob| Entry { blob, mode }))
}

/// `None` if the changes conflict, or a side is not text.
fn merge_blobs(
    checkout: &Checkout,
    base: Option<Entry>,
    ours: Entry,
    theirs: Entry,
) -> Result<Option<Oid>> {
    let base = match base {
        Some(base) => text_of(checkout, base)?,
        None => Some(Vec::new()),
    };
    let (Some(base), Some(ours), Some(theirs)) =
        (base, text_of(checkout, ours)?, text_of(checkout, theirs)?)
    else {
        return Ok(None);
    };
    let merged = lines::merge(&base, &ours, &theirs);
    if merged.overlapped {
        return Ok(None);
    }
    checkout.write_blob(&merged.text).map(Some)
}

fn text_of(checkout: &Checkout, entry: Entry) -> Result<Option<Vec<u8>>> {
    if !matches!(entry.mode, Mode::File | Mode::Executable) {
        return Ok(None);
    }
    let bytes = checkout.blob(entry.blob)?;
    Ok((!bytes.contains(&0)).then_some(bytes))
}
