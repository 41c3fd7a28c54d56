//! Divides a session's edits between its main agent and its running sub-agents.
//!
//! A journal's steps are all the session's, and each names the sub-agent that made it. Once that one has
//! stopped, the name is ignored, which is how its edits pass to the main agent.
//!
//! To separate one agent's lines, the other agents' steps are given authors of their own in a copy of
//! the journal, which `lines/` then reads as usual. For the share of sub-agent `x` of session `s`, while
//! `y` runs and `z` has stopped:
//!
//! | Step made by | main agent | `x` | `y` | `z` |
//! |---|---|---|---|---|
//! | Author in the copy | `s/` | `s` | `s/y` | `s/` |

use std::collections::BTreeSet;

use super::observe::{observe, weave_ahead};
use crate::error::Result;
use crate::lines::{LineHistory, Separation};
use crate::model::{Author, Entry, Journal, RepoPath, SessionId, Step, Worker};
use crate::state::{FileRecord, Overlay, Snapshot};

/// The part of a session's work that is one of its agents'.
#[derive(Debug, Clone)]
pub struct Share {
    session: SessionId,
    pub owner: Worker,
    running: BTreeSet<String>,
}

impl Share {
    /// `None` if no sub-agent runs, so that all of the session's work is one agent's.
    pub fn of(state: &Snapshot<'_>, session: &SessionId, owner: Worker) -> Result<Option<Self>> {
        let running: BTreeSet<String> = state.running_subagents(session)?.into_keys().collect();
        Ok((!running.is_empty()).then(|| Self {
            session: session.clone(),
            owner,
            running,
        }))
    }

    /// Who owns now what `maker` made.
    pub fn owner_of(&self, maker: &Worker) -> Worker {
        match maker {
            Worker::Subagent(id) if self.running.contains(id) => maker.clone(),
            _ => Worker::Main,
        }
    }

    /// The session's agents whose edits make a difference to the file.
    pub fn editors_of(&self, state: &mut Overlay<'_>, path: &RepoPath) -> Result<BTreeSet<Worker>> {
        observe(state, path)?;
        let record = state.file(path)?;
        let mut editors = self.owners_of_steps(record.journal.as_ref());
        if editors.len() > 1 {
            let authors = self.with_line_history(state, path, |history| history.owners())?;
            let authors = authors.unwrap_or_default();
            editors.retain(|editor| authors.contains(&self.author_for(editor)));
        }
        editors.extend(self.owners_of_wiped(&record));
        Ok(editors)
    }

    /// Like [`Self::editors_of`], without this share's owner.
    pub fn others_in(&self, state: &mut Overlay<'_>, path: &RepoPath) -> Result<BTreeSet<Worker>> {
        let mut others = self.editors_of(state, path)?;
        others.remove(&self.owner);
        Ok(others)
    }

    /// The files with edits in this share.
    pub fn paths(&self, state: &mut Overlay<'_>) -> Result<Vec<RepoPath>> {
        let mut paths = Vec::new();
        for path in state.paths_of(&self.session)? {
            if self.editors_of(state, &path)?.contains(&self.owner) {
                paths.push(path);
            }
        }
        Ok(paths)
    }

    /// The file with only this share's edits applied to HEAD.
    pub fn separate(&self, state: &mut Overlay<'_>, path: &RepoPath) -> Result<Separation> {
        let author = Author::from(&self.session);
        let separation = self.with_line_history(state, path, |history| history.outcome(&author))?;
        Ok(separation.unwrap_or(Separation::Unchanged))
    }

    /// Whether `entry` is the result of this share's edits alone, now or after an earlier edit.
    pub fn has_made(
        &self,
        state: &mut Overlay<'_>,
        path: &RepoPath,
        entry: Option<Entry>,
    ) -> Result<bool> {
        let author = Author::from(&self.session);
        let has_made =
            self.with_line_history(state, path, |history| history.has_made(&author, entry))?;
        Ok(has_made == Some(true))
    }

    fn is_sessions(&self, step: &Step) -> bool {
        step.is_open() && step.by.session() == Some(&self.session)
    }

    fn owners_of_steps(&self, journal: Option<&Journal>) -> BTreeSet<Worker> {
        let steps = journal.map_or(&[][..], |journal| &journal.steps);
        steps
            .iter()
            .filter(|step| self.is_sessions(step))
            .map(|step| self.owner_of(&step.worker))
            .collect()
    }

    fn owners_of_wiped(&self, record: &FileRecord) -> BTreeSet<Worker> {
        let lost = record.lost_by(&self.session);
        let wiped = lost.filter(|_| record.has_wiped_edits_of(&self.session));
        self.owners_of_steps(wiped.map(|lost| &lost.journal))
    }

    fn author_for(&self, owner: &Worker) -> Author {
        if *owner == self.owner {
            return Author::from(&self.session);
        }
        let name = owner.subagent().unwrap_or_default();
        Author::Session(SessionId::new(format!("{}/{name}", self.session.as_str())))
    }

    fn with_line_history<T>(
        &self,
        state: &mut Overlay<'_>,
        path: &RepoPath,
        query: impl FnOnce(&LineHistory<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let head = observe(state, path)?.head;
        let Some(journal) = self.journal_by_agent(state, path)? else {
            return Ok(None);
        };
        query(&LineHistory::new(state.versions(path), &journal, head)?).map(Some)
    }

    fn journal_by_agent(&self, state: &Snapshot<'_>, path: &RepoPath) -> Result<Option<Journal>> {
        let Some(mut journal) = state.file(path)?.journal.clone() else {
            return Ok(None);
        };
        for step in &mut journal.steps {
            if self.is_sessions(step) {
                step.by = self.author_for(&self.owner_of(&step.worker));
            }
        }
        Ok(Some(journal))
    }

    /// Like [`super::separate_ahead`], for this share.
    pub fn separate_ahead(&self, state: &mut Overlay<'_>, path: &RepoPath) -> Result<()> {
        match self.journal_by_agent(state, path)? {
            Some(journal) => weave_ahead(state, path, &journal),
            None => Ok(()),
        }
    }
}
