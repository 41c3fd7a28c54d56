//! Works out what a file should hold once a session's missing edits are back in it.

use std::collections::BTreeSet;

use crate::attribution;
use crate::error::{Error, Result};
use crate::lines::{self, FileContent, LineHistory, Merged, Separation, UndoingWrite};
use crate::messages::missing_copy;
use crate::model::{Author, Entry, Journal, RepoPath, SessionId, Version};
use crate::state::{FileVersions, Overlay};

pub struct RestorePlan {
    pub path: RepoPath,
    pub writes: Writes,
    pub was_discarded: bool,
}

pub enum Writes {
    /// The session's version, merged with what else has happened to the file.
    Whole(WholeFile),
    /// One for each author who overwrote lines of the session's.
    Undoing(Vec<UndoingWrite>),
}

pub struct WholeFile {
    pub content: FileContent,
    /// Whose edit the restoring write is recorded as.
    pub author: Author,
    pub overlapped: bool,
    pub coauthors: Vec<SessionId>,
}

impl RestorePlan {
    pub fn removes_file(&self) -> bool {
        matches!(&self.writes, Writes::Whole(file) if file.content == FileContent::Removed)
    }

    /// `None` if nothing of the session's is missing from the file.
    pub fn for_file(
        state: &mut Overlay<'_>,
        path: RepoPath,
        session: &SessionId,
    ) -> Result<Option<Self>> {
        let now = attribution::observe(state, &path)?;
        let separation = attribution::separate(state, &path, session)?;
        let record = state.file(&path)?;
        let versions = state.versions(&path);
        let working = match &record.journal {
            Some(journal) => FileContent::from(journal.current().cloned()),
            None => FileContent::from(now.head.map(Version::from)),
        };
        let lost = record.lost_by(session);
        let writes = match (lost, separation, &record.journal) {
            (Some(lost), ..) => {
                Writes::for_wiped_edits(versions, &lost.journal, session, now.head, &working)?
            }
            (None, Separation::Overwritten(by), Some(journal)) => {
                if let Some(sha256) = versions.first_missing(journal)? {
                    let refusal = missing_copy::refusal(&path, sha256);
                    return Err(Error::refused(format!("{path}: {refusal}")));
                }
                Writes::for_overwritten_lines(versions, journal, session, &by, &working)?
            }
            _ => return Ok(None),
        };
        Ok(Some(Self {
            path,
            writes,
            was_discarded: lost.is_some_and(|lost| lost.discarded),
        }))
    }
}

impl Writes {
    fn for_wiped_edits(
        versions: FileVersions<'_>,
        journal: &Journal,
        session: &SessionId,
        head: Option<Entry>,
        working: &FileContent,
    ) -> Result<Self> {
        // The file is as the session found it, perhaps with others' uncommitted lines that it then changed.
        let author = Author::from(session);
        if journal
            .length_before_edits_of(&author, working.entry())
            .is_some()
        {
            return Ok(Self::Whole(WholeFile {
                content: journal.current().cloned().into(),
                author,
                overlapped: false,
                coauthors: journal.coauthors_of(session).cloned().collect(),
            }));
        }
        // The reset that wiped the edits may have been undone, so that HEAD is again what they were made on.
        let is_back =
            head != journal.head && LineHistory::new(versions, journal, head)?.accounts_for_head();
        let base = if is_back { head } else { journal.head };
        let mut file = WholeFile::as_session_left_it(versions, journal, base, session)?;
        // Unless the lines can be merged, whatever was committed since is replaced whole.
        file.overlapped = head != base;
        file.merge_into(versions, base, working)?;
        Ok(Self::Whole(file))
    }

    fn for_overwritten_lines(
        versions: FileVersions<'_>,
        journal: &Journal,
        session: &SessionId,
        overwritten_by: &BTreeSet<Author>,
        working: &FileContent,
    ) -> Result<Self> {
        let mut file = WholeFile::as_session_left_it(versions, journal, journal.head, session)?;
        let exists = working.entry().is_some();
        let is_shared = exists && versions.checkout.attributes_of(versions.path)?.shared;
        if overwritten_by.iter().eq([&Author::Unowned]) && !is_shared {
            // Recorded as the session's edit, taking back an unowned change would tie it to those lines.
            file.author = Author::Unowned;
        } else if exists {
            let writes = LineHistory::new(versions, journal, journal.head)?
                .undo_overwrites(&file.author, is_shared)?;
            if !writes.is_empty() {
                return Ok(Self::Undoing(writes));
            }
        }
        file.merge_into(versions, journal.head, working)?;
        Ok(Self::Whole(file))
    }
}

impl WholeFile {
    fn as_session_left_it(
        versions: FileVersions<'_>,
        journal: &Journal,
        base: Option<Entry>,
        session: &SessionId,
    ) -> Result<Self> {
        let author = Author::from(session);
        Ok(Self {
            content: LineHistory::new(versions, journal, base)?.as_written(&author)?,
            author,
            overlapped: false,
            coauthors: journal.coauthors_of(session).cloned().collect(),
        })
    }

    /// Keeps what else has happened to the `working` file since `base`, if all versions are text.
    fn merge_into(
        &mut self,
        versions: FileVersions<'_>,
        base: Option<Entry>,
        working: &FileContent,
    ) -> Result<()> {
        let (Some(restored_entry), Some(working_entry)) = (self.content.entry(), working.entry())
        else {
            return Ok(());
        };
        if Some(working_entry) == base {
            return Ok(());
        }
        let base_text = FileContent::from(base.map(Version::from)).text(versions)?;
        let (Some(base_text), Some(working_text), Some(restored_text)) = (
            base_text,
            working.text(versions)?,
            self.content.text(versions)?,
        ) else {
            return Ok(());
        };
        let Merged { text, overlapped } = match self.author {
            Author::Unowned => Merged {
                text: lines::reinstate(&base_text, &restored_text, &working_text),
                overlapped: false,
            },
            Author::Session(_) => lines::merge(&base_text, &working_text, &restored_text),
        };
        let session_kept_mode = base.is_some_and(|base| base.mode == restored_entry.mode);
        let mode = if session_kept_mode {
            working_entry.mode
        } else {
            restored_entry.mode
        };
        if text != restored_text || mode != restored_entry.mode {
            self.content = FileContent::Composed(
                Entry {
                    blob: versions.checkout.hash_blob(&text)?,
                    mode,
                },
                text,
            );
        }
        self.overlapped = overlapped;
        Ok(())
    }
}
