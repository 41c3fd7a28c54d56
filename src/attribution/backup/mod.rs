//! Copies every uncommitted file before a call that may write files it does not name.
//!
//! A backup is made from the one before it. One walk over change times finds the files that were
//! written since, and only those are read. All of that happens outside the checkout's lock.

mod before_call;
mod copy;

mod limits;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::{SignedDuration, Timestamp};
use log::debug;

use super::observe_each;
use crate::error::Result;
use crate::git::{Checkout, Untracked};
use crate::model::{Author, Change, Entry, Oid, RepoPath};
use crate::process::PidVisibility;
use crate::state::{Backup, CheckoutBackup, FileRecord, Limits, Transaction, is_skipped};
use crate::store;
pub(super) use before_call::{correct_touched, journal_from_backup, unowned_new_file};
use copy::Copier;

/// Git lists the files again after this long. That catches what a walk cannot see, such as a change
/// to the user's global ignore rules.
const RELIST_INTERVAL: SignedDuration = SignedDuration::from_mins(10);
/// With more changed files than this, `git status` is faster than reading each, as after a checkout.
const MAX_FILES_WITHOUT_GIT: usize = 500;

pub struct NewBackup {
    /// For the call's `ShellWatch`.
    pub name: String,
    pub backup: Backup,
    /// The backup that it was made from.
    pub previous: Option<Backup>,
}

pub fn take_backup(checkout: &Checkout) -> Result<NewBackup> {
    let previous = Backup::latest(checkout);
    let taken = Backup::file_system_time(checkout)?;
    let limits = Limits::of(checkout)?;
    let still_listed = previous.as_ref().filter(|previous| {
        previous.limits == limits
            && (previous.listed..previous.listed + RELIST_INTERVAL).contains(&taken)
    });
    let mut backup = Backup {
        taken,
        listed: still_listed.map_or(taken, |previous| previous.listed),
        limits,
        checkouts: BTreeMap::new(),
        other_worktrees: checkout.other_linked_worktrees()?,
    };
    let last_call_ended = Backup::last_released(checkout);
    let mut written = Vec::new();
    let mut waiting = vec![(RepoPath::default(), checkout.clone())];
    while let Some((folder, inner)) = waiting.pop() {
        let copier = Copier {
            outer: checkout,
            folder: &folder,
            // A clone has to open the repository again.
            checkout: if folder.as_str().is_empty() {
                checkout
            } else {
                &inner
            },
            limits,
            previous: previous
                .as_ref()
                .and_then(|backup| backup.checkouts.get(&folder)),
            previous_taken: previous.as_ref().map_or(taken, |backup| backup.taken),
            last_call_ended,
        };
        let scanned = back_up_checkout(&copier, still_listed.is_some())?;
        if folder.as_str().is_empty() {
            written = scanned.written;
        }
        for (path, nested) in scanned.nested {
            // A linked worktree has its own backup, and may be as large as this one.
            if nested.common_dir != checkout.common_dir {
                waiting.push((folder.join(&path), nested));
            }
        }
        backup.checkouts.insert(folder, scanned.backup);
    }
    update_records(checkout, &backup, previous.as_ref(), written)?;
    Ok(NewBackup {
        name: backup.save(checkout)?,
        backup,
        previous,
    })
}

struct ScannedCheckout {
    backup: CheckoutBackup,
    /// The files that may have changed since the previous backup.
    written: Vec<RepoPath>,
    nested: Vec<(RepoPath, Checkout)>,
}

fn back_up_checkout(copier: &Copier<'_>, is_still_listed: bool) -> Result<ScannedCheckout> {
    let checkout = copier.checkout;
    let tree = checkout.head_tree()?;
    let index = store::stamp(&checkout.shared_index());
    let excludes = store::stamp(&checkout.common_dir.join("info/exclude"));
    let previous = copier.previous.filter(|previous| {
        is_still_listed && previous.excludes == excludes && previous.git_dir == checkout.git_dir
    });
    let since = match previous {
        Some(_) => copier.previous_taken,
        None => Timestamp::MAX,
    };
    let known_folders = previous.map(|previous| &previous.folders);
    let walked = checkout.walk_changes(since, &[RepoPath::default()], tree, known_folders)?;
    let (staged, is_index_clean) = match previous {
        Some(previous) if (previous.index, previous.tree) == (index, tree) => {
            (previous.staged.clone(), previous.is_index_clean)
        }
        _ => {
            let changes = checkout.staged_results(&checkout.shared_index(), tree)?;
            let is_clean = changes.is_empty();
            (entries_of(changes), is_clean)
        }
    };

    let updated = previous.and_then(|previous| {
        let paths = paths_to_check(checkout, previous, tree, walked.files)?;
        Some((paths, previous.skipped.clone()))
    });
    let (mut paths, mut skipped) = match updated {
        Some(updated) => updated,
        None => (list_with_git(checkout)?, BTreeMap::new()),
    };
    // An ignored file may be staged all the same.

    paths.extend(
        staged
            .keys()
            .filter(|path| !is_skipped(&skipped, path))
            .cloned(),
    );
    let paths = limits::choose(checkout, tree, paths, copier.limits, &mut skipped)?;

    let files = copier.copy_files(tree, &paths)?;
    let is_unchanged = |path: &RepoPath| {
        let known = copier
            .previous
            .and_then(|previous| previous.files.get(path));
        known.is_some() && known == files.get(path)
    };
    let written = paths
        .into_iter()
        .filter(|path| !is_unchanged(path))
        .collect();
    let backup = CheckoutBackup {
        git_dir: checkout.git_dir.clone(),
        tree,
        index,
        excludes,
        folders: walked.folders,
        staged_only: copier.copy_staged_only(&staged, &files, &skipped)?,
        staged,
        is_index_clean,
        files,
        skipped,
    };
    Ok(ScannedCheckout {
        backup,
        written,
        nested: walked.nested,
    })
}

/// The files that may differ from HEAD, given those `written` since the `previous` backup. `None` if
/// Git has to list them.
fn paths_to_check(
    checkout: &Checkout,
    previous: &CheckoutBackup,
    tree: Oid,
    written: BTreeSet<RepoPath>,
) -> Option<BTreeSet<RepoPath>> {
    let mut paths = written;
    if tree != previous.tree {
        paths.extend(Change::paths(&checkout.changes(previous.tree, tree).ok()?));
    }
    let has_new_ignore_rules = paths
        .iter()
        .any(|path| path.as_path().ends_with(".gitignore"));
    if has_new_ignore_rules || paths.len() > MAX_FILES_WITHOUT_GIT {
        return None;
    }
    paths.extend(previous.files.keys().cloned());
    Some(paths)
}

fn list_with_git(checkout: &Checkout) -> Result<BTreeSet<RepoPath>> {
    debug!("Git lists the files to back up in {}", checkout.root);
    let mut paths = BTreeSet::from_iter(checkout.hidden_from_status()?);
    for dirty in checkout.scan(checkout.everything(), Untracked::All)? {
        paths.insert(dirty.path);
    }
    Ok(paths)
}

pub(super) fn staged_entries(checkout: &Checkout, tree: Oid) -> Result<BTreeMap<RepoPath, Entry>> {
    Ok(entries_of(
        checkout.staged_results(&checkout.shared_index(), tree)?,
    ))
}

fn entries_of(changes: Vec<Result<Change>>) -> BTreeMap<RepoPath, Entry> {
    let mut staged = BTreeMap::new();
    for change in changes {
        if let Ok(Change {
            path,
            after: Some(entry),
            ..
        }) = change
        {
            staged.insert(path, entry);
        }
    }
    staged
}

/// Brings the journals of the `written` files up to date, so that no earlier change is taken for the
/// call's work, and lists the other new copies for `tama restore --list`.
fn update_records(
    checkout: &Checkout,
    backup: &Backup,
    previous: Option<&Backup>,
    mut written: Vec<RepoPath>,
) -> Result<()> {
    let old = previous.map(Backup::versions).unwrap_or_default();
    let old: HashSet<_> = old
        .iter()
        .map(|(path, version)| (path, &version.sha256))
        .collect();
    let mut new = backup.versions();
    new.retain(|(path, version)| !old.contains(&(path, &version.sha256)));
    written.retain(|path| FileRecord::exists(checkout, path));
    if new.is_empty() && written.is_empty() {
        return Ok(());
    }
    let mut state = Transaction::begin(checkout, PidVisibility::Host)?;
    observe_each(&mut state, &written)?;
    for (path, version) in new {
        state.let_others_in()?;
        if state.file(&path)?.current_version() != Some(version) {
            state.add_to_history(&path, Author::Unowned, version.clone());
        }
    }
    state.save()
}
