//! Other authors' uncommitted changes, which a session's commit leaves out.

use std::collections::BTreeSet;

use crate::attribution;
use crate::error::Result;
use crate::identifiers::{self, MAX_FILES, TextChange};
use crate::lines::Separation;
use crate::model::{Author, Oid, RepoPath, SessionId};
use crate::state::{Overlay, Snapshot};

pub struct LeftOut {
    /// Each leads from the commit's version of a file to the working file.
    pub changes: Vec<TextChange>,
}

impl LeftOut {
    /// What the commit of `tree` by `session` leaves out. It takes no lock.
    pub fn read(state: &Snapshot<'_>, session: &SessionId, tree: Oid) -> Result<Self> {
        let checkout = state.checkout();
        let mut changes = Vec::new();
        for path in state.some_modified_paths(session, MAX_FILES)? {
            let record = state.file(&path)?;
            let own = Author::from(session);
            let journal = record.journal.as_ref();
            if journal.is_some_and(|journal| journal.authors() == BTreeSet::from([&own])) {
                continue;
            }
            let entry = checkout.entry(tree, &path)?;
            let change = TextChange {
                before: identifiers::text_of(checkout, entry)?,
                after: identifiers::working_text(checkout, &path, entry)?,
                path,
            };
            if change.before != change.after {
                changes.push(change);
            }
        }
        Ok(Self { changes })
    }

    /// The author other than `session` whose own change of `path` `is_meant`, or else any with edits there.
    pub fn author_of(
        state: &mut Overlay<'_>,
        session: &SessionId,
        path: &RepoPath,
        is_meant: impl Fn(&TextChange) -> bool,
    ) -> Result<Author> {
        let mut owners = attribution::owners_of_dirty(state, path)?;
        owners.remove(&Author::from(session));
        let before = identifiers::text_of(state.checkout(), state.head_entry(path)?)?;
        for owner in owners.iter().filter_map(Author::session) {
            if let Separation::Edited(content) = attribution::separate(state, path, owner)? {
                let after = content.text(state.versions(path))?.unwrap_or_default();
                let change = TextChange {
                    path: path.clone(),
                    before: before.clone(),
                    after: String::from_utf8_lossy(&after).into_owned(),
                };
                if is_meant(&change) {
                    return Ok(Author::from(owner));
                }
            }
        }
        // Unowned sorts last, and is what remains when no session's change is meant.
        Ok(owners.pop_last().unwrap_or(Author::Unowned))
    }
}
