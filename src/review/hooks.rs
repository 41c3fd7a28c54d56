//! The review as Git's hooks run it.
//!
//! `reference-transaction` is the authority: it alone sees the finished commit, under the ref's lock,
//! and `--no-verify` does not skip it. `pre-commit` refuses early where that spares slow hooks or a
//! signature.

use camino::Utf8Path;

use super::findings::{Allowance, findings, refusal};
use super::formatting::recognise;
use super::{Review, Verdict, foresight, maker_of, underway};
use crate::edits::FileRecord;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{Change, Checkout, Commit, Oid, RepoPath, committing_process};
use crate::install;
use crate::ledger::{self, Ledger, Place};
use crate::sessions::{self, Activity, Caller, OpenCommit, Process, Session, SessionId};
use crate::standing::Formatters;
use crate::text::{listed, printable, shell_word};

#[derive(Debug, Clone, Copy)]
pub enum Hook<'a> {
    PreCommit,
    PrepareMessage(&'a Utf8Path),
    /// The commit exists, and its ref is locked but not yet moved.
    Prepared(Oid),
    Committed(Oid),
}

/// What the committer is to read. An error refuses the commit.
pub fn run(env: &Env, hook: Hook<'_>) -> Result<Vec<String>> {
    let Some(git) = committing_process() else { return Ok(Vec::new()) };
    let Some(checkout) = Checkout::of_git_hook(env)?.filter(Checkout::is_protected) else { return Ok(Vec::new()) };
    let place = Place::new(env, checkout)?;
    match act(&place, git, hook) {
        Err(error) if place.caller.is_operator() || matches!(hook, Hook::Committed(_)) => {
            Ok(vec![format!("tama: {error}")])
        }
        outcome => outcome,
    }
}

fn act(place: &Place<'_>, git: Process, hook: Hook<'_>) -> Result<Vec<String>> {
    let checkout = &place.checkout;
    let index = checkout.index_of_hook(place.env)?;
    let is_tamas = underway::is_private_index(&index);
    let underway = || -> Result<Option<OpenCommit>> {
        let is_this =
            |commit: &OpenCommit| commit.process == git || underway::private_index(checkout, commit.process) == index;
        Ok(Activity::read(checkout)?.commits.into_iter().rfind(is_this))
    };
    match hook {
        Hook::PreCommit if is_tamas => Ok(Vec::new()),
        Hook::PrepareMessage(_) if is_tamas => {
            underway()?.iter().try_for_each(|commit| underway::hooks_over(place, commit.process)).map(|()| Vec::new())
        }
        Hook::PreCommit => pre_commit(place, git, &index).map(|()| Vec::new()),
        Hook::PrepareMessage(file) => {
            if underway()?.is_none_or(|commit| commit.hooked.is_some()) {
                underway::hooks_over(place, git)?;
            }
            name_coauthors(place, &index, &place.env.absolute(file)?).map(|()| Vec::new())
        }
        Hook::Prepared(new) if new.is_null() => Ok(Vec::new()),
        Hook::Prepared(new) => {
            let underway = underway()?;
            let built_on = underway.as_ref().and_then(|commit| commit.private.as_ref()).map(|private| private.built_on);
            if is_tamas && built_on != Some(checkout.head()?) {
                return Err(Error::refused(underway::OVERTAKEN));
            }
            review_commit(place, &checkout.commit(new)?, underway)
        }
        Hook::Committed(new) if new.is_null() => Ok(Vec::new()),
        Hook::Committed(new) => match underway()?.filter(|_| is_tamas) {
            // `tama commit` does the rest itself, unless it was killed.
            Some(commit) if commit.process.is_alive() => Ok(Vec::new()),
            _ => Ok(committed(place, &checkout.commit(new)?)),
        },
    }
}

fn pre_commit(place: &Place<'_>, git: Process, index: &Utf8Path) -> Result<()> {
    let checkout = &place.checkout;
    if place.caller.id().is_some() {
        foresight::start(checkout);
    }
    underway::recover(checkout, place.caller.sight())?;
    let is_costly = install::runs_own_commit_hooks(checkout) || checkout.flag("commit.gpgSign")? == Some(true);
    let mut admitted = Vec::new();
    if let Some(session) = place.caller.id().filter(|_| is_costly) {
        let changes = checkout.staged(index, checkout.head_tree()?)?;
        let other = if checkout.operation()? == Some("merge") { checkout.resolve("MERGE_HEAD")? } else { None };
        let allowance = Allowance { merged: merged(checkout, checkout.head()?, other)?, hooked: None };
        admit(place, session, &changes, &allowance, None)?.save()?;
        admitted = paths(&changes);
    }
    underway::begin_plain(place, git, index, &admitted)
}

fn merged(checkout: &Checkout, ours: Option<Oid>, theirs: Option<Oid>) -> Result<Option<Oid>> {
    Ok(ours.zip(theirs).map(|(ours, theirs)| checkout.merged_tree(ours, theirs)).transpose()?.flatten())
}

fn paths(changes: &[Change]) -> Vec<RepoPath> {
    changes.iter().map(|change| change.path.clone()).collect()
}

fn review_commit(place: &Place<'_>, commit: &Commit, underway: Option<OpenCommit>) -> Result<Vec<String>> {
    let checkout = &place.checkout;
    let tip = checkout.head()?;
    let changes = checkout.changes(checkout.tree_of(tip)?, commit.tree)?;
    let Some(session) = place.caller.id() else { return pass(place, commit, &changes) };
    let replaced = tip.filter(|tip| commit.parents.first() != Some(tip));
    if let Some(replaced) = replaced {
        may_replace(place, session, replaced)?;
    }
    let other = commit.parents.get(1).copied().filter(|_| replaced.is_none());
    let private = underway.as_ref().and_then(|open| Some((open.process, open.private.clone()?)));
    let allowance =
        Allowance { merged: merged(checkout, tip, other)?, hooked: underway.and_then(|commit| commit.hooked) };
    let mut ledger = admit(place, session, &changes, &allowance, Some(commit))?;
    ledger.record(Review::new(&place.caller, Verdict::Admitted, &paths(&changes)).of(commit));
    let Some((process, private)) = private else { return ledger.save().map(|()| Vec::new()) };
    underway::ready(ledger, process, private, commit)?.then(Vec::new).ok_or_else(|| Error::refused(underway::OVERTAKEN))
}

pub(super) fn may_replace(place: &Place<'_>, session: &SessionId, replaced: Oid) -> Result<()> {
    let replaced = place.checkout.commit(replaced)?;
    let Some(maker) = maker_of(&place.checkout, &replaced)? else { return Ok(()) };
    if Session::current(&place.checkout, &maker)? == *session {
        return Ok(());
    }
    let cause = format!(
        "amending would replace commit {} ({}) of session {maker}",
        replaced.id.short(),
        printable(replaced.subject())
    );
    let mut ledger = Ledger::open(&place.checkout, place.caller.sight())?;
    ledger.record(Review::new(&place.caller, Verdict::Refused, &[]).because([cause.clone()]));
    ledger.save()?;
    Err(Error::refused(format!("commit-review: BLOCKED: {cause}. Make a new commit with: tama commit -m MESSAGE")))
}

/// The ledger, still locked, if `changes` are all the session's; a refusal, on record, if not.
fn admit<'p>(
    place: &'p Place<'_>,
    session: &SessionId,
    changes: &[Change],
    allowance: &Allowance,
    commit: Option<&Commit>,
) -> Result<Ledger<'p>> {
    let paths = paths(changes);
    let mut ledger = recognise(place, place.open()?, &paths, Place::open)?;
    let findings = findings(&mut ledger, session, changes, allowance)?;
    if findings.is_empty() {
        return Ok(ledger);
    }
    let review = Review::new(&place.caller, Verdict::Refused, &paths).because(findings.clone());
    ledger.record(commit.into_iter().fold(review, Review::of));
    ledger.save()?;
    let message = commit.map(|commit| commit.message.trim_end()).filter(|message| message.len() < 400);
    let amend =
        if commit.is_some_and(|commit| Ok(commit.parents.first().copied()) != place.checkout.head().map_err(drop)) {
            " --amend"
        } else {
            ""
        };
    let instead = match place.checkout.operation()? {
        Some(_) => "Unstage those files, and commit again: git restore --staged -- PATH...".to_owned(),
        None => format!(
            "Commit this session's own edits, and no others, with: tama commit{amend} -m {}",
            shell_word(message.unwrap_or("MESSAGE"))
        ),
    };
    Err(Error::refused(refusal(
        &format!("commit-review: BLOCKED: this commit holds edits that are not session {session}'s"),
        &findings,
        &instead,
    )))
}

/// A commit by no recorded session. The operator's is never refused; an agent's may carry no session's edits.
fn pass(place: &Place<'_>, commit: &Commit, changes: &[Change]) -> Result<Vec<String>> {
    let mut ledger = place.open()?;
    let mut carried = Vec::new();
    for Change { path, .. } in
        changes.iter().filter(|change| FileRecord::location(&place.checkout, &change.path).exists())
    {
        for owner in ledger.owners_of_dirty(path)?.iter().filter_map(|owner| owner.session()) {
            if !place.caller.is_operator() || ledger.runs(owner)? {
                carried.push(format!("{path}: edits of {}", ledger.describe(owner)?));
            }
        }
    }
    let is_refused = !carried.is_empty() && !place.caller.is_operator();
    let verdict = if is_refused { Verdict::Refused } else { Verdict::Passed };
    ledger.record(Review::new(&place.caller, verdict, &paths(changes)).of(commit).because(carried.clone()));
    ledger.save()?;
    match place.caller {
        Caller::Unrecorded(agent) if is_refused => Err(Error::refused(refusal(
            "commit-review: BLOCKED: this commit holds other sessions' edits",
            &carried,
            &format!("Unstage them. Also, {}", sessions::unprotected(agent)),
        ))),
        Caller::Unrecorded(agent) => Ok(vec![format!("tama: {}", sessions::unprotected(agent))]),
        _ if carried.is_empty() => Ok(Vec::new()),
        _ => Ok(vec![format!("tama: this commit carries work in progress: {}", listed(&carried, 10))]),
    }
}

/// The books are brought up to date while the formatters run.
fn committed(place: &Place<'_>, commit: &Commit) -> Vec<String> {
    let (env, caller) = (place.env, &place.caller);
    // An open repository cannot pass to another thread.
    let books = || Checkout::of_git_hook(env)?.map_or(Ok(()), |checkout| note_commit(&checkout, caller, commit));
    let outcomes = match caller {
        Caller::Session { id, agent, .. } => std::thread::scope(|scope| {
            let books = scope.spawn(books);
            let score =
                formatters(env, &place.checkout, commit).and_then(|formatters| formatters.score(id, *agent, commit));
            [
                Some(score.map_or_else(|error| error.to_string(), |score| score.to_string())),
                trouble(books.join().expect("it returns its errors")),
            ]
        }),
        _ => [None, trouble(note_commit(&place.checkout, caller, commit))],
    };
    outcomes.into_iter().flatten().map(|line| format!("tama: {line}")).collect()
}

fn formatters<'a>(env: &'a Env, checkout: &'a Checkout, commit: &Commit) -> Result<Formatters<'a>> {
    let formatters = Formatters::of(env, checkout, commit.tree);
    let base = checkout.tree_of(commit.parents.first().copied())?;
    if foresight::found_in_form(checkout, base, commit.tree).unwrap_or(false) {
        formatters.take_as_in_form(paths(&checkout.changes(base, commit.tree)?));
    }
    Ok(formatters)
}

/// What the tama that `pre-commit` starts is to print.
pub fn foresee(env: &Env) -> Result<String> {
    let Some(checkout) = Checkout::of_git_hook(env)? else { return Ok(String::new()) };
    Ok(foresight::look(env, &checkout, &checkout.index_of_hook(env)?)?.unwrap_or_default())
}

fn trouble(outcome: Result<()>) -> Option<String> {
    outcome.err().map(|error| error.to_string())
}

fn note_commit(checkout: &Checkout, caller: &Caller, commit: &Commit) -> Result<()> {
    underway::recover(checkout, caller.sight())?;
    let mut ledger = Ledger::open(checkout, caller.sight())?;
    for Change { path, .. } in checkout.changes_of(commit)? {
        if FileRecord::location(checkout, &path).exists() {
            ledger.observe(&path)?;
        }
    }
    let own = ledger.activity.calls.iter_mut().filter(|call| Some(&call.session) == caller.id());
    own.filter_map(|call| call.shell.as_mut()).for_each(|watch| watch.head = Some(commit.id));
    ledger.save()?;
    ledger::tidy(checkout, caller.sight())
}

/// Names the sessions whose handed-over edits are staged.
fn name_coauthors(place: &Place<'_>, index: &Utf8Path, message: &Utf8Path) -> Result<()> {
    let (checkout, Some(session)) = (&place.checkout, place.caller.id()) else { return Ok(()) };
    let mut handed = Vec::new();
    for (path, _) in Session::read(checkout, session)?.iter().flat_map(|session| session.files_in(checkout)) {
        let journal = FileRecord::read(checkout, path)?.journal;
        handed.extend(
            journal
                .iter()
                .flat_map(|journal| journal.coauthors_of(session))
                .map(|earlier| (path.clone(), earlier.clone())),
        );
    }
    if handed.is_empty() {
        return Ok(());
    }
    let staged = paths(&checkout.staged(index, checkout.head_tree()?)?);
    let trailers = handed
        .iter()
        .filter(|(path, _)| staged.contains(path))
        .map(|(_, earlier)| format!("--trailer={}", earlier.trailer()));
    let command = ["interpret-trailers", "--in-place", "--no-divider", "--if-exists=addIfDifferent"].map(str::to_owned);
    checkout.git(command.into_iter().chain(trailers).chain([message.to_string()])).run()
}
