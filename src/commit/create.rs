//! One attempt to commit a session's edits on top of HEAD.
//!
//! `git commit` makes the commit, from a private index, so that the user's hooks and settings apply
//! exactly as usual. It has two races: it builds on whatever HEAD it finds, and keeps its message in a
//! file that all commits share. [`private_review`] stops the first, and both are checked afterwards.

use super::in_progress::{self, StartingCommit};
use super::{SessionEdits, UserHooks, private_review, unscored};
use crate::context::CommandContext;
use crate::error::{Error, Result};
use crate::git::{Authorship, CommitMessage, CommitOutput, GitCommit};
use crate::messages::commit_review::OVERTAKEN;
use crate::model::{
    Change, Commit, Oid, OpenCommit, PlannedCommit, PrivateCommit, ProcessId, SessionId,
};
use crate::process;
use crate::text::{listed, printable};

pub struct NewCommit<'a> {
    pub context: &'a CommandContext<'a>,
    pub session: &'a SessionId,
    pub edits: &'a SessionEdits,
    /// The tree that `edits` make.
    pub tree: Oid,
    /// In the encoding that `i18n.commitEncoding` names. `None` keeps that of the commit that is amended.
    pub message: Option<&'a [u8]>,
    pub amend: bool,
    pub authorship: &'a Authorship,
    /// `false` for a commit that tama adds on its own, which also skips `pre-commit` and `commit-msg`.
    /// Otherwise the caller scores it; see [`unscored`].
    pub scored: bool,
    pub user_hooks: UserHooks,
}

pub struct CreatedCommit {
    pub commit: Commit,
    /// What the user's hooks printed, and what failed after the commit was made.
    pub messages: Vec<String>,
}

impl CreatedCommit {
    /// The commit is made, so a later failure is reported and changes nothing.
    pub fn report_failure(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.messages.push(format!("tama: {error}"));
        }
    }
}

/// How one run of `git commit` ended.
enum Outcome {
    Created(CreatedCommit),
    /// Another commit came first.
    Overtaken,
    /// The user's hooks staged files that may be someone else's, so this commit is not on the branch.
    Swept {
        commit: Commit,
        hook_output: Vec<String>,
    },
}

impl NewCommit<'_> {
    /// `None` if another commit came first, and nothing was committed.
    pub fn create(&self) -> Result<Option<CreatedCommit>> {
        let process = process::current()?;
        let result = self.create_as(process);
        let finished = in_progress::finish_private(
            &self.context.checkout,
            self.context.caller.visibility(),
            process,
        );
        let mut created = result?;
        if let Some(created) = &mut created {
            created.report_failure(finished);
        }
        Ok(created)
    }

    fn create_as(&self, process: ProcessId) -> Result<Option<CreatedCommit>> {
        let starting = StartingCommit {
            process,
            index: &in_progress::private_index(&self.context.checkout, process),
            admitted: &self.edits.paths(),
            user_hooks: self.user_hooks,
        };
        if !in_progress::begin_private(self.context, &starting, self.tree, self.record(self.tree))?
        {
            return Ok(None);
        }
        let trailers: Vec<String> = self
            .edits
            .coauthors
            .iter()
            .map(SessionId::trailer)
            .collect();
        let message = CommitMessage::New {
            text: self.message,
            trailers: &trailers,
        };
        let mut outcome = self.run_git(process, self.tree, message)?;
        if let Outcome::Swept {
            commit,
            hook_output,
        } = outcome
        {
            outcome = self.redo_without_swept_files(process, &commit, hook_output)?;
        }
        match outcome {
            Outcome::Created(created) => Ok(Some(created)),
            Outcome::Overtaken | Outcome::Swept { .. } => Ok(None),
        }
    }

    fn planned(&self, tree: Oid) -> PlannedCommit {
        PlannedCommit {
            session: self.session.clone(),
            worker: self.edits.worker.clone(),
            tree,
            scored: self.scored,
        }
    }

    fn record(&self, tree: Oid) -> PrivateCommit {
        PrivateCommit {
            built_on: self.edits.head.commit,
            paths: self.edits.paths().into_iter().collect(),
            made: None,
            planned: Some(self.planned(tree)),
            refused: None,
        }
    }

    /// Commits the private index, which holds `tree`.
    fn run_git(
        &self,
        process: ProcessId,
        tree: Oid,
        message: CommitMessage<'_>,
    ) -> Result<Outcome> {
        let checkout = &self.context.checkout;
        let CommitOutput {
            commit,
            stdout,
            stderr,
        } = checkout.run_commit(&GitCommit {
            index: &in_progress::private_index(checkout, process),
            verify: self.scored && matches!(message, CommitMessage::New { .. }),
            message,
            amend: self.amend,
            authorship: self.authorship,
        })?;
        let open = in_progress::read(checkout, process)?;
        let private = open.as_ref().and_then(|open| open.private.as_ref());
        // Git can still fail after HEAD has moved, as when a file is too large for its summary.
        let head = checkout.head()?;
        let made = private
            .and_then(|private| private.made)
            .filter(|made| Some(*made) == head);
        let Some(id) = commit.or(made) else {
            if let Some(refused) = private.and_then(|private| private.refused) {
                let hook_output = stderr
                    .lines()
                    .take_while(|line| *line != private_review::SWEPT);
                return Ok(Outcome::Swept {
                    commit: checkout.commit(refused)?,
                    hook_output: hook_output.map(str::to_owned).collect(),
                });
            }
            let lost_race = stderr.contains(OVERTAKEN)
                || stderr.contains("cannot lock ref")
                || head != self.edits.head.commit;
            if lost_race {
                return Ok(Outcome::Overtaken);
            }
            return Err(Error::refused(
                format!("git commit failed:\n{stderr}{stdout}").trim_end(),
            ));
        };

        let mut created = CreatedCommit {
            commit: checkout.commit(id)?,
            messages: stderr.lines().map(str::to_owned).collect(),
        };
        if created.commit.parents != self.parents()? || self.has_wrong_message(&created.commit) {
            self.take_back(&created.commit)?;
            return Ok(Outcome::Overtaken);
        }
        // If the user's hooks have displaced tama's, no Git hook has seen the commit.
        if private.is_none_or(|private| private.made.is_none()) {
            if self.has_unstaged_files(tree, &created.commit, open.as_ref())? {
                self.take_back(&created.commit)?;
                return Ok(Outcome::Swept {
                    commit: created.commit,
                    hook_output: created.messages,
                });
            }
            created.report_failure(self.record_admitted(tree, &created.commit));
        }
        Ok(Outcome::Created(created))
    }

    /// Git reads the index as soon as `pre-commit` ends, with no hook of tama's in between. So the only
    /// way to unstage what that hook swept in is to commit again.
    fn redo_without_swept_files(
        &self,
        process: ProcessId,
        commit: &Commit,
        mut hook_output: Vec<String>,
    ) -> Result<Outcome> {
        let checkout = &self.context.checkout;
        let hooks = in_progress::read(checkout, process)?.and_then(|open| open.user_hooks);
        let mut state = self.context.lock_state()?;
        let swept =
            private_review::swept_in(&mut state, &self.planned(self.tree), commit, hooks.as_ref())?;
        let as_planned: Vec<_> = swept
            .iter()
            .map(|change| (change.path.clone(), change.before))
            .collect();
        let tree = checkout.tree_with(commit.tree, &as_planned)?;
        state.update_commit(process, |open| open.private = Some(self.record(tree)));
        state.save()?;
        checkout.write_index(&in_progress::private_index(checkout, process), tree)?;

        let mut outcome = self.run_git(process, tree, CommitMessage::AsIn(commit.id))?;
        if let Outcome::Created(created) = &mut outcome {
            if !swept.is_empty() {
                hook_output.push(format!(
                    "tama: a hook staged changes that are not part of this commit, and they were left out: {}",
                    listed(Change::paths(&swept), 10)
                ));
            }
            created.messages.splice(..0, hook_output);
        }
        Ok(outcome)
    }

    /// Whether the user's hooks staged a file that had changes outside of `tree` before they ran.
    fn has_unstaged_files(
        &self,
        tree: Oid,
        commit: &Commit,
        open: Option<&OpenCommit>,
    ) -> Result<bool> {
        let hooks = open.and_then(|open| open.user_hooks.as_ref());
        let staged_by_hooks = self.context.checkout.changes(tree, commit.tree)?;
        Ok(staged_by_hooks
            .iter()
            .any(|change| hooks.is_some_and(|hooks| hooks.unstaged.contains_key(&change.path))))
    }

    fn record_admitted(&self, tree: Oid, commit: &Commit) -> Result<()> {
        let mut state = self.context.lock_state()?;
        private_review::record_admitted(&mut state, &self.planned(tree), commit)?;
        state.save()
    }

    fn parents(&self) -> Result<Vec<Oid>> {
        match self.edits.head.commit {
            Some(head) if self.amend => Ok(self.context.checkout.commit(head)?.parents),
            Some(head) => Ok(vec![head]),
            None => Ok(Vec::new()),
        }
    }

    /// Whether the commit got the message of another that was being made at the same moment.
    fn has_wrong_message(&self, commit: &Commit) -> bool {
        if self.user_hooks.message {
            return false;
        }
        let message = String::from_utf8_lossy(self.message.unwrap_or_default());
        let mut lines = message.lines().map(str::trim);
        // Git may have stripped a line that starts with anything else as a comment.
        let subject = lines.find(|line| line.starts_with(char::is_alphanumeric));
        subject.is_some_and(|subject| subject.is_ascii() && !commit.message.contains(subject))
    }

    /// Undoes a commit that no hook of tama's was able to stop.
    fn take_back(&self, commit: &Commit) -> Result<()> {
        let checkout = &self.context.checkout;
        let previous = if self.amend {
            checkout.resolve("HEAD@{1}")?
        } else {
            commit.parents.first().copied()
        };
        checkout.update_ref("HEAD", commit.id, previous, "tama commit: taken back, to be made again").map_err(|error| {
            let id = commit.id.short();
            let subject = printable(commit.subject());
            error.with_remedy(format!("Commit {id} ({subject}) raced with another and may revert it; check it with: git show {id}"))
        })?;
        unscored::remove(self.context, self.session, commit.id)
    }
}
