//! The stored record of one file.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::Checkout;
use crate::model::{Entry, Journal, Oid, RepoPath, SessionId, Unconfirmed, Version, WorktreeId};
use crate::store;
use crate::store::document;

/// All that is recorded about one path in one worktree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileRecord {
    pub worktree: WorktreeId,
    pub path: RepoPath,
    /// `None` while the file is unmodified, or tama has not yet looked at it.
    pub journal: Option<Journal>,
    pub lost: Vec<LostEdits>,
    /// A change that a session made only to the index, as `git rm --cached` does.
    #[serde(rename = "restaged")]
    pub index_only: Option<(SessionId, Option<Entry>)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unconfirmed: Vec<Unconfirmed>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut: Option<Cut>,
    /// HEAD at the file's last change, and what that commit holds here. While HEAD stays there, the hook
    /// before the next edit need not open the repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_head: Option<(Oid, Option<Entry>)>,
}

/// Unowned lines that a session removed by undoing the edits that made them, and may yet paste.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cut {
    pub session: SessionId,
    /// The file's journal, with the removal as its last step.
    pub journal: Journal,
    pub at: Timestamp,
}

/// Uncommitted edits that are no longer in the working file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LostEdits {
    pub session: SessionId,
    /// The file's journal just before the loss.
    pub journal: Journal,
    /// The session discarded them itself, or a commit replaced them. They can still be restored, but
    /// their absence does not stop the session's next commit.
    pub discarded: bool,
    pub at: Timestamp,
}

impl FileRecord {
    pub(super) fn folder(checkout: &Checkout) -> Utf8PathBuf {
        checkout.state_dir().join("files")
    }

    pub(super) fn location(checkout: &Checkout, path: &RepoPath) -> Utf8PathBuf {
        let key = format!("{}\0{}", checkout.worktree.as_str(), path.as_str());
        Self::folder(checkout).join(format!("{}.json", store::file_name(&key)))
    }

    pub fn exists(checkout: &Checkout, path: &RepoPath) -> bool {
        Self::location(checkout, path).exists()
    }

    pub fn read(checkout: &Checkout, path: &RepoPath) -> Result<Self> {
        let stored = document::read(&Self::location(checkout, path))?;
        Ok(stored.unwrap_or_else(|| Self {
            worktree: checkout.worktree.clone(),
            path: path.clone(),
            journal: None,
            lost: Vec::new(),
            index_only: None,
            unconfirmed: Vec::new(),
            cut: None,
            last_head: None,
        }))
    }

    pub fn is_empty(&self) -> bool {
        self.journal.is_none()
            && self.lost.is_empty()
            && self.index_only.is_none()
            && self.cut.is_none()
    }

    /// Those of lost and cut edits too.
    pub fn journals(&self) -> impl Iterator<Item = &Journal> {
        let lost = self.lost.iter().map(|lost| &lost.journal);
        let cut = self.cut.iter().map(|cut| &cut.journal);
        lost.chain(cut).chain(&self.journal)
    }

    pub fn has_edits_of(&self, session: &SessionId) -> bool {
        self.journal
            .as_ref()
            .is_some_and(|journal| journal.has_edits_of(session))
    }

    /// Whether any session has uncommitted edits in the working file.
    pub fn has_session_edits(&self) -> bool {
        self.journal
            .as_ref()
            .is_some_and(|journal| journal.sessions().next().is_some())
    }

    /// The working file as last recorded; `None` if it is unmodified or was removed.
    pub fn current_version(&self) -> Option<&Version> {
        self.journal.as_ref()?.current()
    }

    /// The sessions that handed `session` edits of this file which it has not yet committed.
    pub fn coauthors_of(&self, session: &SessionId) -> Vec<SessionId> {
        match &self.journal {
            Some(journal) => journal.coauthors_of(session).cloned().collect(),
            None => Vec::new(),
        }
    }

    pub fn forget_coauthor(&mut self, session: &SessionId) {
        let lost = self.lost.iter_mut().map(|lost| &mut lost.journal);
        for step in lost
            .chain(&mut self.journal)
            .chain(self.cut.as_mut().map(|cut| &mut cut.journal))
            .flat_map(|journal| &mut journal.steps)
        {
            step.via.retain(|coauthor| coauthor != session);
        }
    }

    /// Keeps `journal` as what `session` has lost from the file, in place of any earlier loss.
    pub fn set_lost(&mut self, session: &SessionId, journal: &Journal, discarded: bool) {
        self.lost.retain(|lost| lost.session != *session);
        self.lost.push(LostEdits {
            session: session.clone(),
            journal: journal.clone(),
            discarded,
            at: Timestamp::now(),
        });
    }

    pub fn lost_by(&self, session: &SessionId) -> Option<&LostEdits> {
        self.lost.iter().find(|lost| lost.session == *session)
    }

    /// The session's wiped edits can still be restored, but no longer stop its commits.
    pub fn dismiss_wipe(&mut self, session: &SessionId) {
        for lost in self.lost.iter_mut().filter(|lost| lost.session == *session) {
            lost.discarded = true;
        }
    }

    /// Whether someone else wiped `session`'s edits, and it has neither restored nor dismissed them.
    pub fn has_wiped_edits_of(&self, session: &SessionId) -> bool {
        self.lost_by(session).is_some_and(|lost| !lost.discarded)
    }

    /// The sessions with edits in the file or the index, with edits lost or lines cut from the file, or with a
    /// pending unconfirmed change of it.
    pub fn sessions(&self) -> BTreeSet<SessionId> {
        let mut sessions: BTreeSet<SessionId> =
            self.lost.iter().map(|lost| lost.session.clone()).collect();
        if let Some(cut) = &self.cut {
            sessions.insert(cut.session.clone());
        }
        if let Some(journal) = &self.journal {
            sessions.extend(journal.sessions().cloned());
        }
        if let Some((session, _)) = &self.index_only {
            sessions.insert(session.clone());
        }
        for change in self.unconfirmed.iter().filter(|change| change.is_pending()) {
            sessions.insert(change.session.clone());
        }
        sessions
    }
}
