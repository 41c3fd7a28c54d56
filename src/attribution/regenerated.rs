//! Gives a session its own version of a generated file, and leaves the working file as it is.
//!
//! Say the working file lists `a` and `b`, because A ran the generator while B's `b` was uncommitted. On
//! A's edits alone it lists only `a`. The journal becomes: A adds `a`, and then B adds `b`.

use super::{observe, signs, write_file};
use crate::error::Result;
use crate::git::WorkingFile;
use crate::lines::{self, FileContent, LineHistory};
use crate::model::{
    Author, Entry, Journal, Mode, RepoPath, SessionId, Step, StepKind, Version, Worker,
};
use crate::state::Transaction;

/// Records `bytes` as the session's version of `path`, and what remains as the work of `heir`. Without
/// one, that stays with the file's other author, and if there is none the working file gets `bytes`.
pub fn record_regenerated(
    state: &mut Transaction<'_>,
    path: &RepoPath,
    (session, worker): (&SessionId, Worker),
    bytes: Vec<u8>,
    heir: Option<Author>,
) -> Result<()> {
    let observed = observe(state, path)?;
    let mode = observed
        .working
        .or(observed.head)
        .map_or(Mode::File, |entry| entry.mode);
    let own = Author::from(session);
    let record = state.file(path)?;
    let other_author = record
        .journal
        .iter()
        .flat_map(Journal::authors)
        .find(|author| **author != own);
    let (Some(old), Some(heir)) = (&record.journal, heir.or(other_author.cloned())) else {
        let entry = Entry {
            blob: state.checkout().hash_blob(&bytes)?,
            mode,
        };
        write_file(state, path, &FileContent::Composed(entry, bytes), &own)?;
        return state.update_journal(path, |journal| {
            journal.regenerated_for = Some(session.clone());
            Ok(())
        });
    };

    let mut journal = Journal {
        generator: old.generator.clone(),
        regenerated_for: Some(session.clone()),
        ..Journal::at(observed.head)
    };
    let step = Step {
        worker,
        via: old.coauthors_of(session).cloned().collect(),
        ..Step::new(
            own.clone(),
            Some(version_of(state, path, mode, bytes.clone())?),
            StepKind::Edit,
        )
    };
    add_unless_empty(&mut journal, step);

    // What others typed outside the generated part stays theirs.
    let versions = state.versions(path);
    let history = LineHistory::new(versions, old, observed.head)?;
    let head = FileContent::from(observed.head.map(Version::from))
        .text(versions)?
        .unwrap_or_default();
    let mut text = bytes;
    for author in old
        .authors()
        .into_iter()
        .filter(|author| **author != own && **author != heir)
    {
        let written = history
            .as_written(author)?
            .text(versions)?
            .unwrap_or_default();
        if !is_all_generated(state, path)?
            && signs::differs_outside_generated_part(path, &head, &written)
        {
            text = lines::merge(&head, &text, &written).text;
            let version = version_of(state, path, mode, text.clone())?;
            add_unless_empty(
                &mut journal,
                Step::new(author.clone(), Some(version), StepKind::Edit),
            );
        }
    }
    add_unless_empty(
        &mut journal,
        Step::new(heir, old.current().cloned(), StepKind::Edit),
    );
    if let Some(last) = journal.steps.last_mut() {
        last.after = old.current().cloned();
    }
    state.update_file(path, |record| record.journal = Some(journal))?;
    observe(state, path).map(drop)
}

fn is_all_generated(state: &Transaction<'_>, path: &RepoPath) -> Result<bool> {
    Ok(crate::shell::lock_file_kind(path.as_path()).is_some()
        || state.checkout().attributes_of(path)?.generated)
}

fn version_of(
    state: &mut Transaction<'_>,
    path: &RepoPath,
    mode: Mode,
    bytes: Vec<u8>,
) -> Result<Version> {
    let entry = Entry {
        blob: state.checkout().hash_blob(&bytes)?,
        mode,
    };
    state.version_of(
        path,
        &WorkingFile {
            entry,
            bytes: Some(bytes),
        },
    )
}

fn add_unless_empty(journal: &mut Journal, step: Step) {
    if step.entry() != journal.last() {
        journal.steps.push(step);
    }
}
