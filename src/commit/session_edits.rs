//! HEAD plus one session's edits, file by file. `commit`, `stage`, `fmt`, `diff` and `try` start here.

use std::collections::{BTreeMap, BTreeSet};

use super::moved_lines::MovedLines;
use super::{findings, formatter_steps};
use crate::attribution::{self, Share};
use crate::context::CommandContext;
use crate::error::{Error, Result};
use crate::git::Checkout;
use crate::lines::{FileContent, Separation};
use crate::messages::commit_review::CommonProblem;
use crate::messages::{commit_review, restore, subagents};
use crate::model::{Entry, Oid, RepoPath, SessionId, Version, Worker};
use crate::state::{FileVersions, Head, Overlay};

#[derive(Debug)]
pub struct SessionEdits {
    pub head: Head,
    /// Each file as the session's edits alone would leave it.
    pub files: Vec<(RepoPath, FileContent)>,
    /// One line for each file whose edits cannot be separated from someone else's.
    pub problems: Vec<String>,
    /// The files that have each kind of problem, each with the index of its line in `problems`.
    pub(super) common_problems: BTreeMap<CommonProblem, Vec<(RepoPath, usize)>>,
    pub coauthors: BTreeSet<SessionId>,
    /// The session's edited files outside the paths that were asked for.
    pub left_out: Vec<RepoPath>,
    /// Which of the session's agents the edits belong to.
    pub worker: Worker,
    /// The files in which its other agents' edits stay uncommitted.
    pub left_to_others: Vec<RepoPath>,
}

impl SessionEdits {
    /// `session`'s edits below `within`, or all of them. Changes noticed on the way are recorded.
    pub fn collect(
        context: &CommandContext<'_>,
        session: &SessionId,
        within: &[RepoPath],
    ) -> Result<Self> {
        Self::collect_share(context, session, within, None)
    }

    /// Like [`Self::collect`], but only the edits in `share`, if there is one.
    pub fn collect_share(
        context: &CommandContext<'_>,
        session: &SessionId,
        within: &[RepoPath],
        share: Option<&Share>,
    ) -> Result<Self> {
        let state = context.begin()?;
        let paths = state.paths_of(session)?;
        let mut state = formatter_steps::identify_formatter_steps(context, state, &paths)?;
        let edits = Self::from_state(&mut state, session, within, share)?;
        state.save()?;
        Ok(edits)
    }

    /// Like [`Self::collect`], but records nothing.
    pub fn preview(
        context: &CommandContext<'_>,
        session: &SessionId,
        within: &[RepoPath],
    ) -> Result<Self> {
        let mut state = context.preview()?;
        let paths = state.paths_of(session)?;
        formatter_steps::identify_in_preview(context, &mut state, &paths)?;
        Self::from_state(&mut state, session, within, None)
    }

    fn from_state(
        state: &mut Overlay<'_>,
        session: &SessionId,
        within: &[RepoPath],
        share: Option<&Share>,
    ) -> Result<Self> {
        forget_unstaged_changes(state, session)?;
        let mut edits = Self {
            head: state.head()?,
            files: Vec::new(),
            problems: Vec::new(),
            common_problems: Default::default(),
            coauthors: BTreeSet::new(),
            left_out: Vec::new(),
            worker: share.map(|share| share.owner.clone()).unwrap_or_default(),
            left_to_others: Vec::new(),
        };
        let moved_lines = MovedLines::of(state, session)?;
        let mut edited = Vec::new();
        for path in state.paths_of(session)? {
            attribution::make_way(state, &path)?;
            if let Some(share) = share {
                share.separate_ahead(state, &path)?;
            }
            let mut others = match share {
                Some(share) => share.editors_of(state, &path)?,
                None => BTreeSet::new(),
            };
            let has_own_edits = others.remove(&edits.worker);
            if !others.is_empty() {
                edits.left_to_others.push(path.clone());
                if !has_own_edits {
                    continue;
                }
            }
            let shared = share.filter(|_| !others.is_empty());
            if !path.is_meant_by(within) {
                if state.file(&path)?.has_edits_of(session) {
                    edits.left_out.push(path);
                }
            } else if edits.add_file(state, session, &path, &moved_lines, shared)? {
                edited.push(path);
            }
        }
        edits.require_one_name_per_file(state)?;
        for named in within {
            let is_named = |path: &RepoPath| state.checkout().is_within_any_spelling(path, named);
            if !named.as_str().is_empty() && !edited.iter().any(is_named) {
                if edits.left_to_others.iter().any(is_named) {
                    return Err(subagents::nothing_to_commit(std::slice::from_ref(named)));
                }
                return Err(Error::refused(format!(
                    "session {session} has no uncommitted edits of {named}. See whose it holds with: tama status"
                )));
            }
        }
        Ok(edits)
    }

    fn require_one_name_per_file(&mut self, state: &Overlay<'_>) -> Result<()> {
        let files = self
            .files
            .iter()
            .map(|(path, content)| (path, *content == FileContent::Removed));
        for (path, problem) in findings::halves_of_renames(state, files)? {
            self.problems.push(format!("{path}: {problem}"));
        }
        Ok(())
    }

    /// Returns whether the session has any edits of the file. With a `share`, its other agents have some too.
    fn add_file(
        &mut self,
        state: &mut Overlay<'_>,
        session: &SessionId,
        path: &RepoPath,
        moved_lines: &MovedLines,
        share: Option<&Share>,
    ) -> Result<bool> {
        let separation = match share {
            Some(share) => share.separate(state, path)?,
            None => attribution::separate(state, path, session)?,
        };
        let index_only = index_only_change(state, path, session)?;
        let record = state.file(path)?;
        let mut common = None;
        let problem = if let Some(lost) = record.lost_by(session).filter(|lost| !lost.discarded) {
            if attribution::is_in_newest_stash(state.checkout(), path, &lost.journal)? {
                common = Some(CommonProblem::Stashed);
                Some(restore::edits_stashed(path))
            } else {
                common = Some(CommonProblem::Wiped);
                Some(commit_review::edits_wiped(path))
            }
        } else if let Separation::Edited(content) = &separation {
            moved_lines.problem(state, path, content)?
        } else if let Some(share) = share {
            Some(findings::why_share_is_inseparable(
                state, session, share, path,
            )?)
        } else {
            common = findings::common_problem_of(state, path, &separation)?;
            findings::why_inseparable(state, path, &separation)?
        };
        if let Some(problem) = problem {
            if let Some(common) = common {
                let files = self.common_problems.entry(common).or_default();
                files.push((path.clone(), self.problems.len()));
            }
            self.problems.push(format!("{path}: {problem}"));
        } else if let Some(entry) = index_only {
            let content = FileContent::from(entry.map(Version::from));
            self.files.push((path.clone(), content));
        } else if let Separation::Edited(content) = separation {
            self.coauthors
                .extend(state.file(path)?.coauthors_of(session));
            self.files.push((path.clone(), content));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Refuses unless every file could be separated. `verb` is the command that needs them.
    pub fn require_separable(self, checkout: &Checkout, verb: &str) -> Result<Self> {
        if self.problems.is_empty() {
            return Ok(self);
        }
        let mut single: BTreeMap<usize, String> = self.problems.into_iter().enumerate().collect();
        let mut common = String::new();
        for (problem, files) in &self.common_problems {
            if files.len() > 1 {
                let mut paths = Vec::new();
                for (path, line) in files {
                    single.remove(line);
                    paths.push(path);
                }
                common += &commit_review::common_problem(problem, &paths, checkout);
            }
        }
        let headline = format!("cannot {verb} this session's edits apart from someone else's");
        let single = Vec::from_iter(single.into_values());
        Err(commit_review::with_findings(&headline, &single, &common))
    }

    pub fn paths(&self) -> Vec<RepoPath> {
        self.files.iter().map(|(path, _)| path.clone()).collect()
    }

    pub fn stage(&self, checkout: &Checkout) -> Result<()> {
        checkout.stage(&write_blobs(checkout, &self.files)?)
    }

    pub fn write_tree(&self, checkout: &Checkout) -> Result<Oid> {
        write_tree(checkout, self.head.tree, &self.files)
    }
}

/// Writes the tree that is `base` with these files replaced.
pub(super) fn write_tree(
    checkout: &Checkout,
    base: Oid,
    files: &[(RepoPath, FileContent)],
) -> Result<Oid> {
    checkout.tree_with(base, &write_blobs(checkout, files)?)
}

/// Writes each file's blob to Git's object store, and returns the tree entries.
fn write_blobs(
    checkout: &Checkout,
    files: &[(RepoPath, FileContent)],
) -> Result<Vec<(RepoPath, Option<Entry>)>> {
    let mut entries = Vec::new();
    for (path, content) in files {
        entries.push((
            path.clone(),
            content.publish(FileVersions { checkout, path })?,
        ));
    }
    Ok(entries)
}

/// The session's index-only change of `path`.
fn index_only_change(
    state: &Overlay<'_>,
    path: &RepoPath,
    session: &SessionId,
) -> Result<Option<Option<Entry>>> {
    Ok(match &state.file(path)?.index_only {
        Some((author, entry)) if author == session => Some(*entry),
        _ => None,
    })
}

/// Forgets the session's index-only changes that the index no longer has.
fn forget_unstaged_changes(state: &mut Overlay<'_>, session: &SessionId) -> Result<()> {
    let mut recorded = BTreeMap::new();
    for path in state.paths_of(session)? {
        state.let_others_in()?;
        if let Some(entry) = index_only_change(state, &path, session)? {
            recorded.insert(path, entry);
        }
    }
    if recorded.is_empty() {
        return Ok(());
    }
    let (checkout, tree) = (state.checkout(), state.head()?.tree);
    for change in state.without_lock(|| checkout.staged(&checkout.shared_index(), tree))? {
        if recorded.get(&change.path) == Some(&change.after) {
            recorded.remove(&change.path);
        }
    }
    for (path, entry) in recorded {
        if index_only_change(state, &path, session)? == Some(entry) {
            state.update_file(&path, |record| record.index_only = None)?;
        }
    }
    Ok(())
}
