//! Records a rename across the project that reaches into someone else's uncommitted lines.
//!
//! As an ordinary step it would overwrite those lines. Neither author could then commit, and putting the
//! lines back would break the build. So the rename is recorded as if it had come first, and the other
//! author had written the new name all along:
//!
//! | | HEAD | First step | Second step |
//! |---|---|---|---|
//! | What happened | `old()` | A adds `a(old)` | B renames `old` in both lines |
//! | What is recorded | `old()` | B renames `old()` | A adds `a(new)` |

use std::collections::BTreeSet;

use super::RecordUpdate;
use crate::error::Result;
use crate::git::WorkingFile;
use crate::identifiers::{Language, Renames, TextChange};
use crate::messages;
use crate::model::{Author, EditHint, Entry, Notice, Step, StepKind, Version};

impl RecordUpdate<'_, '_> {
    /// Records `step` in that way if it is such a rename, and returns whether it was.
    pub(super) fn record_rename(&mut self, step: &Step) -> Result<bool> {
        let (Some(renamer), Some(after)) = (step.by.session(), &step.after) else {
            return Ok(false);
        };
        if !self.may_be_renamed_by(&step.by) {
            return Ok(false);
        }
        let (Some(old), Some(new)) = (
            self.text_of(self.journal.current())?,
            self.text_of(Some(after))?,
        ) else {
            return Ok(false);
        };
        let Some(renames) = Renames::between(&old, &new) else {
            return Ok(false);
        };
        let mut texts = Vec::new();
        for index in 0..=self.journal.steps.len() {
            match self.text_of(self.journal.before(index))? {
                Some(text) => texts.push(text),
                None => return Ok(false),
            }
        }
        let affected = self.authors_of_renamed_lines(&renames, &texts, &step.by);
        if affected.is_empty() {
            return Ok(false);
        }

        self.put_rename_first(step, &renames, &texts)?;
        self.journal.renamed_by = Some(renamer.clone());
        self.state
            .add_to_history(&self.path, step.by.clone(), after.clone());
        for session in affected.iter().filter_map(Author::session) {
            let notice = messages::needs::renamed_in_own_lines(&self.path, renamer, &renames.0);
            self.state.notify(session, Notice::Text(notice))?;
        }
        Ok(true)
    }

    /// Only a bulk edit of source code is a rename, and only a journal that starts at HEAD can be retold.
    fn may_be_renamed_by(&self, author: &Author) -> bool {
        let journal = &self.journal;
        let is_bulk_edit = self
            .calls_of(author)
            .any(|call| !call.writes_directly(&self.path));
        is_bulk_edit
            && Language::of(&self.path).is_some()
            && journal.authors().iter().any(|other| *other != author)
            && journal.entry_before(0) == self.head
            && journal.steps.iter().all(|step| step.landed.is_empty())
    }

    /// Empty for no file, and `None` for one that is not text.
    fn text_of(&self, version: Option<&Version>) -> Result<Option<String>> {
        let Some(version) = version else {
            return Ok(Some(String::new()));
        };
        let bytes = self.state.versions(&self.path).content(version)?;
        Ok(bytes.and_then(|bytes| String::from_utf8(bytes).ok()))
    }

    /// `texts` are the file before each step, and after the last.
    fn authors_of_renamed_lines(
        &self,
        renames: &Renames,
        texts: &[String],
        renamer: &Author,
    ) -> BTreeSet<Author> {
        let mut authors = BTreeSet::new();
        for (step, pair) in self.journal.steps.iter().zip(texts.windows(2)) {
            let change = TextChange {
                path: self.path.clone(),
                before: pair[0].clone(),
                after: pair[1].clone(),
            };
            if step.by != *renamer && change.added_lines().any(|line| renames.changes(line)) {
                authors.insert(step.by.clone());
            }
        }
        authors
    }

    fn put_rename_first(
        &mut self,
        rename: &Step,
        renames: &Renames,
        texts: &[String],
    ) -> Result<()> {
        let first = Step {
            after: self.journal.base.clone(),
            form: StepKind::Edit,
            ..rename.clone()
        };
        let earlier = std::mem::take(&mut self.journal.steps);
        for (mut step, text) in [first].into_iter().chain(earlier).zip(texts) {
            if let Some(Entry { mode, .. }) = step.entry() {
                let bytes = renames.apply(text).into_bytes();
                let entry = Entry {
                    blob: self.state.checkout().hash_blob(&bytes)?,
                    mode,
                };
                step.after = if Some(entry) == rename.entry() {
                    rename.after.clone()
                } else {
                    Some(self.state.version_of(
                        &self.path,
                        &WorkingFile {
                            entry,
                            bytes: Some(bytes),
                        },
                    )?)
                };
            }
            step.hint = EditHint::default();
            if step.entry() != self.journal.last() {
                self.journal.steps.push(step);
            }
        }
        // What is left has the same words in another layout.
        if self.journal.last() != rename.entry() {
            self.journal.push(Step {
                form: StepKind::Formatting,
                ..rename.clone()
            });
        }
        Ok(())
    }
}
