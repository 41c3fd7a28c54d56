//! Asks Git and the file system what happened during a shell call. An edit tool's call needs none of this.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::aftermath::Aftermath;
use super::unreported_calls::changed_at;
use super::{backup, case_renames};
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{
    Change, Commit, Evidence, Oid, OpenCall, RepoPath, ShellEffect, ShellWatch, WriteEvidence,
};
use crate::state::{Backup, Session, reviews};

/// At most this many commits made or undone by one call are examined.
const MAX_COMMITS_PER_CALL: usize = 200;

#[derive(Debug, Default)]
pub struct CallEffects {
    pub head: Option<Oid>,
    /// The call's evidence for the files whose names it has changed only in case, under their new names.
    pub renamed: Evidence,
    /// What to tell the session of such a rename that could not be staged.
    pub unstaged_rename: Option<String>,
    /// The files that anyone wrote or removed while the call ran.
    pub touched: BTreeSet<RepoPath>,
    /// The other files of its session that have changed, if the call writes files that it does not name.
    pub modified: Vec<RepoPath>,
    /// The files that the call's merges, cherry-picks and checkouts wrote.
    pub written_by_git: BTreeSet<RepoPath>,
    /// What the call changed only in the index.
    pub index_only: Vec<Change>,
    /// How HEAD changed when the call reset it over the session's own commits.
    pub uncommitted_by_reset: Vec<Change>,
    /// The commits that no Git hook saw, oldest first.
    pub unreviewed: Vec<Commit>,
    /// What a shell call that has ended cost others.
    pub aftermath: Option<Aftermath>,
    /// What the call printed, if it has ended and its agent tells.
    pub output: String,
    /// The new value of [`OpenCall::wrote_before`].
    pub wrote_before: Option<Timestamp>,
}

impl CallEffects {
    pub fn find(checkout: &Checkout, call: &OpenCall, has_ended: bool) -> Result<Self> {
        let unstaged_rename = case_renames::stage(checkout, call, has_ended);
        let renamed = case_renames::evidence_under_new_names(checkout, call)?;
        let mut effects = if renamed == Evidence::default() {
            Self::of_shell_call(checkout, call)?
        } else {
            let mut call = call.clone();
            call.evidence.extend(&renamed);
            Self::of_shell_call(checkout, &call)?
        };
        effects.renamed = renamed;
        effects.unstaged_rename = unstaged_rename;
        Ok(effects)
    }

    fn of_shell_call(checkout: &Checkout, call: &OpenCall) -> Result<Self> {
        let Some(watch) = &call.shell else {
            return Ok(Self::default());
        };
        let head = checkout.head()?;
        let tree = checkout.tree_of(head)?;
        let mut effects = Self {
            head,
            touched: touched_files(checkout, call, tree)?,
            written_by_git: written_by_git(checkout, call, watch)?,
            index_only: index_only_changes(checkout, watch, tree)?,
            ..Self::default()
        };
        if !call.evidence.scopes.is_empty()
            && let Some(session) = Session::read(checkout, &call.session)?
        {
            effects.modified = session.modified_paths(checkout)?;
            effects
                .modified
                .retain(|path| !(effects.touched.contains(path) && call.may_write(path)));
        }
        if let Some(new_head) = head
            && head != watch.head
        {
            if let Some(old_head) = watch.head
                && call.has_effect(ShellEffect::Resets)
            {
                effects.uncommitted_by_reset =
                    uncommitted_by_reset(checkout, call, old_head, new_head)?;
            }
            if call.has_effect(ShellEffect::Commits)
                || call.has_effect(ShellEffect::RunsUnknownProgram)
            {
                effects.unreviewed = unreviewed_commits(checkout, call, watch.head, new_head)?;
            }
        }
        Ok(effects)
    }

    /// Gives the call the evidence that was only known afterwards.
    pub fn add_to(&self, call: &mut OpenCall) {
        call.evidence.extend(&self.renamed);
        for path in &self.written_by_git {
            call.evidence.add(path.clone(), WriteEvidence::KnownTool);
        }
        if let Some(watch) = &mut call.shell {
            watch.head = self.head;
        }
    }
}

fn touched_files(checkout: &Checkout, call: &OpenCall, tree: Oid) -> Result<BTreeSet<RepoPath>> {
    // The files of a moved folder keep their change times, so wherever one may have arrived, only
    // `git status` can find them. Elsewhere a walk over change times is cheaper.
    let mut by_status = Vec::new();
    let mut by_change_time = Vec::new();
    for scope in &call.evidence.scopes {
        if scope.names.is_empty() {
            by_status.push(scope.under.clone());
        } else {
            by_change_time.push(scope.under.clone());
        }
    }
    by_status.extend(
        call.evidence
            .direct_writes()
            .filter(|path| checkout.file(path).is_dir())
            .cloned(),
    );
    if call.has_effect(ShellEffect::RunsUnknownProgram) {
        by_change_time.push(RepoPath::default());
    }
    by_change_time.retain(|folder| !by_status.contains(folder));
    by_change_time.sort();
    by_change_time.dedup_by(|inner, outer| inner.is_within(outer));

    let mut touched = checkout.dirty_paths_within(&by_status)?;
    if !by_change_time.is_empty() {
        touched.extend(checkout.files_changed_since(call.opened, &by_change_time, tree)?);
    }
    if !call.evidence.scopes.is_empty()
        && let Some(backup) = Backup::before(checkout, call)
    {
        backup::correct_touched(checkout, call, &backup, &mut touched);
    }
    Ok(touched)
}

fn written_by_git(
    checkout: &Checkout,
    call: &OpenCall,
    watch: &ShellWatch,
) -> Result<BTreeSet<RepoPath>> {
    let mut written = BTreeSet::new();
    for incoming in &watch.incoming {
        for path in checkout.paths_changed_by(incoming)? {
            if changed_at(checkout, &path).is_some_and(|time| time >= call.opened) {
                written.insert(path);
            }
        }
    }
    Ok(written)
}

fn index_only_changes(checkout: &Checkout, watch: &ShellWatch, tree: Oid) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for restaging in &watch.restaging {
        let paths = checkout.paths_changed_by(restaging)?;
        for change in checkout.staged(&checkout.shared_index(), tree)? {
            let was_staged_before = watch.staged.get(&change.path) == Some(&change.after);
            if paths.contains(&change.path) && !was_staged_before {
                changes.push(change);
            }
        }
    }
    Ok(changes)
}

fn uncommitted_by_reset(
    checkout: &Checkout,
    call: &OpenCall,
    old_head: Oid,
    new_head: Oid,
) -> Result<Vec<Change>> {
    let undone = checkout.commits_between(Some(new_head), old_head, MAX_COMMITS_PER_CALL)?;
    let all_own = reviews::owners_of(checkout, &undone)?
        .iter()
        .all(|owner| owner.as_ref() == Some(&call.session));
    if !all_own || !checkout.is_ancestor(new_head, old_head)? {
        return Ok(Vec::new());
    }
    checkout.changes(
        checkout.tree_of(Some(old_head))?,
        checkout.tree_of(Some(new_head))?,
    )
}

fn unreviewed_commits(
    checkout: &Checkout,
    call: &OpenCall,
    old_head: Option<Oid>,
    new_head: Oid,
) -> Result<Vec<Commit>> {
    let mut commits = Vec::new();
    let mut next = Some(new_head);
    while let Some(id) = next
        && next != old_head
        && commits.len() < MAX_COMMITS_PER_CALL
    {
        let commit = checkout.commit(id)?;
        if commit.committed.as_second() < call.opened.as_second() {
            break;
        }
        next = commit.parents.first().copied();
        commits.push(commit);
    }
    commits.reverse();
    let reviewed = reviews::commits_since(checkout, call.opened)?;
    commits.retain(|commit| !reviewed.contains(&commit.id));
    if !commits.is_empty() {
        // The reflog tells new commits from those that a pull or a rebase brought.
        let committed = checkout.recently_committed(MAX_COMMITS_PER_CALL)?;
        commits.retain(|commit| committed.contains(&commit.id) && commit.parents.len() < 2);
    }
    // After an amend the walk passes the old HEAD by, and dates cannot tell what was already under it.
    if let Some(old_head) = old_head
        && !commits.is_empty()
    {
        let added = checkout.commits_only_in(new_head, &[old_head])?;
        commits.retain(|commit| added.iter().any(|new| new.id == commit.id));
    }
    Ok(commits)
}
