//! Keeps someone else's edits from entering a commit under another path.
//!
//! When a session renames a file that the operator has edited, or moves a block out of it, the old path
//! cannot be separated. The new path looks like the session's alone, and has to stop with the old one.

use super::findings::why_inseparable;
use crate::attribution;
use crate::error::Result;
use crate::lines::{FileContent, LineHistory, Separation, TakenLines};
use crate::messages::commit_review;
use crate::model::{Author, RepoPath, SessionId, Version};
use crate::state::Overlay;

/// The files in which a session removed lines that others had edited.
pub(super) struct MovedLines(Vec<Source>);

struct Source {
    path: RepoPath,
    separation: Separation,
    lines: TakenLines,
}

impl MovedLines {
    pub fn of(state: &mut Overlay<'_>, session: &SessionId) -> Result<Self> {
        let author = Author::from(session);
        let mut sources = Vec::new();
        for path in state.paths_of(session)? {
            state.let_others_in()?;
            let record = state.file(&path)?;
            if let Some(cut) = record.cut.as_ref().filter(|cut| cut.session == *session) {
                sources.push(Source {
                    path: path.clone(),
                    separation: Separation::OverwroteOthers([Author::Unowned].into()),
                    lines: attribution::cuts::lines_of(state.versions(&path), cut)?,
                });
            }
            if record
                .journal
                .as_ref()
                .is_none_or(|journal| journal.authors().len() < 2)
            {
                continue;
            }
            attribution::observe_each(state, [&path])?;
            attribution::separate_ahead(state, &path)?;
            let head = attribution::observe(state, &path)?.head;
            let record = state.file(&path)?;
            let Some(journal) = &record.journal else {
                continue;
            };
            let history = LineHistory::new(state.versions(&path), journal, head)?;
            let separation = history.outcome(&author)?;
            if matches!(
                separation,
                Separation::OverwroteOthers(_) | Separation::Interleaved(_)
            ) {
                let lines = history.taken_by(&author);
                sources.push(Source {
                    path,
                    separation,
                    lines,
                });
            }
        }
        Ok(Self(sources))
    }

    /// Why `content` cannot be committed at `path`, if its lines came from one of those files.
    pub fn problem(
        &self,
        state: &mut Overlay<'_>,
        path: &RepoPath,
        content: &FileContent,
    ) -> Result<Option<String>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let head = FileContent::from(state.head_entry(path)?.map(Version::from));
        let versions = state.versions(path);
        let (Some(before), Some(after)) = (head.text(versions)?, content.text(versions)?) else {
            return Ok(None);
        };
        for source in self.0.iter().filter(|source| source.path != *path) {
            if source.lines.went_into(&before, &after) {
                let cause = why_inseparable(state, &source.path, &source.separation)?;
                return Ok(cause.map(|cause| commit_review::lines_moved_from(&source.path, &cause)));
            }
        }
        Ok(None)
    }
}
