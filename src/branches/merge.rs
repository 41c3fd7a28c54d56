//! Merges trees as Git does, except that neighbouring lines of a shared file do not conflict.
//!
//! Every session adds its entry at the top of the changelog. To Git, each such commit then builds on the
//! one before, so no pull request could be opened, merged or dropped without all the earlier ones.

use crate::error::Result;
use crate::git::{Checkout, MergedTree};
use crate::identifiers::{self, Language, TextChange};
use crate::lines;
use crate::model::{Commit, Entry, Oid, RepoPath};

/// The tree `onto` with `commit`'s change applied.
pub fn pick(checkout: &Checkout, commit: &Commit, onto: Oid) -> Result<MergedTree> {
    merge_trees(checkout, checkout.parent_tree(commit)?, onto, commit.tree)
}

/// Merges the commit `theirs` into `ours`.
///
/// `landed` are commits of `ours` whose changes `theirs` has under other ids, as after a squash. They count
/// as common to both. Git would apply them a second time, and can do so without a conflict.
pub fn merge_commits(
    checkout: &Checkout,
    ours: Oid,
    theirs: Oid,
    landed: &[Oid],
) -> Result<MergedTree> {
    let tree = |commit| checkout.tree_of(Some(commit));
    let Some(common) = checkout.merge_base(ours, theirs)? else {
        return checkout.merge_commits(ours, theirs);
    };
    let mut base = tree(common)?;
    if landed.is_empty() {
        return resolve_shared_files(
            checkout,
            checkout.merge_commits(ours, theirs)?,
            [base, tree(ours)?, tree(theirs)?],
        );
    }
    let mut counted = vec![common];
    for commit in landed {
        // Its change starts at the last commit that the base already has.
        let own = checkout.commits_only_in(*commit, &counted)?;
        if let Some(first) = own.first()
            && let Some(with_it) =
                merge_trees(checkout, checkout.parent_tree(first)?, base, tree(*commit)?)?.clean()
        {
            base = with_it;
            counted.push(*commit);
        }
    }
    merge_trees(checkout, base, tree(ours)?, tree(theirs)?)
}

/// The tree `ours` with the change from `base` to `theirs` applied.
pub fn merge_trees(checkout: &Checkout, base: Oid, ours: Oid, theirs: Oid) -> Result<MergedTree> {
    resolve_shared_files(
        checkout,
        checkout.merge_trees(base, ours, theirs)?,
        [base, ours, theirs],
    )
}

/// `trees` are the base and the two sides from which Git has `merged`.
fn resolve_shared_files(
    checkout: &Checkout,
    mut merged: MergedTree,
    trees: [Oid; 3],
) -> Result<MergedTree> {
    let mut resolved = Vec::new();
    for path in std::mem::take(&mut merged.conflicts) {
        match merge_shared_file(checkout, &path, trees)? {
            Some(entry) => resolved.push((path, Some(entry))),
            None => merged.conflicts.push(path),
        }
    }
    if !resolved.is_empty() {
        merged.tree = checkout.tree_with(merged.tree, &resolved)?;
        merged.is_clean = merged.conflicts.is_empty();
    }
    Ok(merged)
}

/// `None` if the file is not shared, or both sides changed one line.
fn merge_shared_file(
    checkout: &Checkout,
    path: &RepoPath,
    trees: [Oid; 3],
) -> Result<Option<Entry>> {
    if !checkout.attributes_of(path)?.shared || Language::of_manifest(path).is_some() {
        return Ok(None);
    }
    let [base, ours, theirs] = trees.map(|tree| checkout.entry(tree, path));
    let (base, Some(ours), Some(theirs)) = (base?, ours?, theirs?) else {
        return Ok(None);
    };
    let our_text = identifiers::text_of(checkout, Some(ours))?;
    let change = TextChange {
        path: path.clone(),
        before: identifiers::text_of(checkout, base)?,
        after: identifiers::text_of(checkout, Some(theirs))?,
    };
    // An indented line of code may belong to a block that our side lacks.
    let may_be_in_block = Language::of(path).is_some()
        && change
            .added_lines()
            .any(|line| line.starts_with([' ', '\t']));
    if may_be_in_block || our_text.is_empty() || change.after.is_empty() {
        return Ok(None);
    }
    let merged = lines::merge(
        change.before.as_bytes(),
        our_text.as_bytes(),
        change.after.as_bytes(),
    );
    if merged.overlapped {
        return Ok(None);
    }
    Ok(Some(Entry {
        blob: checkout.write_blob(&merged.text)?,
        mode: theirs.mode,
    }))
}
