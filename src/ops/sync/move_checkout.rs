//! Moves HEAD, the index and the working files to another commit, under everyone's uncommitted edits.
//!
//! Git switches the unmodified files. A modified file is merged, and its journal gets the incoming
//! change as a step that HEAD already has, so every uncommitted line keeps its author.
//!
//! HEAD moves last. If tama is killed before that, the incoming lines are in the files as unowned
//! changes, and the next attempt finds them already merged.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::attribution;
use crate::commit::in_progress;
use crate::context::CommandContext;
use crate::error::{Error, Result};
use crate::git::{Checkout, IN_MEMORY_LIMIT, WorkingFile};
use crate::leases;
use crate::lines::{self, FileContent, LineHistory, Separation};
use crate::messages::sync as messages;
use crate::model::{
    Author, Change, Entry, Journal, Mode, Notice, Oid, OpenCall, RepoPath, Step, StepKind, Version,
};
use crate::state::{Overlay, Transaction};

pub struct CheckoutMove<'a> {
    pub context: &'a CommandContext<'a>,
    pub from: Oid,
    pub to: Oid,
    /// What messages say the changes come from, such as `origin/main`.
    pub source: &'a str,
    /// The command that moves the checkout, for the reflog and for messages.
    pub command: &'a str,
}

#[derive(Debug, Default, Serialize)]
pub struct MovedFiles {
    /// The working files that changed.
    pub paths: Vec<RepoPath>,
    /// Those of them that hold uncommitted edits.
    pub merged: Vec<RepoPath>,
}

/// What a modified file becomes.
struct MergedFile {
    change: Change,
    staged: Option<Entry>,
    /// `None` if the working file has the incoming change already.
    working: Option<FileContent>,
    journal: Option<Journal>,
}

impl<'a> CheckoutMove<'a> {
    /// The caller holds the commit queue. If an edit conflicts, nothing moves and its author is asked.
    pub fn run(&self) -> Result<MovedFiles> {
        let checkout = &self.context.checkout;
        let changes = checkout.changes(self.tree(self.from)?, self.tree(self.to)?)?;

        // HEAD is locked first, as in a commit. The state stays locked until HEAD has moved, so that
        // nobody starts a write meanwhile, or takes the new lines for an edit.

        let reason = format!("{}: {}", self.command, self.source);

        let written =
            checkout.move_head_after(self.from, self.to, &reason, || self.write_files(&changes))?;
        let Some((mut state, merged)) = written else {
            return Err(Error::refused(format!(
                "nothing was changed: a commit was made meanwhile. Start again with: {}",
                self.command
            )));
        };
        self.record(&mut state, &merged)?;
        state.save()?;

        checkout.keep_replaced(self.from, &reason)?;
        Ok(MovedFiles {
            paths: Change::paths(&changes),
            merged: merged
                .into_iter()
                .filter(|file| file.working.is_some())
                .map(|file| file.change.path)
                .collect(),
        })
    }

    fn tree(&self, commit: Oid) -> Result<Oid> {
        self.context.checkout.tree_of(Some(commit))
    }

    /// A write that has been admitted would replace the merged file, so it is given a moment to land.
    fn lock_between_writes(&self, changes: &[Change]) -> Result<Transaction<'a>> {
        let is_in_the_way = |call: &OpenCall| {
            Some(&call.session) != self.context.caller.id()
                && in_progress::is_about_to_write(call)
                && changes
                    .iter()
                    .any(|change| call.writes_directly(&change.path))
        };
        loop {
            let state = self.context.begin()?;
            if !state.calls().iter().any(is_in_the_way) {
                return Ok(state);
            }
            drop(state);
            std::thread::sleep(in_progress::POLL_INTERVAL);
        }
    }

    fn write_files(&self, changes: &[Change]) -> Result<(Transaction<'a>, Vec<MergedFile>)> {
        let checkout = &self.context.checkout;
        require_no_conflicts(checkout)?;
        let mut state = self.lock_between_writes(changes)?;
        let dirty = checkout.dirty_paths_within(&Change::paths(changes))?;
        let staged = staged_entries(checkout, self.tree(self.from)?)?;
        let mut merged = Vec::new();
        let mut blocked = Vec::new();
        for change in changes {
            let path = &change.path;
            let is_submodule = change.after.is_some_and(|new| new.mode == Mode::Submodule);
            if dirty.contains(path) && !is_submodule {
                let staged = staged.get(path).copied().unwrap_or(change.before);
                match self.merge_file(&mut state, change, staged)? {
                    Some(file) => merged.push(file),
                    None => blocked.push(path.clone()),
                }
            } else if state.stored_lease(path)?.is_some()
                && leases::current_lease(&mut state, path, None)?.is_some()
            {
                // The holder's write is yet to come, and would undo the incoming change.
                blocked.push(path.clone());
            }
        }
        if !blocked.is_empty() {
            let cause = messages::edits_conflict(self.source);
            return Err(ask_authors(
                self.context,
                state,
                &blocked,
                &cause,
                self.command,
            )?);
        }

        let kept: Vec<_> = merged
            .iter()
            .map(|file| (file.change.path.clone(), file.change.before))
            .collect();
        let unmodified_moved = checkout.tree_with(self.tree(self.to)?, &kept)?;
        checkout.switch_files(self.tree(self.from)?, unmodified_moved)?;
        let mut index = Vec::new();
        for file in &merged {
            if let Some(content) = &file.working {
                attribution::write_file_unrecorded(&mut state, &file.change.path, content)?;
            }
            index.push((file.change.path.clone(), file.staged));
        }
        checkout.stage(&index)?;

        Ok((state, merged))
    }

    /// `None` if the working file or its `staged` version conflicts with the change, or is too large
    /// for its lines to be tracked.
    fn merge_file(
        &self,
        state: &mut Transaction<'_>,
        change: &Change,
        staged: Option<Entry>,
    ) -> Result<Option<MergedFile>> {
        let path = &change.path;
        let before = attribution::observe(state, path)?.working;
        let mut journal = state.file(path)?.journal.clone();
        let current = match &journal {
            Some(journal) => FileContent::from(journal.current().cloned()),
            None => FileContent::from(before.map(Into::into)),
        };
        current.publish(state.versions(path))?;
        let (Some(staged), Some(after)) =
            (self.merge(change, staged)?, self.merge(change, before)?)
        else {
            return Ok(None);
        };
        if after != before
            && let Some(merged) = after
            && self.context.checkout.blob_size(merged.blob)? > Some(IN_MEMORY_LIMIT)
        {
            return Ok(None);
        }
        let working = FileContent::from(after.map(Into::into));
        if let Some(journal) = &mut journal {
            let old = journal.clone();
            add_incoming_step(journal, stored_version(state, path, after)?, change.after);
            if !self.keeps_each_sessions_lines(state, change, &old, journal)? {
                return Ok(None);
            }
        }
        Ok(Some(MergedFile {
            change: change.clone(),
            staged,
            working: (after != before).then_some(working),
            journal,
        }))
    }

    /// Git's merge of `change` with one version of its file; `None` if they conflict.
    fn merge(&self, change: &Change, version: Option<Entry>) -> Result<Option<Option<Entry>>> {
        if version == change.before || version == change.after {
            return Ok(Some(change.after));
        }
        let checkout = &self.context.checkout;
        let base = self.tree(self.from)?;
        let with = |entry| checkout.tree_with(base, &[(change.path.clone(), entry)]);
        match checkout
            .merge_trees(base, with(change.after)?, with(version)?)?
            .clean()
        {
            Some(tree) => checkout.entry(tree, &change.path).map(Some),
            None => Ok(None),
        }
    }

    /// Whether each session would commit the same change as before. Among repeated lines, the diff
    /// of the merged file may pair them up differently than the merge did.
    fn keeps_each_sessions_lines(
        &self,
        state: &Overlay<'_>,
        change: &Change,
        old: &Journal,
        new: &Journal,
    ) -> Result<bool> {
        let versions = state.versions(&change.path);
        let before = LineHistory::new(versions, old, change.before)?;
        let after = LineHistory::new(versions, new, change.after)?;
        for author in old.sessions().map(Author::from) {
            let Separation::Edited(content) = before.outcome(&author)? else {
                continue;
            };
            let expected = self.merge(change, content.publish(versions)?)?;
            // The upstream may have made this very change.
            if expected == Some(change.after) {
                continue;
            }
            match after.outcome(&author)? {
                Separation::Edited(content) if expected == Some(content.entry()) => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn record(&self, state: &mut Transaction<'_>, merged: &[MergedFile]) -> Result<()> {
        state.forget_head();
        let mut to_tell: BTreeMap<_, Vec<&RepoPath>> = BTreeMap::new();
        for file in merged {
            let path = &file.change.path;
            // Any other file is right after an ordinary look at it under the new HEAD.
            if let Some(journal) = &file.journal
                && journal.sessions().next().is_some()
                && journal.last() != journal.head
            {
                let mut journal = journal.clone();
                lines::close_idle(&mut journal, state.versions(path))?;
                for session in journal.sessions() {
                    if file.working.is_some() && Some(session) != self.context.caller.id() {
                        to_tell.entry(session.clone()).or_default().push(path);
                    }
                }
                state.update_file(path, |record| record.journal = Some(journal))?;
            }
            state.set_last_look(path, None);
            attribution::observe(state, path)?;
        }
        for (session, paths) in to_tell {
            let notice = messages::merged_into_edits(self.source, &paths);
            state.notify(&session, Notice::Text(notice))?;
        }
        Ok(())
    }
}

/// Copies a blob to the version store, since no commit keeps `git gc` from removing it.
fn stored_version(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    entry: Option<Entry>,
) -> Result<Option<Version>> {
    let Some(entry) = entry else {
        return Ok(None);
    };
    let checkout = state.checkout();
    let bytes = Some(checkout.smudged(path, &checkout.blob(entry.blob)?)?);
    state
        .version_of(path, &WorkingFile { entry, bytes })
        .map(Some)
}

/// Records that the working file became `merged` through a change that the new `head` has.
fn add_incoming_step(journal: &mut Journal, merged: Option<Version>, head: Option<Entry>) {
    let mut step = Step::new(Author::Unowned, merged, StepKind::Edit);
    step.landed.insert(Author::Unowned);
    journal.steps.push(step);
    journal.head = head;
    journal.seen = None;
}

pub fn require_no_conflicts(checkout: &Checkout) -> Result<()> {
    match checkout.conflicted_paths()?.first() {
        Some(path) => Err(Error::refused(format!(
            "nothing was changed: {path} has an unresolved conflict"
        ))),
        None => Ok(()),
    }
}

/// What the shared index holds where it differs from `tree`.
pub fn staged_entries(checkout: &Checkout, tree: Oid) -> Result<BTreeMap<RepoPath, Option<Entry>>> {
    let staged = checkout.staged_results(&checkout.shared_index(), tree)?;
    // A path that is not UTF-8 is not among the incoming changes, so its error is ignored.
    Ok(staged
        .into_iter()
        .flatten()
        .map(|change| (change.path, change.after))
        .collect())
}

/// Asks the sessions whose edits of `paths` are in the way to commit them, and returns the refusal
/// for the caller.
pub fn ask_authors(
    context: &CommandContext<'_>,
    mut state: Transaction<'_>,
    paths: &[RepoPath],
    cause: &str,
    command: &str,
) -> Result<Error> {
    let mut by_author: BTreeMap<Author, Vec<&RepoPath>> = BTreeMap::new();
    for path in paths {
        let mut authors = attribution::line_owners(&mut state, path)?;
        if let Some(lease) = leases::current_lease(&mut state, path, None)? {
            authors.insert(Author::Session(lease.session));
        }
        if authors.is_empty() {
            authors.insert(Author::Unowned);
        }
        for author in authors {
            by_author.entry(author).or_default().push(path);
        }
    }
    let caller = context.caller.id();
    let mut tasks = Vec::new();
    for (author, paths) in by_author {
        if let Some(session) = author.session()
            && Some(session) != caller
        {
            let request = messages::asked_to_commit(cause, &paths, command);
            state.notify(session, Notice::Text(request))?;
        }
        let owner = state.summary_of_author(&author)?;
        tasks.push(messages::task(owner.as_ref(), caller, &paths));
    }
    state.save()?;
    Ok(messages::edits_in_the_way(cause, &tasks, command))
}
