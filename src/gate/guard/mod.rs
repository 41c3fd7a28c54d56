//! Refuses a Git command that would harm someone else's uncommitted work or commit.
//!
//! The guard only refuses early and politely. The commit review and `tama restore` stand behind it, so
//! a command that Git itself cannot make sense of is let through.

mod branch;
mod earlier_commands;
mod nested;
mod push;
mod registration;
mod shared_stash;
mod subagents;
mod unhooked_commit;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;

use super::claims::Claims;
use super::intent::{GitCommand, Intent};
use super::shell_intent::literal_paths;
use crate::attribution::{self, CallUpdates};
use crate::error::Result;
use crate::git::{self, Checkout, Dirty, DirtyState, Pathspecs, Untracked};
use crate::messages::shell_guard::{self, Harm, OthersFiles, Rewrite};
use crate::model::{Author, RepoPath, SessionId, Worker};
use crate::process::PidVisibility;
use crate::shell::{GitOp, Integration};
use crate::state::{Overlay, Review, ReviewVerdict};

/// `git checkout WORD` switches if the word names a commit or a remote's branch, and otherwise discards.
pub fn resolve_checkout(checkout: &Checkout, op: GitOp) -> Result<GitOp> {
    let GitOp::Checkout { mut words } = op else {
        return Ok(op);
    };
    let first = words.first().cloned().unwrap_or_default();
    let is_revision = first == "-"
        || checkout.resolve(&first)?.is_some()
        || checkout.has_remote_branch(&first)?;
    if !is_revision {
        return Ok(GitOp::Discard { pathspecs: words });
    }
    let pathspecs = words.split_off(1);
    if pathspecs.is_empty() {
        return Ok(GitOp::Switch {
            target: Some(first),
        });
    }
    Ok(GitOp::Discard { pathspecs })
}

/// Refuses `command`, or returns the session's own modified files that it will revert or remove.
/// `intent` has the Git commands that the same call runs before it.
pub fn check(
    intent: &Intent,
    session: &SessionId,
    worker: &Worker,
    command: &GitCommand,
) -> Result<Vec<RepoPath>> {
    check_command(intent, session, worker, command).inspect_err(|error| {
        if matches!(command.op, GitOp::Commit { .. } | GitOp::Continue { .. }) {
            let review = Review::by_session(session, ReviewVerdict::Refused, &[]);
            review.record_refusal(&intent.checkout, PidVisibility::Host, error);
        }
    })
}

fn check_command(
    intent: &Intent,
    session: &SessionId,
    worker: &Worker,
    command: &GitCommand,
) -> Result<Vec<RepoPath>> {
    let guard = Guard {
        checkout: &intent.checkout,
        session,
        worker,
        directory: &command.directory,
        earlier: &intent.git_commands,
        claims: &intent.claims,
        possibly_dirty: intent.possibly_dirty.as_deref(),
        named: match &command.op {
            GitOp::Discard { pathspecs } | GitOp::Clean { pathspecs, .. } => {
                literal_paths(&intent.checkout, &command.directory, pathspecs)?
            }
            _ => Vec::new(),
        },
    };
    match &command.op {
        GitOp::Stash {
            pathspecs,
            untracked,
        } => {
            let untracked = Untracked::all_if(*untracked);
            return guard.require_own(Harm::Stash, guard.scan_after_adds(pathspecs, untracked)?);
        }
        GitOp::Discard { pathspecs } => {
            let discarded = guard.scan_after_adds(pathspecs, Untracked::None)?;
            return guard.require_own(Harm::Discard, discarded);
        }
        GitOp::Clean {
            pathspecs,
            directories,
        } => return guard.check_clean(pathspecs, *directories),
        GitOp::Integrate {
            how,
            revisions,
            autostash,
        } => return guard.check_integration(*how, revisions, *autostash),
        GitOp::Continue { hooks_off: true } => guard.check_unhooked_continue()?,
        GitOp::Switch { target } => guard.check_switch(target.as_deref(), None)?,
        GitOp::CreateBranch { name } => guard.check_switch(None, Some(name))?,
        GitOp::Push { sources } => guard.check_push(sources)?,
        GitOp::CleanIgnored(clean) => guard.check_clean_ignored(clean)?,
        GitOp::StashIgnored { pathspecs } => guard.check_stash_ignored(pathspecs)?,
        GitOp::Unstash { stash } => guard.check_unstash(stash)?,
        GitOp::DropStash { stash } => guard.check_drop_stash(stash.as_deref())?,
        GitOp::DiscardNested { checkouts, files } => guard.check_nested(checkouts, *files)?,
        GitOp::Reset { revision } => guard.check_rewrite(Rewrite::Reset, revision)?,
        GitOp::Commit {
            all,
            pathspecs,
            amend,
            hooks_off: true,
        } => {
            if *amend {
                guard.check_rewrite(Rewrite::Amend, "HEAD~")?;
            }
            guard.check_unhooked_commit(*all, pathspecs)?;
        }
        _ => {}
    }
    Ok(Vec::new())
}

struct Guard<'a> {
    checkout: &'a Checkout,
    session: &'a SessionId,
    worker: &'a Worker,
    /// Where the command runs.
    directory: &'a Utf8Path,
    earlier: &'a [GitCommand],
    claims: &'a Claims,
    possibly_dirty: Option<&'a [RepoPath]>,
    /// The files that the command discards by name. Their unconfirmed changes count as the session's.
    named: Vec<RepoPath>,
}

impl Guard<'_> {
    fn preview(&self) -> Result<Overlay<'_>> {
        CallUpdates::so_far(self.checkout, PidVisibility::Host, Some(self.session))?
            .preview(self.checkout, PidVisibility::Host)
    }

    fn scan(&self, patterns: &[String], untracked: Untracked) -> Result<Vec<Dirty>> {
        self.scan_in(self.directory, patterns, untracked)
    }

    /// Pathspecs that Git rejects match nothing: the command itself will fail on them.
    fn scan_in(
        &self,
        directory: &Utf8Path,
        patterns: &[String],
        untracked: Untracked,
    ) -> Result<Vec<Dirty>> {
        if patterns.is_empty()
            && let Some(candidates) = self.possibly_dirty
        {
            return self.checkout.scan_among(candidates, untracked);
        }
        let dirty = self.checkout.scan(
            Pathspecs {
                directory,
                patterns,
            },
            untracked,
        );
        Ok(git::unless_arguments_rejected(dirty)?.unwrap_or_default())
    }

    /// Refuses if any of the `dirty` files holds someone else's edits, and otherwise returns their paths.
    fn require_own(&self, harm: Harm, dirty: Vec<Dirty>) -> Result<Vec<RepoPath>> {
        let paths: BTreeSet<RepoPath> = dirty.into_iter().map(|dirty| dirty.path).collect();
        let paths = Vec::from_iter(paths);
        let mut state = self.preview()?;
        attribution::unconfirmed::confirm_named(&mut state, self.session, &self.named)?;
        let mut by_owner: BTreeMap<(Author, bool), Vec<&RepoPath>> = BTreeMap::new();
        for path in &paths {
            for owner in attribution::owners_of_dirty(&mut state, path)? {
                if owner.session() != Some(self.session)
                    && !self.claims.cover(&state, self.session, &owner, path)?
                {
                    let is_unconfirmed = owner == Author::Unowned
                        && attribution::unconfirmed::is_pending_in(
                            &*state.file(path)?,
                            self.session,
                        );
                    by_owner
                        .entry((owner, is_unconfirmed))
                        .or_default()
                        .push(path);
                }
            }
        }
        if by_owner.is_empty() {
            self.require_own_share(&mut state, harm, &paths)?;
            return Ok(paths);
        }
        let mut others = Vec::new();
        for ((owner, are_unconfirmed), paths) in by_owner {
            others.push(OthersFiles {
                owner: state.summary_of_author(&owner)?,
                paths,
                are_unconfirmed,
            });
        }
        Err(shell_guard::takes_others_work(harm, &others, self.checkout))
    }

    fn check_clean(&self, pathspecs: &[String], directories: bool) -> Result<Vec<RepoPath>> {
        let removed = match (pathspecs.is_empty(), directories) {
            (true, false) => self.scan(&[".".to_owned()], Untracked::Normal)?,
            (true, true) => self.scan(&[".".to_owned()], Untracked::All)?,
            (false, _) => self.scan(pathspecs, Untracked::All)?,
        };
        self.require_own(Harm::Clean, self.untracked_after_unstaging(removed)?)
    }

    fn check_integration(
        &self,
        how: Integration,
        revisions: &[String],
        autostash: Option<bool>,
    ) -> Result<Vec<RepoPath>> {
        match how {
            Integration::Abort if self.checkout.operation_in_progress()?.is_some() => {
                let mut staged = self.scan(&[], Untracked::None)?;
                staged.retain(|dirty| {
                    matches!(dirty.state, DirtyState::Staged | DirtyState::Conflicted)
                });
                return self.require_own(Harm::Abort, staged);
            }
            Integration::Abort | Integration::Pick | Integration::Resume => return Ok(Vec::new()),
            Integration::Merge | Integration::Pull { .. } | Integration::Rebase { .. } => {}
        }
        let rebases = self.will_rebase(how)?;
        if rebases {
            self.check_rebase(how, revisions)?;
        }
        if self.will_autostash(how, rebases, autostash)? {
            return self.require_own(Harm::Autostash, self.scan(&[], Untracked::None)?);
        }
        Ok(Vec::new())
    }

    fn will_rebase(&self, how: Integration) -> Result<bool> {
        match how {
            Integration::Rebase { .. } => Ok(true),
            Integration::Pull {
                rebase: Some(option),
            } => Ok(option),
            Integration::Pull { rebase: None } => self.checkout.pull_rebases(),
            _ => Ok(false),
        }
    }

    fn will_autostash(
        &self,
        how: Integration,
        rebases: bool,
        option: Option<bool>,
    ) -> Result<bool> {
        if let Some(option) = option {
            return Ok(option);
        }
        if matches!(how, Integration::Pull { .. })
            && let Some(setting) = self.checkout.config_bool("pull.autoStash")?
        {
            return Ok(setting);
        }
        let key = if rebases {
            "rebase.autoStash"
        } else {
            "merge.autoStash"
        };
        Ok(self.checkout.config_bool(key)? == Some(true))
    }
}
