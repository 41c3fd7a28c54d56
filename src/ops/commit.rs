//! `tama commit`: commits exactly the caller's edits on the current HEAD.
//!
//! The commit is built beside the shared index, which may hold anyone's files. Its tree would revert
//! any commit that came in meanwhile, so it is built again whenever HEAD has moved.

use serde::Serialize;

use crate::attribution::Share;
use crate::branches;
use crate::commit::{self, Committer, CreatedCommit, NewCommit, Reformatting, SessionEdits};
use crate::commit::{needs, post_commit, queue, review, unconfirmed, unscored};
use crate::context::CommandContext;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Authorship;
use crate::messages;
use crate::messages::commands::CommitCommandLine;
use crate::messages::subagents;
use crate::model::{Agent, Change, Commit, Notice, Oid, RepoPath, SessionId};
use crate::standing::{self, Formatters, Score};
use crate::state::{Review, ReviewVerdict, try_folders};

const MAX_ATTEMPTS: usize = 20;

#[derive(Debug)]
pub struct CommitOptions {
    /// `None` keeps the message of the commit that is amended.
    pub message: Option<Vec<u8>>,
    pub amend: bool,
    pub authorship: Authorship,
    pub format: bool,
    /// Commits even if that seems to need someone else's uncommitted changes.
    pub independent: bool,
    pub paths: Vec<String>,
    /// The session that the operator commits for.
    pub session: Option<String>,
}

impl CommitOptions {
    fn command_line(&self) -> CommitCommandLine {
        CommitCommandLine {
            amend: self.amend,
            message: self
                .message
                .clone()
                .and_then(|message| String::from_utf8(message).ok()),
            author: self.authorship.author.clone(),
            date: self.authorship.date.clone(),
            no_format: !self.format,
            independent: self.independent,
            paths: self.paths.clone(),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Committed {
    pub commit: Oid,
    pub subject: String,
    pub session: SessionId,
    pub paths: Vec<RepoPath>,
    pub formatted: Vec<RepoPath>,
    /// The files with edits of the session's that the named paths left out.
    pub left_behind: Vec<RepoPath>,
    /// The files with edits of the session's other agents.
    pub left_to_others: Vec<RepoPath>,
    /// The commit made beforehand, if HEAD had some of the files out of form.
    pub reformatting: Option<Reformatting>,
    pub coauthors: Vec<SessionId>,
    pub score: Option<Score>,
    /// What became of the session's branch.
    pub branch_notes: Vec<String>,
    /// What the user's hooks printed, and what failed after the commit was made.
    pub messages: Vec<String>,
}

pub fn run(env: &Env, options: &CommitOptions) -> Result<Committed> {
    let context = CommandContext::here(env)?;
    if options.session.is_none() {
        context.caller.require_session(
            "The operator commits with git commit, or for a session with: tama commit --session ID",
        )?;
    }
    let session = &context.acting_session(options.session.as_deref())?;
    commit_for(&context, session, options).inspect_err(|error| {
        let paths = context.snapshot().and_then(|state| state.paths_of(session));
        let mut review =
            Review::by_session(session, ReviewVerdict::Refused, &paths.unwrap_or_default());
        if let Some(message) = &options.message {
            review = review.with_message(&String::from_utf8_lossy(message));
        }
        review.record_refusal(&context.checkout, context.caller.visibility(), error);
    })
}

fn commit_for(
    context: &CommandContext<'_>,
    session: &SessionId,
    options: &CommitOptions,
) -> Result<Committed> {
    let Some(agent) = context.snapshot()?.session(session)?.agent else {
        return Err(Error::refused(format!(
            "session {session} has never run here. Hand its edits to one that has"
        )));
    };
    let within = context.resolve_paths(&options.paths)?;
    if options
        .message
        .as_ref()
        .is_some_and(|message| message.trim_ascii().is_empty())
    {
        return Err(Error::usage("the commit message is empty"));
    }
    let command_line = options.command_line();
    let is_plain = within.is_empty()
        && options.session.is_none()
        && options.format
        && command_line.message.is_some();
    let retry = is_plain.then(|| command_line.to_string());
    let committer = Committer::identify(context, session, &within)?;
    unconfirmed::check_tama_commit(context, session, &committer, &within, retry.as_deref())?;
    // Naming a file may have confirmed a sub-agent's only edit.
    let mut committer = Committer::identify(context, session, &within)?;
    let head_at_start = context.checkout.head()?;
    if options.amend {
        let head = head_at_start.ok_or_else(|| Error::refused("there is no commit to amend"))?;
        review::check_amend(context, session, &mut committer, head)?;
    }
    let mut command = CommitCommand {
        context,
        options,
        session,
        agent,
        within,
        share: committer.share,
        head_at_start,
        formatted: Vec::new(),
        reformatting: None,
    };
    for _ in 0..MAX_ATTEMPTS {
        if let Some(committed) = command.attempt()? {
            return Ok(committed);
        }
    }
    Err(Error::failed(format!(
        "other commits came first in each of {MAX_ATTEMPTS} attempts. Run the same command again"
    )))
}

struct CommitCommand<'a> {
    context: &'a CommandContext<'a>,
    options: &'a CommitOptions,
    session: &'a SessionId,
    agent: Agent,
    within: Vec<RepoPath>,
    /// The part of the session's edits to commit, while sub-agents run.
    share: Option<Share>,
    /// The commit that `--amend` means.
    head_at_start: Option<Oid>,
    /// The files formatted in any attempt so far.
    formatted: Vec<RepoPath>,
    reformatting: Option<Reformatting>,
}

/// The session's edits, the tree that they make, and that tree's formatters.
struct Candidate<'a> {
    edits: SessionEdits,
    tree: Oid,
    formatters: Formatters<'a>,
}

impl<'a> CommitCommand<'a> {
    /// `None` if another commit came first.
    fn attempt(&mut self) -> Result<Option<Committed>> {
        let turn = queue::wait_for_turn(self.context)?;
        let mut candidate = self.formatted_candidate()?;
        self.check(&candidate.edits)?;
        if !self.options.independent && !self.context.caller.is_operator() {
            let trees = [candidate.edits.head.tree, candidate.tree];
            needs::check(
                self.context,
                self.session,
                trees,
                &self.options.command_line(),
            )?;
        }
        if let Some(edits) = self.reformatting_needed(&candidate)? {
            if !self.commit_reformatting(&edits, candidate.tree)? {
                return Ok(None);
            }
            candidate = self.formatted_candidate()?;
            self.check(&candidate.edits)?;
        }
        let new_commit = NewCommit {
            context: self.context,
            session: self.session,
            scored: true,
            edits: &candidate.edits,
            tree: candidate.tree,
            message: self.options.message.as_deref(),
            amend: self.options.amend,
            authorship: &self.options.authorship,
            user_hooks: super::user_hooks(&self.context.checkout),
        };
        let Some(created) = new_commit.create()? else {
            return Ok(None);
        };
        drop(turn);
        self.score_and_report(candidate, created).map(Some)
    }

    fn formats(&self) -> bool {
        self.options.format && !standing::is_off(&self.context.checkout)
    }

    /// An amended commit has no place for another before it.
    fn reformatting_needed(&self, candidate: &Candidate<'_>) -> Result<Option<SessionEdits>> {
        if !self.formats() || self.options.amend || self.reformatting.is_some() {
            return Ok(None);
        }
        Reformatting::plan(self.context, &candidate.edits, candidate.tree)
    }

    /// Returns `false` if another commit came first. `tree` is what the session's own commit will hold.
    fn commit_reformatting(&mut self, edits: &SessionEdits, tree: Oid) -> Result<bool> {
        let checkout = &self.context.checkout;
        let Some(made) = Reformatting::commit(self.context, self.session, edits)? else {
            return Ok(false);
        };
        // A named file in which the session had only reformatted has no edits left.
        let left = checkout.changes(checkout.tree_of(Some(made.commit))?, tree)?;
        self.within
            .retain(|named| left.iter().any(|change| change.path.is_within(named)));
        self.reformatting = Some(made);
        Ok(true)
    }

    fn candidate(&self) -> Result<Candidate<'a>> {
        let CommandContext { env, checkout, .. } = self.context;
        let edits = SessionEdits::collect_share(
            self.context,
            self.session,
            &self.within,
            self.share.as_ref(),
        )?
        .require_separable(checkout, "commit")?;
        let tree = edits.write_tree(checkout)?;
        Ok(Candidate {
            edits,
            tree,
            formatters: Formatters::of(env, checkout, tree),
        })
    }

    fn formatted_candidate(&mut self) -> Result<Candidate<'a>> {
        let mut candidate = self.candidate()?;
        commit::require_parsable(
            self.context,
            &candidate.edits,
            candidate.tree,
            &candidate.formatters,
        )?;
        if self.formats() {
            let report = commit::format_edits(
                self.context,
                self.session,
                &candidate.edits,
                &candidate.formatters,
            )?;
            if !report.formatted.is_empty() {
                self.formatted.extend(report.formatted);
                candidate = self.candidate()?;
            }
            commit::require_formatted(&candidate.edits, &candidate.formatters)?;
        }
        Ok(candidate)
    }

    /// Refuses if there is nothing to commit, or the commit to amend is no longer HEAD.
    fn check(&self, edits: &SessionEdits) -> Result<()> {
        if !self.options.amend {
            if edits.files.is_empty() && !edits.left_to_others.is_empty() {
                return Err(subagents::nothing_to_commit(&edits.left_to_others));
            }
            if edits.files.is_empty() {
                return Err(Error::refused(format!(
                    "session {} has no uncommitted edits. See whose the changes are with: tama status",
                    self.session
                )));
            }
            return Ok(());
        }
        if edits.head.commit != self.head_at_start {
            return Err(Error::refused(
                "another commit has landed on the one to be amended. Make a new commit with: tama commit -m MESSAGE",
            ));
        }
        Ok(())
    }

    fn tell_session(&self, commit: &Commit) -> Result<()> {
        let mut state = self.context.lock_state()?;
        state.notify(
            self.session,
            Notice::Text(messages::operator::committed(commit)),
        )?;
        state.save()
    }

    fn score_and_report(
        &self,
        candidate: Candidate<'_>,
        mut created: CreatedCommit,
    ) -> Result<Committed> {
        let checkout = &self.context.checkout;
        let score = candidate
            .formatters
            .score(self.session, self.agent, &created.commit);
        created.report_failure(
            score
                .clone()
                .and_then(|_| unscored::remove(self.context, self.session, created.commit.id)),
        );
        created.report_failure(post_commit::prune_if_due(
            checkout,
            self.context.caller.visibility(),
        ));
        if self.context.caller.is_operator() {
            let notified = self.tell_session(&created.commit);
            created.report_failure(notified);
        }
        try_folders::tidy(self.context.env, checkout);
        let CreatedCommit {
            commit,
            mut messages,
        } = created;
        if let Some(reformatting) = &self.reformatting {
            messages.extend_from_slice(&reformatting.messages);
        }
        Ok(Committed {
            commit: commit.id,
            subject: commit.subject().to_owned(),
            session: self.session.clone(),
            paths: Change::paths(&checkout.changes_of(&commit)?),
            formatted: self.formatted.clone(),
            left_behind: candidate.edits.left_out,
            left_to_others: candidate.edits.left_to_others,
            reformatting: self.reformatting.clone(),
            coauthors: candidate.edits.coauthors.into_iter().collect(),
            branch_notes: branches::catch_up(checkout, self.session, &[commit.id]),
            score: score.ok().filter(|_| !standing::is_off(checkout)),
            messages,
        })
    }
}
