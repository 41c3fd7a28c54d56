//! Admits or refuses a commit that Git is making, and records the verdict.

use camino::Utf8Path;
use jiff::{SignedDuration, Timestamp};

use super::findings::{Exemptions, findings};
use super::{Committer, detached_head, formatter_steps, needs, remedy, unconfirmed};
use crate::attribution;
use crate::context::CommandContext;
use crate::error::Result;
use crate::git::Checkout;
use crate::messages::commit_review::{self, Retry};
use crate::messages::others_commits;
use crate::model::{Author, Change, Commit, Oid, OpenCommit, RepoPath, SessionId};
use crate::state::reviews;
use crate::state::{Caller, FileRecord, Review, ReviewVerdict, Session, Transaction};
use crate::text::listed;

/// A commit that is older than this when HEAD moves to it was not made by the command that moves HEAD.
const NEW_COMMIT_AGE: SignedDuration = SignedDuration::from_secs(10);

/// Reviews what `index` holds, before there is a commit. Returns the admitted paths.
pub fn review_index(
    context: &CommandContext<'_>,
    session: &SessionId,
    index: &Utf8Path,
) -> Result<Vec<RepoPath>> {
    let checkout = &context.checkout;
    detached_head::check(checkout, session)?;
    let changes = checkout.staged(index, checkout.head_tree()?)?;
    let mut exemptions = Exemptions::default();
    if checkout.operation_in_progress()? == Some("merge") {
        exemptions.merged_tree =
            merged_tree(checkout, checkout.head()?, checkout.resolve("MERGE_HEAD")?)?;
    }
    let committer = Committer::identify(context, session, &Change::paths(&changes))?;
    admit(context, session, &committer, &changes, &exemptions, None)?.save()?;
    Ok(Change::paths(&changes))
}

/// Reviews a finished `commit`, to which HEAD has not yet moved. Returns a notice for its maker, if any.
pub fn review_commit(
    context: &CommandContext<'_>,
    commit: &Commit,
    open: Option<OpenCommit>,
) -> Result<Option<String>> {
    let checkout = &context.checkout;
    let head = checkout.head()?;
    let changes = checkout.changes(checkout.tree_of(head)?, commit.tree)?;
    let Some(session) = context.caller.id() else {
        return review_without_session(context, commit, &changes);
    };

    detached_head::check(checkout, session)?;
    let mut exemptions = Exemptions {
        merged_tree: None,
        user_hooks: open.as_ref().and_then(|open| open.user_hooks.clone()),
    };
    let mut committer = Committer::identify(context, session, &Change::paths(&changes))?;
    match head {
        Some(amended) if commit.parents.first() != Some(&amended) => {
            check_amend(context, session, &mut committer, amended)?
        }
        _ => exemptions.merged_tree = merged_tree(checkout, head, commit.parents.get(1).copied())?,
    }
    // This reads files, so it comes before the lock. It matters only if the commit is the session's own.
    let needs = match remedy::how_to_retry(checkout, Some(commit))? {
        Retry::TamaCommit(retry) => needs::check(
            context,
            session,
            [checkout.tree_of(head)?, commit.tree],
            &retry,
        ),
        Retry::Continue(_) => Ok(()),
    };
    let mut state = admit(
        context,
        session,
        &committer,
        &changes,
        &exemptions,
        Some(commit),
    )?;
    if let Err(stop) = needs {
        let review = Review::new(
            &context.caller,
            ReviewVerdict::Refused,
            &Change::paths(&changes),
        );
        state.add_review(review.with_commit(commit).with_causes(&[stop.to_string()]));
        state.save()?;
        return Err(stop.recorded());
    }
    state.add_review(
        Review::new(
            &context.caller,
            ReviewVerdict::Admitted,
            &Change::paths(&changes),
        )
        .with_commit(commit)
        .with_worker(committer.owner()),
    );
    state.add_unscored(session, commit)?;
    state.save()?;
    Ok(None)
}

/// Reviews the commit with which a rebase goes on after a stop. It is a copy of an earlier commit, so it
/// stays its first maker's, and is not scored again.
pub fn review_rebased(context: &CommandContext<'_>, commit: &Commit) -> Result<()> {
    let checkout = &context.checkout;
    let Some(session) = context.caller.id() else {
        return Ok(());
    };
    let head = checkout.head()?;
    let changes = checkout.changes(checkout.tree_of(head)?, commit.tree)?;
    let exemptions = Exemptions {
        merged_tree: merged_tree(checkout, head, commit.parents.get(1).copied())?,
        user_hooks: None,
    };
    let committer = Committer::identify(context, session, &Change::paths(&changes))?;
    let mut state = admit(
        context,
        session,
        &committer,
        &changes,
        &exemptions,
        Some(commit),
    )?;
    let review = Review::new(
        &context.caller,
        ReviewVerdict::Admitted,
        &Change::paths(&changes),
    );
    state.add_review(Review {
        identity: None,
        ..review.with_commit(commit)
    });
    state.save()?;
    record_reworded(context, commit)
}

/// Records that the calling session made `commit` by a clean merge, cherry-pick, revert or `am`, so that
/// it may amend or undo it. The same commands also move HEAD to commits that already exist.
pub fn record_integration(context: &CommandContext<'_>, commit: &Commit) -> Result<()> {
    let is_new = Timestamp::now().duration_since(commit.committed) < NEW_COMMIT_AGE
        && !reviews::commits_since(&context.checkout, commit.committed)?.contains(&commit.id);
    if context.caller.id().is_none() || !is_new {
        return Ok(());
    }
    record_as_own(context, commit)
}

/// A rebase rewords and squashes by amending, after which the message no longer shows whose the commit
/// is. So if `commit` amends one of the calling session's, it is recorded as the session's too.
pub fn record_reworded(context: &CommandContext<'_>, commit: &Commit) -> Result<()> {
    let checkout = &context.checkout;
    let (Some(session), Some(head)) = (context.caller.id(), checkout.head()?) else {
        return Ok(());
    };
    let head = checkout.commit(head)?;
    let is_reworded = commit.parents == head.parents
        && commit.author == head.author
        && commit.message != head.message;
    if is_reworded && reviews::owners_of(checkout, &[head])? == [Some(session.clone())] {
        record_as_own(context, commit)?;
    }
    Ok(())
}

fn record_as_own(context: &CommandContext<'_>, commit: &Commit) -> Result<()> {
    let paths = Change::paths(&context.checkout.changes_of(commit)?);
    let review = Review::new(&context.caller, ReviewVerdict::Admitted, &paths);
    let review = review.with_commit(commit).with_worker(context.worker()?);
    let mut state = context.lock_state()?;
    state.add_review(review);
    state.save()
}

fn merged_tree(checkout: &Checkout, ours: Option<Oid>, theirs: Option<Oid>) -> Result<Option<Oid>> {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => checkout.merged_tree(ours, theirs),
        _ => Ok(None),
    }
}

/// Refuses to amend a commit that is not the session's, or is another of its agents'.
pub fn check_amend(
    context: &CommandContext<'_>,
    session: &SessionId,
    committer: &mut Committer,
    amended: Oid,
) -> Result<()> {
    let checkout = &context.checkout;
    let amended = checkout.commit(amended)?;
    let (cause, refusal);
    match reviews::maker_of(checkout, &amended)? {
        Some(maker) if Session::latest_successor(checkout, &maker)? == *session => {
            let Some(obstacle) = committer.amend(context, &amended)? else {
                return Ok(());
            };
            refusal = commit_review::amends_others_commit(&obstacle);
            cause = obstacle;
        }
        Some(maker) => {
            cause = format!(
                "amending would replace {} of session {maker}",
                amended.title(),
                maker = maker.short()
            );
            refusal = commit_review::amends_others_commit(&cause);
        }
        None => {
            cause = format!(
                "amending would replace {}",
                others_commits::describe(&amended)
            );
            refusal = others_commits::refusal("commit-review", &cause, &[&amended]);
        }
    }
    let mut state = context.lock_state()?;
    state.add_review(
        Review::new(&context.caller, ReviewVerdict::Refused, &[]).with_causes(&[cause]),
    );
    state.save()?;
    Err(refusal.recorded())
}

/// Returns the open transaction if all `changes` are the session's. Otherwise records a refusal.
fn admit<'c>(
    context: &'c CommandContext<'_>,
    session: &SessionId,
    committer: &Committer,
    changes: &[Change],
    exemptions: &Exemptions,
    commit: Option<&Commit>,
) -> Result<Transaction<'c>> {
    let paths = Change::paths(changes);
    let retry = remedy::how_to_retry(&context.checkout, commit)?;
    let mut state = formatter_steps::identify_formatter_steps(context, context.begin()?, &paths)?;
    let findings = findings(
        &mut state,
        session,
        committer.share.as_ref(),
        changes,
        exemptions,
    )?;

    let tama_commit = retry.tama_commit();
    if findings.lines.is_empty() {
        if commit.is_some()
            && let Some(stop) = unconfirmed::check_git_commit(
                &mut state,
                session,
                committer,
                changes,
                tama_commit.as_deref(),
            )?
        {
            state.save()?;
            return Err(stop);
        }
        return Ok(state);
    }
    let remedy = match &tama_commit {
        Some(command) => unconfirmed::remedy(&mut state, session, committer, command)?,
        None => None,
    };
    let mut remedy = match remedy {
        Some(remedy) => remedy,
        None => remedy::after_refusal(&mut state, session, &retry, changes, exemptions)?,
    };
    if !findings.unowned.is_empty() {
        remedy += "\n";
        remedy += &commit_review::or_adopt(&Vec::from_iter(&findings.unowned), &context.checkout);
    }
    let mut review =
        Review::new(&context.caller, ReviewVerdict::Refused, &paths).with_causes(&findings.lines);
    if let Some(commit) = commit {
        review = review.with_commit(commit);
    }
    state.add_review(review);
    state.save()?;
    Err(commit_review::holds_others_edits(session, &findings.lines, &remedy).recorded())
}

/// The operator's commit is never refused. An unrecorded agent's is, if it holds any session's edits.
fn review_without_session(
    context: &CommandContext<'_>,
    commit: &Commit,
    changes: &[Change],
) -> Result<Option<String>> {
    let caller = &context.caller;
    let mut state = context.begin()?;
    let mut sessions_edits = Vec::new();
    for Change { path, after, .. } in changes {
        if !FileRecord::exists(&context.checkout, path) {
            continue;
        }
        attribution::make_way(&mut state, path)?;
        attribution::separate_ahead(&mut state, path)?;
        // A version that was staged before any session wrote the file has none of their edits.
        let record = state.file(path)?;
        let steps = record.journal.iter().flat_map(|journal| &journal.steps);
        if steps
            .take_while(|step| step.by == Author::Unowned)
            .any(|step| step.entry() == *after)
        {
            continue;
        }
        for owner in attribution::owners_of_dirty(&mut state, path)?
            .iter()
            .filter_map(Author::session)
        {
            if !caller.is_operator() || state.is_running(owner)? {
                sessions_edits.push(format!("{path}: edits of {}", state.summary(owner)?));
            }
        }
    }
    let is_refused = !sessions_edits.is_empty() && !caller.is_operator();
    let verdict = if is_refused {
        ReviewVerdict::Refused
    } else {
        ReviewVerdict::Passed
    };
    state.add_review(
        Review::new(caller, verdict, &Change::paths(changes))
            .with_commit(commit)
            .with_causes(&sessions_edits),
    );
    state.save()?;
    match *caller {
        Caller::Unrecorded(agent) if is_refused => Err(commit_review::unrecorded_agent(
            &agent.unprotected_notice(),
            &sessions_edits,
        )
        .recorded()),
        Caller::Unrecorded(agent) => Ok(Some(agent.unprotected_notice())),
        _ if sessions_edits.is_empty() => Ok(None),
        _ => Ok(Some(format!(
            "this commit carries work in progress: {}",
            listed(&sessions_edits, 10)
        ))),
    }
}
