//! Scores one commit for one session.

use std::fmt::{self, Display};

use serde::Serialize;

use super::formatters::is_rust;
use super::register::StandingRegister;
use super::report::MAX_LISTED;
use super::score_log::{Points, ScoreEntry};
use super::{
    Charge, ChargeDetails, FormatCheck, Formatters, missing_rustfmt, pending_scores,
    reformat_commit, setting,
};
use crate::error::Result;
use crate::model::{Agent, Commit, Oid, RepoPath, SessionId};
use crate::store;
use crate::text::{self, listed, printable};

const CHARGE_ID_LENGTH: usize = 16;
const SUBJECT_LENGTH: usize = 200;
pub(super) const ALREADY_SCORED: &str = "the register already holds its tree for this session";

/// The result of scoring a commit. It displays as the message for the session.
#[derive(Debug, Clone, Serialize)]
pub struct Score {
    pub session: SessionId,
    pub unformatted: Vec<RepoPath>,
    /// Whether a point or a charge was recorded just now.
    pub recorded: bool,
    /// Why nothing was recorded.
    pub cause: Option<String>,
    #[serde(skip)]
    status: ScoreStatus,
}

#[derive(Debug, Clone)]
enum ScoreStatus {
    NotScored,
    /// Not scored, for a cause that an earlier commit has reported.
    NotScoredAgain,
    /// Saved in [`pending_scores`], to be recorded later.
    Pending,
    /// Holds the session's new totals.
    Recorded(Points),
}

/// What to do with a score when the register cannot be read or written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OnRegisterError {
    SaveAsPending,
    Fail,
}

impl Formatters<'_> {
    /// Checks the files that `commit` adds or changes, and records a point or a charge. If the register
    /// cannot be written, the score is saved for [`super::record_pending_scores`].
    pub fn score(&self, session: &SessionId, agent: Agent, commit: &Commit) -> Result<Score> {
        let mut score =
            self.score_commit(session, agent, commit, OnRegisterError::SaveAsPending)?;
        if score.cause.as_deref() == Some(missing_rustfmt::MESSAGE)
            && missing_rustfmt::mark_reported(self.checkout())
            && score.unformatted.is_empty()
        {
            score.status = ScoreStatus::NotScoredAgain;
        }
        Ok(score)
    }

    /// Like [`Self::score`], for a commit that was made earlier, perhaps by tama itself. A register that
    /// cannot be read or written is an error.
    pub fn score_or_fail(
        &self,
        session: &SessionId,
        agent: Agent,
        commit: &Commit,
    ) -> Result<Score> {
        if reformat_commit::is_one(commit) {
            return Ok(Score::not_scored(
                session,
                "tama made it, only to reformat files",
            ));
        }
        self.score_commit(session, agent, commit, OnRegisterError::Fail)
    }

    fn score_commit(
        &self,
        session: &SessionId,
        agent: Agent,
        commit: &Commit,
        on_error: OnRegisterError,
    ) -> Result<Score> {
        if commit.tree != self.tree() {
            let formatters = Formatters::of(self.env, self.checkout(), commit.tree);
            return formatters.score_commit(session, agent, commit, on_error);
        }
        if setting::is_off(self.checkout()) {
            return Ok(Score::not_scored(session, setting::OFF));
        }
        if commit.parents.len() > 1 {
            return Ok(Score::not_scored(session, "it is a merge"));
        }
        let changes = self.checkout().changes_of(commit)?;
        if changes.is_empty() {
            return Ok(Score::not_scored(session, "it changes no file"));
        }
        let register = StandingRegister::of(self.env)?;
        // This only avoids running the formatters. `record` checks again, and reports any error.
        if let Ok(Some(log)) = register.session_log(session)
            && let Ok(true) = log.has_scored(commit.tree)
        {
            return Ok(Score::not_scored(session, ALREADY_SCORED));
        }

        let added_or_changed = changes.into_iter().filter(|change| change.after.is_some());
        let paths: Vec<_> = added_or_changed.map(|change| change.path).collect();
        let has_rust_files = paths.iter().any(is_rust);
        let (unformatted, failures) = self.unformatted_and_failures(paths);
        if !failures.is_empty() {
            return Ok(Score {
                unformatted,
                ..Score::not_scored(session, &listed(failures, 3))
            });
        }

        if has_rust_files {
            missing_rustfmt::clear_reported(self.checkout());
        }

        let entry = self.score_entry(session, agent, commit, &unformatted);
        let (status, cause) = match register.record(entry.clone()) {
            Ok(Some(points)) => (ScoreStatus::Recorded(points), None),
            Ok(None) => return Ok(Score::not_scored(session, ALREADY_SCORED)),
            Err(error) if on_error == OnRegisterError::Fail => return Err(error),
            Err(error) => {
                pending_scores::add(self.checkout(), entry).map_err(|_| error)?;
                (ScoreStatus::Pending, Some(why_pending(&register)))
            }
        };
        Ok(Score {
            session: session.clone(),
            unformatted,
            recorded: cause.is_none(),
            cause,
            status,
        })
    }

    /// The unformatted files among `paths`, and each distinct error that kept a file from being checked.
    fn unformatted_and_failures(&self, paths: Vec<RepoPath>) -> (Vec<RepoPath>, Vec<String>) {
        let mut unformatted = Vec::new();
        let mut failures = Vec::new();
        let is_at_head = self
            .checkout()
            .head_tree()
            .is_ok_and(|head| head == self.tree());
        if let Err(error) = self.config().and(setting::check_value(self.checkout())) {
            failures.push(error.to_string());
        }
        for (check, path) in self.check_files(&paths).into_iter().zip(paths) {
            // A verdict is for what HEAD holds, which an old commit would only overwrite.
            if is_at_head {
                self.remember(&path, &check);
            }
            match check {
                FormatCheck::NotChecked | FormatCheck::Formatted => {}
                FormatCheck::Unformatted(_) => unformatted.push(path),
                FormatCheck::Failed(cause) => failures.push(cause),
            }
        }
        failures.sort();
        failures.dedup();
        (unformatted, failures)
    }

    /// A point if no file is `unformatted`, and otherwise a charge.
    fn score_entry(
        &self,
        session: &SessionId,
        agent: Agent,
        commit: &Commit,
        unformatted: &[RepoPath],
    ) -> ScoreEntry {
        let tree = self.tree();
        if unformatted.is_empty() {
            return ScoreEntry::Earned {
                session: session.clone(),
                tree,
                repository: Some(self.checkout().root.clone()),
            };
        }
        let charge = Charge {
            id: charge_id(session, tree),
            session: session.clone(),
            agent,
            repository: self.checkout().root.clone(),
            tree,
            unformatted: unformatted.to_vec(),
            recorded_at: text::now(),
        };
        ScoreEntry::Charged(ChargeDetails {
            charge,
            commit: Some(commit.id),
            subject: Some(commit.subject().chars().take(SUBJECT_LENGTH).collect()),
            committed_at: Some(commit.committed),
        })
    }
}

fn charge_id(session: &SessionId, tree: Oid) -> String {
    store::file_name(&format!("{tree} {}", session.as_str()))[..CHARGE_ID_LENGTH].to_owned()
}

fn why_pending(register: &StandingRegister) -> String {
    let path = printable(register.path.as_str());
    match register.exists() {
        Ok(_) => format!("{path} cannot be written from here, so the next hook files the score"),
        Err(unreadable) => format!("the score waits for the register: {unreadable}"),
    }
}

impl Score {
    fn not_scored(session: &SessionId, cause: &str) -> Self {
        Self {
            session: session.clone(),
            unformatted: Vec::new(),
            recorded: false,
            cause: Some(cause.to_owned()),
            status: ScoreStatus::NotScored,
        }
    }

    /// Whether the message would only repeat what an earlier commit said.
    pub fn is_repeat(&self) -> bool {
        matches!(self.status, ScoreStatus::NotScoredAgain)
    }

    fn point_line(&self) -> String {
        let session = &self.session;
        if self.unformatted.is_empty() {
            format!("{session} earned a point")
        } else {
            let files = listed(&self.unformatted, MAX_LISTED);
            format!("{session} lost a point: {files}")
        }
    }

    /// What follows the point line once the session's totals are `points`.
    fn standing_note(&self, points: Points) -> String {
        let standing = points.standing();
        if points.blocks() {
            format!(
                "\nThe commit is made, but the session's standing is {standing}: block-negative-commit-standing refuses \
                 every tool call until the operator takes a charge back. Stop and tell them. They see it with: \
                 tama standing show --session {}",
                self.session.word()
            )
        } else if self.unformatted.is_empty() {
            format!(" (standing {standing})")
        } else {
            format!(
                "\nThe commit is made with those files out of their formatter's form. The session's standing is \
                 {standing}, and below zero every tool call is refused. Before the next commit, run: tama fmt"
            )
        }
    }
}

impl Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = self.cause.as_deref().unwrap_or_default();
        match self.status {
            ScoreStatus::NotScored if self.unformatted.is_empty() => {
                write!(f, "not scored: {cause}")
            }
            ScoreStatus::NotScoredAgain => write!(f, "not scored: {cause}"),
            ScoreStatus::NotScored => {
                let files = listed(&self.unformatted, MAX_LISTED);
                write!(
                    f,
                    "not scored: {cause}\nOut of their formatter's form: {files}"
                )
            }
            ScoreStatus::Pending => write!(f, "{}\n{cause}", self.point_line()),
            ScoreStatus::Recorded(points) => {
                write!(f, "{}{}", self.point_line(), self.standing_note(points))
            }
        }
    }
}
