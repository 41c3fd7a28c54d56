//! The review's rule: every path that a commit changes is what the session's own edits make of it.

use std::collections::{BTreeMap, BTreeSet};

use log::debug;

use super::moved_lines::MovedLines;
use crate::attribution::{self, Share};
use crate::error::Result;
use crate::lines::{FileContent, Separation};
use crate::messages::commit_review::CommonProblem;
use crate::messages::{commit_review, missing_copy, needs, subagents};
use crate::model::{Author, Change, Oid, RepoPath, SessionId, UserHooksRun, Version};
use crate::state::{Overlay, Snapshot};

/// What a commit may hold besides the session's edits.
#[derive(Debug, Default)]
pub struct Exemptions {
    /// The tree that Git's own merge produced.
    pub merged_tree: Option<Oid>,
    /// How things stood before the user's pre-commit hooks ran.
    pub user_hooks: Option<UserHooksRun>,
}

#[derive(Debug, Default)]
pub struct Findings {
    /// One for each change that cannot enter the commit, saying why.
    pub lines: Vec<String>,
    /// The files among them that the session could adopt.
    pub unowned: Vec<RepoPath>,
}

/// What is wrong with `changes` as a commit of `session`.
pub fn findings(
    state: &mut Overlay<'_>,
    session: &SessionId,
    share: Option<&Share>,
    changes: &[Change],
    exemptions: &Exemptions,
) -> Result<Findings> {
    let mut findings = Findings::default();
    let moved_lines = MovedLines::of(state, session)?;
    let files = changes
        .iter()
        .map(|change| (&change.path, change.after.is_none()));
    let halves = halves_of_renames(state, files)?;
    for change in changes {
        attribution::make_way(state, &change.path)?;
        if let Some(share) = share {
            share.separate_ahead(state, &change.path)?;
        }
        let admitted = is_admitted(state, session, change, exemptions)?;
        debug!("{}: admitted to the commit: {admitted}", change.path);
        if !admitted {
            let problem = why_refused(state, session, &change.path, &mut findings.unowned)?;
            findings.lines.push(format!("{}: {problem}", change.path));
        } else if exemptions.merged_tree.is_none()
            && let Some(problem) = halves.get(&change.path)
        {
            findings.lines.push(format!("{}: {problem}", change.path));
        } else if let Some(share) = share
            && let Some(problem) = outside_share(state, share, change, exemptions)?
        {
            findings.lines.push(format!("{}: {problem}", change.path));
        } else {
            let content = FileContent::from(change.after.map(Version::from));
            if let Some(problem) = moved_lines.problem(state, &change.path, &content)? {
                findings.lines.push(format!("{}: {problem}", change.path));
            }
        }
    }
    Ok(findings)
}

/// Where case is ignored, a commit that adds a new spelling of a file or a folder must remove all of the
/// old one. Given its files, each with whether it is removed, returns a problem for each such spelling.
pub fn halves_of_renames<'p>(
    state: &Overlay<'_>,
    files: impl Iterator<Item = (&'p RepoPath, bool)>,
) -> Result<BTreeMap<&'p RepoPath, String>> {
    let checkout = state.checkout();
    let mut problems = BTreeMap::new();
    if checkout.name_rules()?.is_none() {
        return Ok(problems);
    }
    let (removed, written): (Vec<_>, Vec<_>) = files.partition(|(_, is_removed)| *is_removed);
    let removed: BTreeSet<&RepoPath> = removed.into_iter().map(|(path, _)| path).collect();
    let tree = state.head()?.tree;
    let mut checked = BTreeSet::new();
    for (path, _) in written {
        for beginning in path.as_path().ancestors() {
            let new = RepoPath::new(beginning.as_str());
            if checked.insert(beginning)
                && let Some(old) = checkout.other_spelling_in(tree, &new)?
                && let Some(left) = checkout.file_left_in(tree, &old, &removed)?
            {
                let problem = if left == old {
                    commit_review::half_of_rename(&old)
                } else {
                    commit_review::half_of_folder_rename(&old, &new, &left)
                };
                problems.insert(path, problem);
            }
        }
    }
    Ok(problems)
}

pub fn is_admitted(
    state: &mut Overlay<'_>,
    session: &SessionId,
    change: &Change,
    exemptions: &Exemptions,
) -> Result<bool> {
    if let Some(tree) = exemptions.merged_tree
        && state.checkout().entry(tree, &change.path)? == change.after
    {
        return Ok(true);
    }
    if attribution::has_made(state, &change.path, session, change.after)? {
        return Ok(true);
    }
    match &exemptions.user_hooks {
        Some(hooks) => is_work_of_hooks(state, session, change, hooks),
        None => Ok(false),
    }
}

/// Why `change`, which is the session's, holds more than `share`, if it does.
fn outside_share(
    state: &mut Overlay<'_>,
    share: &Share,
    change: &Change,
    exemptions: &Exemptions,
) -> Result<Option<String>> {
    let path = &change.path;
    let others = share.others_in(state, path)?;
    if others.is_empty() || share.has_made(state, path, change.after)? {
        return Ok(None);
    }
    // The user's hooks may have formatted what was admitted before they ran.
    let was_admitted = exemptions
        .user_hooks
        .as_ref()
        .is_some_and(|hooks| hooks.admitted.contains(path));
    if was_admitted && attribution::observe(state, path)?.working != change.after {
        return Ok(None);
    }
    Ok(Some(subagents::edits_of(&others)))
}

/// Like [`why_inseparable`], for a `share` that cannot be separated. The cause may lie outside its session.
pub fn why_share_is_inseparable(
    state: &mut Overlay<'_>,
    session: &SessionId,
    share: &Share,
    path: &RepoPath,
) -> Result<String> {
    let whole = attribution::separate(state, path, session)?;
    match why_inseparable(state, path, &whole)? {
        Some(problem) => Ok(problem),
        None => Ok(subagents::inseparable(&share.others_in(state, path)?)),
    }
}

/// The user's hooks may change a file that was unmodified, or was admitted before they ran, as long
/// as nobody else's edits come in with it.
pub fn is_work_of_hooks(
    state: &mut Overlay<'_>,
    session: &SessionId,
    change: &Change,
    hooks: &UserHooksRun,
) -> Result<bool> {
    let path = &change.path;
    if hooks.unstaged.contains_key(path) {
        let is_whole_working_file = attribution::observe(state, path)?.working == change.after;
        return Ok(hooks.admitted.contains(path) && !is_whole_working_file);
    }
    let owners = attribution::owners_of_dirty(state, path)?;
    Ok(owners
        .iter()
        .filter_map(Author::session)
        .all(|owner| owner == session))
}

fn why_refused(
    state: &mut Overlay<'_>,
    session: &SessionId,
    path: &RepoPath,
    unowned: &mut Vec<RepoPath>,
) -> Result<String> {
    let separation = attribution::separate(state, path, session)?;
    if let Some(problem) = why_inseparable(state, path, &separation)? {
        return Ok(problem);
    }
    let mut owners = attribution::line_owners(state, path)?;
    let has_own_edits = owners.remove(&Author::from(session));
    if owners.is_empty() {
        return Ok(commit_review::unknown_staged_version(path));
    }
    let is_unconfirmed = attribution::unconfirmed::is_pending_in(&*state.file(path)?, session);
    let mut others = Vec::new();
    if is_unconfirmed && owners.remove(&Author::Unowned) {
        others.push(commit_review::UNCONFIRMED.to_owned());
    }
    if owners.contains(&Author::Unowned) {
        unowned.push(path.clone());
    }
    for owner in &owners {
        others.push(commit_review::whose_edits(
            state.summary_of_author(owner)?.as_ref(),
        ));
    }
    let prefix = if has_own_edits {
        "beside this session's edits, "
    } else {
        ""
    };
    Ok(format!("{prefix}{}", others.join(", and ")))
}

/// Why a session's edits of `path` cannot be separated from the others', with the remedy.
pub fn why_inseparable(
    state: &Snapshot<'_>,
    path: &RepoPath,
    separation: &Separation,
) -> Result<Option<String>> {
    let first_session = |authors: &BTreeSet<Author>| {
        let session = authors.iter().find_map(Author::session);
        session.map(|session| state.summary(session)).transpose()
    };
    if let Some(sha256) = missing_version(state, path, separation)? {
        return Ok(Some(missing_copy::refusal(path, &sha256)));
    }
    match separation {
        Separation::Unchanged | Separation::Edited(_) => Ok(None),
        Separation::Overwritten(by) => Ok(Some(commit_review::lines_overwritten(path, by))),
        Separation::OverwroteOthers(with)
            if let Some(renamer) = renamer_among(state, path, with)? =>
        {
            Ok(Some(needs::builds_on_rename(&state.summary(&renamer)?)))
        }
        Separation::OverwroteOthers(with) => Ok(Some(commit_review::changed_others_lines(
            path,
            first_session(with)?.as_ref(),
        ))),
        Separation::Interleaved(with) => Ok(Some(commit_review::lines_interleaved(
            path,
            first_session(with)?.as_ref(),
        ))),
    }
}

fn renamer_among(
    state: &Snapshot<'_>,
    path: &RepoPath,
    authors: &BTreeSet<Author>,
) -> Result<Option<SessionId>> {
    let record = state.file(path)?;
    let renamer = record
        .journal
        .as_ref()
        .and_then(|journal| journal.renamed_by.clone());
    Ok(renamer.filter(|renamer| authors.contains(&Author::from(renamer))))
}

/// A version whose copy is gone, if that may be why the file cannot be separated.
fn missing_version(
    state: &Snapshot<'_>,
    path: &RepoPath,
    separation: &Separation,
) -> Result<Option<String>> {
    if !matches!(separation, Separation::Unchanged | Separation::Edited(_))
        && let Some(journal) = &state.file(path)?.journal
    {
        return Ok(state
            .versions(path)
            .first_missing(journal)?
            .map(str::to_owned));
    }
    Ok(None)
}

/// The kind of what [`why_inseparable`] says, if one command settles that for many files.
pub fn common_problem_of(
    state: &Snapshot<'_>,
    path: &RepoPath,
    separation: &Separation,
) -> Result<Option<CommonProblem>> {
    let first_session =
        |authors: &BTreeSet<Author>| authors.iter().find_map(Author::session).cloned();
    Ok(match separation {
        _ if missing_version(state, path, separation)?.is_some() => None,
        Separation::Overwritten(by) if by.contains(&Author::Unowned) => {
            Some(CommonProblem::OverwrittenByUnowned)
        }
        Separation::Overwritten(_) => Some(CommonProblem::OverwrittenBySession),
        Separation::OverwroteOthers(with) if renamer_among(state, path, with)?.is_none() => {
            Some(first_session(with).map_or(CommonProblem::NeedsUnowned, CommonProblem::Overwrote))
        }
        Separation::Interleaved(with) if first_session(with).is_none() => {
            Some(CommonProblem::NeedsUnowned)
        }
        _ => None,
    })
}
