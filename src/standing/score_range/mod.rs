//! `tama standing score`: scores commits that were made without tama's hooks. The agents' transcripts
//! tell which session made each one.

mod attribution;
mod repository_calls;
mod results;

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Serialize;

use super::Formatters;
use super::register::StandingRegister;
use crate::agents::history::{self, CommitCall, History};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Checkout;
use crate::model::{Agent, Commit, Oid, RepoPath, SessionId};
use crate::state::reviews;
use crate::text::{listed_in_full, now, printable};
use attribution::{CandidateCall, CommitMaker};
pub use results::{CommitResult, PointResult};

/// How the cause begins if no transcript that was read has the commit's call.
pub const UNCOVERED: &str = "uncovered";
const JUDGED_WHEN_MADE: &str = "it was judged when it was made";

#[derive(Debug, Clone, Serialize)]
pub struct ScoredCommit {
    pub commit: Oid,
    pub subject: String,
    pub session: Option<SessionId>,
    pub unformatted: Vec<RepoPath>,
    /// Whether this run recorded a point or a charge for it.
    pub recorded: bool,
    /// Why nothing was recorded.
    pub cause: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub enum Progress {
    /// This many bytes of transcripts are about to be read.
    Reading(u64),
    /// This many commits are about to be scored.
    Scoring(u64),
    /// This many more bytes or commits are done.
    Advanced(u64),
}

/// Scores the commits of `range`, oldest first, skipping merges. The transcripts of `agents` are read in
/// addition to the default agent's. All are read before any score is recorded.
pub fn score_range(
    env: &Env,
    repository: &Utf8Path,
    range: &str,
    agents: &[Agent],
    report_progress: &(dyn Fn(Progress) + Sync),
) -> Result<Vec<ScoredCommit>> {
    let mut histories = vec![History::DEFAULT];
    for agent in agents {
        if histories.iter().all(|history| history.agent != *agent) {
            histories.push(History::of(*agent)?);
        }
    }
    let checkout = Checkout::named(env, repository)?;
    let commits = commits_in_range(&checkout, range)?;
    // Fail on an unreadable register now, before the slow part.
    StandingRegister::of(env)?.exists()?;
    let calls = calls_around(env, &commits, &histories, report_progress)?;
    let candidates: Vec<CandidateCall> = calls
        .into_iter()
        .filter_map(|call| repository_calls::as_candidate(env, &checkout, call))
        .collect();
    let recorded_makers = reviews::makers_of(&checkout, &commits)?;
    let oldest = commits.iter().map(|commit| commit.committed).min();
    let reviewed = reviews::commits_since(&checkout, oldest.unwrap_or_else(now))?;
    let uncovered = uncovered_cause(env, &histories)?;

    report_progress(Progress::Scoring(commits.len() as u64));
    let mut results = Vec::new();
    for (commit, recorded_maker) in commits.iter().zip(recorded_makers) {
        let maker = attribution::maker_of(commit, &candidates);
        // A commit that the hooks reviewed is tried again if the transcripts agree on its session,
        // because a formatter may have failed then. The register never counts a tree twice.
        let may_retry = reviewed.contains(&commit.id)
            && matches!(maker, CommitMaker::Known(call) if Some(&call.session) == recorded_maker.as_ref());
        if recorded_maker.is_some() && !may_retry {
            let cause = JUDGED_WHEN_MADE.to_owned();
            results.push(ScoredCommit::new(
                commit,
                recorded_maker,
                Vec::new(),
                Some(cause),
            ));
        } else {
            results.push(score_commit(env, &checkout, commit, maker, &uncovered)?);
        }
        report_progress(Progress::Advanced(1));
    }
    Ok(results)
}

/// Like [`score_range`], and also says what the commits that counted before had earned or lost.
pub fn score_range_in_detail(
    env: &Env,
    repository: &Utf8Path,
    range: &str,
    agents: &[Agent],
    report_progress: &(dyn Fn(Progress) + Sync),
) -> Result<Vec<CommitResult>> {
    let scored = score_range(env, repository, range, agents, report_progress)?;
    results::with_results(env, &Checkout::named(env, repository)?, scored)
}

/// Scores `commit` if its maker is known, and otherwise says why it is not.
fn score_commit(
    env: &Env,
    checkout: &Checkout,
    commit: &Commit,
    maker: CommitMaker,
    uncovered_cause: &str,
) -> Result<ScoredCommit> {
    let cause = match maker {
        CommitMaker::Known(call) => {
            let formatters = Formatters::of(env, checkout, commit.tree);
            let score = formatters.score_or_fail(&call.session, call.agent, commit)?;
            return Ok(ScoredCommit::new(
                commit,
                Some(score.session),
                score.unformatted,
                score.cause,
            ));
        }
        CommitMaker::SeveralSessions(sessions) => format!(
            "several sessions' commit calls were running when Git recorded it: {}",
            listed_in_full(sessions)
        ),
        CommitMaker::MaybeReplayed(session) => format!(
            "it was written before the call of {session} that was running, which may only have replayed it"
        ),
        CommitMaker::UnfinishedCall(session) => format!(
            "an earlier commit call of {session} has no result, so whether it was running is not known"
        ),
        CommitMaker::NoCall => uncovered_cause.to_owned(),
    };
    Ok(ScoredCommit::new(commit, None, Vec::new(), Some(cause)))
}

impl ScoredCommit {
    fn new(
        commit: &Commit,
        session: Option<SessionId>,
        unformatted: Vec<RepoPath>,
        cause: Option<String>,
    ) -> Self {
        let subject = commit.subject().to_owned();
        Self {
            commit: commit.id,
            subject,
            session,
            unformatted,
            recorded: cause.is_none(),
            cause,
        }
    }
}

fn commits_in_range(checkout: &Checkout, range: &str) -> Result<Vec<Commit>> {
    let listing = checkout.non_merge_commit_ids(range);
    let ids = listing.map_err(|cause| {
        let cause = explain_missing_start(checkout, range).unwrap_or_else(|| cause.to_string());
        Error::refused(format!(
            "cannot read the range {}: {cause}",
            printable(range)
        ))
    })?;
    ids.into_iter().map(|id| checkout.commit(id)).collect()
}

/// Explains a range whose start does not exist, such as `main~20..main` in a shorter history.
fn explain_missing_start(checkout: &Checkout, range: &str) -> Option<String> {
    let (start, end) = range.split_once("..")?;
    let end = if end.is_empty() { "HEAD" } else { end };
    let is_start_missing = !start.is_empty() && checkout.resolve(start).ok()?.is_none();
    if !is_start_missing || checkout.resolve(end).ok()?.is_none() {
        return None;
    }
    Some(format!(
        "{} names no commit. For the whole history, give the range {}",
        printable(start),
        printable(end)
    ))
}

/// The commit calls, in any repository, that may have been running when one of `commits` was made.
fn calls_around(
    env: &Env,
    commits: &[Commit],
    histories: &[History],
    report_progress: &(dyn Fn(Progress) + Sync),
) -> Result<Vec<CommitCall>> {
    let mut times: Vec<Timestamp> = commits.iter().map(|commit| commit.committed).collect();
    times.sort();
    let Some(&oldest) = times.first() else {
        return Ok(Vec::new());
    };
    let mut transcripts = Vec::new();
    for history in histories {
        transcripts.extend(history.written_since(env, oldest)?);
    }
    report_progress(Progress::Reading(
        transcripts.iter().map(|transcript| transcript.size).sum(),
    ));
    let wanted = |call: &CommitCall| attribution::covers_any(call, &times);
    history::commit_calls(&transcripts, &wanted, &|bytes| {
        report_progress(Progress::Advanced(bytes))
    })
}

/// The message for a commit that no call in the histories `read` accounts for.
fn uncovered_cause(env: &Env, read: &[History]) -> Result<String> {
    let agents: Vec<&str> = read.iter().map(|history| history.agent.name()).collect();
    let mut cause = format!(
        "{UNCOVERED}: no commit call of {} was running when Git recorded it",
        agents.join(" or ")
    );
    for history in read {
        let root = history.root(env)?;
        if !root.exists() {
            cause += &format!("; there is no folder {}", printable(root.as_str()));
        }
    }
    Ok(cause)
}
