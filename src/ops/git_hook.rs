//! `tama hook git`: the commit review as Git's hooks run it.
//!
//! `reference-transaction` has the last word. It alone sees the finished commit, under the ref's lock,
//! and `--no-verify` does not skip it. `pre-commit` refuses early if that saves running slow hooks or
//! asking for a signature.

use camino::{Utf8Path, Utf8PathBuf};
use log::debug;

use super::before_verb;
use crate::attribution;
use crate::branches;
use crate::commit::in_progress::{self, StartingCommit};
use crate::commit::{
    coauthors, detached_head, format_prefetch, post_commit, private_review, review, unscored,
};
use crate::context::CommandContext;
use crate::debug_log;
use crate::env::Env;

use crate::error::{Error, ErrorKind, Result};
use crate::git::{self, Checkout, CommitOrigin};
use crate::leases;
use crate::messages;
use crate::messages::commit_review::USE_OWN_TERMINAL;
use crate::model::{CallPhase, Oid, OpenCommit, ProcessId, SessionId};
use crate::process;
use crate::state::{Activity, Review, ReviewVerdict};
use crate::store::waiting;

#[derive(Debug, Clone, Copy)]
pub enum GitHook<'a> {
    PreCommit,
    PrepareMessage(&'a Utf8Path),
    /// The commit exists, and its ref is locked but has not moved yet.
    Prepared(Oid),
    Committed(Oid),
}

/// `print` shows the committer a line. An error refuses the commit.
pub fn run(env: &Env, hook: GitHook<'_>, print: fn(&str)) -> Result<()> {
    if matches!(hook, GitHook::PreCommit) && is_tama_commit(env) {
        return Ok(());
    }
    let (git, origin, context) = match find_commit(env, hook) {
        Ok(Some(found)) => found,
        Ok(None) => {
            if let GitHook::Committed(new) = hook
                && let Err(error) = super::branch_move::note(env, new)
            {
                debug!("cannot note the move of a branch: {error}");
            }
            return Ok(());
        }
        // If the lookup itself failed, only an agent's variables can make the caller a session.
        Err(error) if error.kind != ErrorKind::Refused && before_verb::is_operator(env, None) => {
            print(&error.to_string());
            return Ok(());
        }
        Err(error) => return Err(error),
    };
    waiting::announce_with(print);
    if context.caller.is_operator() {
        waiting::limit_for_operator();
    }
    debug!("Git hook {hook:?}");
    let Err(error) = HookRun::new(&context, git, &print).and_then(|run| run.handle(origin, hook))
    else {
        debug!("passed");
        return Ok(());
    };
    debug!(
        "{:?}: {}",
        error.kind,
        debug_log::first_line(&error.to_string())
    );
    // The operator is never refused, and it is too late to refuse a commit that has been made.
    let is_operators = context.caller.is_operator() && !is_tama_commit(env);
    if is_operators || matches!(hook, GitHook::Committed(_)) {
        print(&error.to_string());
        return Ok(());
    }
    // `tama commit` tries again, or records the refusal itself.
    if !is_tama_commit(env) {
        let mut review = Review::new(&context.caller, ReviewVerdict::Refused, &[]);
        if let GitHook::Prepared(new) = hook
            && let Ok(commit) = context.checkout.commit(new)
        {
            review = review.with_message(commit.subject());
        }
        review.record_refusal(&context.checkout, context.caller.visibility(), &error);
    }
    if error.kind == ErrorKind::Refused
        && !is_tama_commit(env)
        && may_be_typed_by_a_person(&context)
    {
        return Err(Error::refused(format!("{error}\n{USE_OWN_TERMINAL}")));
    }
    Err(error)
}

/// The Git process and its context, if this hook concerns a commit in a protected checkout.
fn find_commit<'e>(
    env: &'e Env,
    hook: GitHook<'_>,
) -> Result<Option<(ProcessId, CommitOrigin, CommandContext<'e>)>> {
    let Some((git, origin)) = git::committing_process()? else {
        return Ok(None);
    };
    if origin != CommitOrigin::Commit
        && matches!(hook, GitHook::PreCommit | GitHook::PrepareMessage(_))
    {
        return Ok(None);
    }
    let Some(checkout) = Checkout::of_git_hook(env)?.filter(Checkout::is_protected) else {
        return Ok(None);
    };
    Ok(Some((git, origin, CommandContext::new(env, checkout)?)))
}

/// A session's commit that no shell call accounts for may have been typed at the agent's prompt.
fn may_be_typed_by_a_person(context: &CommandContext<'_>) -> bool {
    let calls = Activity::read(&context.checkout).unwrap_or_default().calls;
    !calls.iter().any(|call| {
        Some(&call.session) == context.caller.id()
            && call.phase == CallPhase::Running
            && call.shell.is_some()
    })
}

/// Whether `tama commit` started the Git that runs this hook.
fn is_tama_commit(env: &Env) -> bool {
    env.var("GIT_INDEX_FILE")
        .is_some_and(|index| in_progress::is_private_index(Utf8Path::new(index)))
}

/// The work of the second tama that `pre-commit` starts.
pub fn prefetch_format(env: &Env, print: &dyn Fn(&str) -> Result<()>) -> Result<()> {
    let Some(checkout) = Checkout::of_git_hook(env)? else {
        return Ok(());
    };
    format_prefetch::run(env, &checkout, &checkout.index_of_hook(env)?, print)
}

struct HookRun<'a> {
    context: &'a CommandContext<'a>,
    /// The Git process that makes the commit.
    git: ProcessId,
    index: Utf8PathBuf,
    /// Whether `tama commit` started that process.
    is_tama_commit: bool,
    print: &'a dyn Fn(&str),
}

impl<'a> HookRun<'a> {
    fn new(
        context: &'a CommandContext<'a>,
        git: ProcessId,
        print: &'a dyn Fn(&str),
    ) -> Result<Self> {
        let index = context.checkout.index_of_hook(context.env)?;
        Ok(Self {
            context,
            git,
            is_tama_commit: is_tama_commit(context.env),
            index,
            print,
        })
    }

    fn handle(&self, origin: CommitOrigin, hook: GitHook<'_>) -> Result<()> {
        let checkout = &self.context.checkout;
        match (hook, origin) {
            (GitHook::PreCommit, _) => self.pre_commit(),
            (GitHook::PrepareMessage(file), _) => self.prepare_message(file),
            // The ref is being deleted.
            (GitHook::Prepared(new) | GitHook::Committed(new), _) if new.is_null() => Ok(()),
            (GitHook::Prepared(new), CommitOrigin::Commit) => self.before_ref_moves(new),
            (GitHook::Prepared(new), CommitOrigin::ResumedAm) => self.before_am_moves_ref(new),
            (GitHook::Prepared(new), CommitOrigin::CommitOfRebase)
                if checkout.is_rebase_stopped() =>
            {
                review::review_rebased(self.context, &checkout.commit(new)?)
            }
            (GitHook::Prepared(new), CommitOrigin::Rebase | CommitOrigin::CommitOfRebase) => {
                review::record_reworded(self.context, &checkout.commit(new)?)
            }
            (GitHook::Prepared(_), _) => Ok(()),
            (GitHook::Committed(new), CommitOrigin::Commit) => self.after_ref_moved(new),
            (GitHook::Committed(new), _) => self.after_replay(origin, new),
        }
    }

    /// `git am --continue` runs no earlier hook, so it is recorded at its first commit, and only that one
    /// is reviewed.
    fn before_am_moves_ref(&self, new: Oid) -> Result<()> {
        let checkout = &self.context.checkout;
        if self.open_commit()?.is_some() {
            return Ok(());
        }
        in_progress::mark_hooks_finished(self.context, self.git)?;
        if checkout.rebase_folder().is_some() {
            return review::review_rebased(self.context, &checkout.commit(new)?);
        }
        self.before_ref_moves(new)
    }

    /// After a rebase, a merge or the like has moved HEAD.
    fn after_replay(&self, origin: CommitOrigin, new: Oid) -> Result<()> {
        let CommandContext {
            checkout, caller, ..
        } = self.context;
        let Some(session) = caller.id() else {
            return Ok(());
        };
        if checkout.rebase_folder().is_some() {
            return detached_head::record_rebaser(checkout, session);
        }
        let commit = checkout.commit(new)?;
        match origin {
            CommitOrigin::ResumedAm if unscored::list(checkout, session)?.contains(&new) => {
                post_commit::run(self.context, &commit, self.print)
            }
            // A fast-forward.
            CommitOrigin::Merge if commit.parents.len() < 2 => Ok(()),
            CommitOrigin::ResumedAm | CommitOrigin::Pick | CommitOrigin::Merge => {
                review::record_integration(self.context, &commit)?;
                self.keep_branch(session, new);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn keep_branch(&self, session: &SessionId, commit: Oid) {
        for note in branches::catch_up(&self.context.checkout, session, &[commit]) {
            (self.print)(&note);
        }
    }

    /// The record of this commit; there is none if its `pre-commit` hook was skipped.
    fn open_commit(&self) -> Result<Option<OpenCommit>> {
        let checkout = &self.context.checkout;
        let is_this = |commit: &OpenCommit| {
            commit.process == self.git
                || in_progress::private_index(checkout, commit.process) == self.index
        };
        Ok(Activity::read(checkout)?.commits.into_iter().rfind(is_this))
    }

    fn pre_commit(&self) -> Result<()> {
        let CommandContext {
            checkout, caller, ..
        } = self.context;
        if let Some(session) = caller.id() {
            attribution::stage_renames_so_far(checkout, session)?;
            format_prefetch::start(checkout);
        }
        in_progress::recover_killed(checkout, caller.visibility())?;
        let user_hooks = super::user_hooks(checkout);
        let mut admitted = Vec::new();
        if let Some(session) = caller.id()
            && (user_hooks.pre_commit || checkout.config_bool("commit.gpgSign")? == Some(true))
        {
            admitted = review::review_index(self.context, session, &self.index)?;
        }
        let commit = StartingCommit {
            process: self.git,
            index: &self.index,
            admitted: &admitted,
            user_hooks,
        };
        in_progress::begin_plain(self.context, &commit, self.print)
    }

    fn prepare_message(&self, file: &Utf8Path) -> Result<()> {
        let open = self.open_commit()?;
        if self.is_tama_commit {
            return match open {
                Some(open) if open.user_hooks.is_some() => {
                    in_progress::mark_hooks_finished(self.context, open.process)
                }
                _ => Ok(()),
            };
        }
        // Under `--no-verify` this is the first hook, so the commit is recorded here.
        if open.is_none_or(|open| open.user_hooks.is_some()) {
            in_progress::mark_hooks_finished(self.context, self.git)?;
        }
        coauthors::add_trailers(self.context, &self.index, &self.context.env.absolute(file)?)
    }

    fn before_ref_moves(&self, new: Oid) -> Result<()> {
        let checkout = &self.context.checkout;
        let open = self.open_commit()?;
        if self.is_tama_commit {
            return private_review::review(self.context, &checkout.commit(new)?, open);
        }
        if let Some(notice) = review::review_commit(self.context, &checkout.commit(new)?, open)? {
            (self.print)(&notice);
        }
        Ok(())
    }

    fn after_ref_moved(&self, new: Oid) -> Result<()> {
        // `tama commit` does the rest itself, unless it was killed.
        if self.is_tama_commit
            && self
                .open_commit()?
                .is_some_and(|open| process::is_alive(open.process))
        {
            return Ok(());
        }
        post_commit::run(
            self.context,
            &self.context.checkout.commit(new)?,
            self.print,
        )?;
        if let Some(session) = self.context.caller.id() {
            self.keep_branch(session, new);
            let left = leases::edited_paths(&self.context.snapshot()?, session)?;
            if !left.is_empty() {
                (self.print)(&messages::notices::left_behind(&left));
            }
        }
        Ok(())
    }
}
