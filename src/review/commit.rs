//! `tama commit`: commits exactly the caller's edits, on the HEAD of the moment.
//!
//! Git makes the commit, so the user's hooks and signing apply, but from an index of its own: the
//! shared one may hold anyone's files. Such a commit would take back whatever landed after its index
//! was built, so it is made again whenever HEAD has moved.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::formatting::reformat;
use super::hooks::may_replace;
use super::{Proposal, Review, Verdict, underway};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{Checkout, Commit, Oid, RepoPath};
use crate::install;
use crate::ledger::{self, Ledger, Place, reviews};
use crate::sessions::{Activity, Private, Process, SessionId};
use crate::standing::{Form, Formatters, Score};
use crate::store::Queue;
use crate::text::{listed, now, printable};

/// Long enough for a line of commits that each run a test suite in a hook.
const QUEUE_PATIENCE: Duration = Duration::from_secs(900);
/// A plain commit that takes longer than this is waiting for a person.
const PLAIN_PATIENCE: Duration = Duration::from_secs(100);
const ATTEMPTS: usize = 20;

#[derive(Debug)]
pub struct Order {
    /// `None` keeps the message of the commit that is amended.
    pub message: Option<String>,
    pub amend: bool,
    pub format: bool,
    pub paths: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Committed {
    pub commit: Oid,
    pub subject: String,
    pub session: SessionId,
    pub paths: Vec<RepoPath>,
    pub formatted: Vec<RepoPath>,
    pub coauthors: Vec<SessionId>,
    pub score: Option<Score>,
    /// What the user's hooks printed, and what went wrong once the commit was made.
    pub messages: Vec<String>,
}

/// Takes this worktree's turn to move HEAD, behind every commit that is under way.
pub fn queue(place: &Place<'_>) -> Result<Queue> {
    let (checkout, sight) = (&place.checkout, place.caller.sight());
    if let Some(operation) = checkout.operation()? {
        return Err(Error::refused(format!(
            "a {operation} is under way in this checkout, and Git must finish it. If it is this session's, run `tama stage` \
             and then: git {operation} --continue"
        )));
    }
    let turn = Queue::join(&Activity::path(checkout).with_extension("queue"), QUEUE_PATIENCE)?;
    underway::recover(checkout, sight)?;
    let (above, started): (Vec<Process>, _) = (Process::ancestors().collect(), Instant::now());
    loop {
        let commits = Activity::read(checkout)?.commits;
        match commits.iter().find(|commit| commit.process.is_alive() && !above.contains(&commit.process)) {
            None => return Ok(turn),
            Some(_) if started.elapsed() < PLAIN_PATIENCE => std::thread::sleep(Duration::from_millis(10)),
            Some(other) => {
                let pid = other.process.pid;
                return Err(Error::refused(format!(
                    "another commit (process {pid}) is still being made. Run the same command again later"
                )));
            }
        }
    }
}

pub fn commit(env: &Env, order: &Order) -> Result<Committed> {
    let place = Place::here(env)?;
    let (session, agent) = place.caller.require_session("The operator commits with: git commit")?;
    let (checkout, within) = (&place.checkout, place.paths(&order.paths)?);
    if order.message.as_ref().is_some_and(|message| message.trim().is_empty()) {
        return Err(Error::usage("the commit message is empty"));
    }
    let mut formatted = Vec::new();
    for _ in 0..ATTEMPTS {
        let turn = queue(&place)?;
        let propose = || {
            let proposal = Proposal::of(&place, session, &within)?.whole("commit")?;
            let tree = proposal.tree(checkout)?;
            Ok((proposal, tree, Formatters::of(env, checkout, tree)))
        };
        let (mut proposal, mut tree, mut formatters) = propose()?;
        if order.format {
            let done = reformat(&place, session, &proposal, &formatters)?.formatted;
            if !done.is_empty() {
                (proposal, tree, formatters) = propose()?;
                formatted.extend(done);
            }
            require_form(&proposal, &formatters)?;
        }
        match (order.amend, proposal.head) {
            (true, Some(head)) => may_replace(&place, session, head)?,
            (true, None) => return Err(Error::refused("there is no commit to amend")),
            (false, _) if proposal.drafts.is_empty() => {
                return Err(Error::refused(format!(
                    "session {session} has no uncommitted edits. See whose the changes are with: tama status"
                )));
            }
            (false, _) => {}
        }
        let Some((commit, mut messages)) = attempt(&place, order, &proposal, tree)? else { continue };
        drop(turn);
        let score = formatters.score(session, agent, &commit);
        let troubles = [score.as_ref().err().cloned(), ledger::tidy(checkout, place.caller.sight()).err()];
        messages.extend(troubles.into_iter().flatten().map(|error| format!("tama: {error}")));
        return Ok(Committed {
            commit: commit.id,
            subject: commit.subject().to_owned(),
            session: session.clone(),
            paths: checkout.changes_of(&commit)?.into_iter().map(|change| change.path).collect(),
            formatted,
            coauthors: proposal.coauthors.into_iter().collect(),
            score: score.ok(),
            messages,
        });
    }
    Err(Error::failed(format!("HEAD moved during each of {ATTEMPTS} attempts to commit. Run the same command again")))
}

/// A charge can lock the session out, so a file that could not be put in form is not committed unasked.
fn require_form(proposal: &Proposal, formatters: &Formatters<'_>) -> Result<()> {
    let present = proposal.drafts.iter().filter(|(_, draft)| draft.entry().is_some());
    let paths: Vec<RepoPath> = present.map(|(path, _)| path.clone()).collect();
    let forms = paths.iter().zip(formatters.judge(&paths));
    let out: Vec<&RepoPath> =
        forms.filter(|(_, form)| matches!(form, Form::OutOfForm(_))).map(|(path, _)| path).collect();
    if out.is_empty() {
        return Ok(());
    }
    Err(Error::refused(format!(
        "{} cannot be put in the formatter's form without changing lines that someone else has edited, or the formatter \
         changes its own output. Format by hand, or commit at the cost of a point with --no-format",
        listed(out, 10)
    )))
}

/// The commit and what its hooks printed; `None` when HEAD moved, and nothing was committed.
fn attempt(place: &Place<'_>, order: &Order, proposal: &Proposal, tree: Oid) -> Result<Option<(Commit, Vec<String>)>> {
    let (checkout, sight, started) = (&place.checkout, place.caller.sight(), now());
    let process = Process::current().ok_or_else(|| Error::failed("cannot read tama's own process"))?;
    let (index, paths) = (underway::private_index(checkout, process), proposal.paths());
    checkout.write_index(&index, tree)?;
    let private = Private { built_on: proposal.head, paths: paths.iter().cloned().collect() };
    underway::begin(place, process, &index, &paths, Some(private.clone()))?;

    let mut arguments =
        ["-c", "core.abbrev=no", "-c", "trailer.ifexists=addIfDifferent", "commit"].map(str::to_owned).to_vec();
    arguments.extend(order.amend.then(|| "--amend".to_owned()));
    arguments.push(if order.message.is_some() { "--file=-" } else { "--no-edit" }.to_owned());
    arguments.extend(proposal.coauthors.iter().map(|earlier| format!("--trailer={}", earlier.trailer())));
    let made =
        checkout.git(arguments).index(&index).stdin(order.message.clone().unwrap_or_default()).output().and_then(
            |output| {
                let said = String::from_utf8_lossy(&output.stderr).trim_end().to_owned();
                match made_commit(&output.stdout).filter(|_| output.status.success()) {
                    Some(id) => {
                        let commit = checkout.commit(id)?;
                        Ok(keep_or_undo(checkout, order, proposal, &commit)?.then_some((commit, said)))
                    }
                    None if checkout.head()? != proposal.head || said.contains("cannot lock ref") => Ok(None),
                    None => Err(Error::refused(format!(
                        "git commit failed:\n{said}{}",
                        String::from_utf8_lossy(&output.stdout).trim_end()
                    ))),
                }
            },
        );
    let finish = || {
        // With Git's hooks off, the review that built the proposal is the only one.
        if let Ok(Some((commit, _))) = &made
            && !reviews::commits_since(checkout, started)?.contains(&commit.id)
        {
            let mut ledger = Ledger::open(checkout, sight)?;
            ledger.record(Review::new(&place.caller, Verdict::Admitted, &paths).of(commit));
            ledger.save()?;
        }
        underway::end(checkout, sight, process, &private)
    };
    let trouble = finish().err().map(|error| format!("tama: {error}"));
    Ok(made?
        .map(|(commit, said)| (commit, [said].into_iter().chain(trouble).filter(|text| !text.is_empty()).collect())))
}

/// HEAD may already have moved on, so the commit is read from Git's summary, `[branch id] subject`.
fn made_commit(summary: &[u8]) -> Option<Oid> {
    let summary = String::from_utf8_lossy(summary);
    summary.lines().next()?.split(' ').find_map(|word| word.strip_suffix(']')?.parse().ok())
}

/// Takes `commit` back if it is not on the HEAD it was built for, or has another commit's message:
/// Git keeps the message in a file that all commits share.
fn keep_or_undo(checkout: &Checkout, order: &Order, proposal: &Proposal, commit: &Commit) -> Result<bool> {
    let parents = match proposal.head {
        Some(head) if order.amend => checkout.commit(head)?.parents,
        head => head.into_iter().collect(),
    };
    let first_line = order
        .message
        .iter()
        .flat_map(|message| message.lines())
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with('#'));
    let is_swapped = first_line.is_some_and(|line| line.is_ascii() && !commit.message.contains(line))
        && !install::runs_own_message_hooks(checkout);
    if commit.parents == parents && !is_swapped {
        return Ok(true);
    }
    let previous = if order.amend { checkout.resolve("HEAD@{1}")? } else { commit.parents.first().copied() };
    let (id, reason) = (commit.id.to_string(), "tama commit: taken back, to be made again");
    let undo = match previous {
        Some(previous) => checkout.git(["update-ref", "-m", reason, "HEAD", &previous.to_string(), &id]),
        None => checkout.git(["update-ref", "-d", "HEAD", &id]),
    };
    let (short, subject) = (commit.id.short(), printable(commit.subject()));
    undo.run().map_err(|error| {
        error.with_remedy(format!(
            "Commit {short} ({subject}) raced with another and may revert it; check it with: git show {short}"
        ))
    })?;
    Ok(false)
}
