//! Finds whose lines a journal's newest step has changed or removed, so that they can be told.
//!
//! Only the weave knows for sure, and its cost grows with the journal. But a step can have overwritten
//! an author only if it removed some text that the author has inserted. So the journal keeps digests
//! of the lines that each step inserted, and most edits need just their own diff.

use std::collections::{BTreeSet, HashSet};

use imara_diff::Token;
use sha2::{Digest, Sha256};

use super::diff::TextPair;
use super::versions::TokenizedVersions;
use super::{LineHistory, patience};
use crate::error::Result;
use crate::model::{Author, Entry, Journal, SessionId};
use crate::state::FileVersions;
use crate::store;

/// The digests of a step that inserts more lines are not kept, and any removal may be one of its lines.
const MAX_DIGESTS: usize = 2000;

/// Those of `sessions` who added a line that the newest step changed or removed.
pub fn overwritten_by_last_step(
    journal: &mut Journal,
    store: FileVersions<'_>,
    sessions: &[SessionId],
) -> Result<BTreeSet<SessionId>> {
    let mut overwritten = BTreeSet::new();
    let Some(last) = journal.steps.len().checked_sub(1) else {
        return Ok(overwritten);
    };
    let in_use: HashSet<String> = (0..=last).map(|step| key_of(journal, step)).collect();
    journal.inserted_lines.retain(|key, _| in_use.contains(key));

    let removed: HashSet<u32> = diff_step(journal, store, last)?.into_iter().collect();
    for session in sessions {
        if !removed.is_empty() && may_have_inserted(journal, store, &session.into(), &removed)? {
            overwritten.insert(session.clone());
        }
    }
    // Without one of its versions, the whole file would count as a single line.
    if !overwritten.is_empty() && store.first_missing(journal)?.is_some() {
        overwritten.clear();
    }
    if !overwritten.is_empty() {
        let history = LineHistory::new(store, journal, journal.head)?;
        overwritten.retain(|session| history.last_step_overwrote(&session.into()));
    }
    Ok(overwritten)
}

fn may_have_inserted(
    journal: &mut Journal,
    store: FileVersions<'_>,
    author: &Author,
    lines: &HashSet<u32>,
) -> Result<bool> {
    for step in Vec::from_iter(journal.steps_involving(author)) {
        let key = key_of(journal, step);
        if !journal.inserted_lines.contains_key(&key) {
            diff_step(journal, store, step)?;
        }
        let inserted = journal.inserted_lines[&key].as_ref();
        if inserted.is_none_or(|inserted| inserted.iter().any(|line| lines.contains(line))) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Notes the digests of the lines that `step` inserts, and returns those of the lines that it removes.
fn diff_step(journal: &mut Journal, store: FileVersions<'_>, step: usize) -> Result<Vec<u32>> {
    let both = [step, step + 1].map(|index| journal.before(index).cloned());
    let versions = TokenizedVersions::read(store, both.into_iter().flatten().collect())?;
    let pair = TextPair {
        table: &versions.table,
        before: versions.lines_of(journal.entry_before(step)),
        after: versions.lines_of(journal.entry_before(step + 1)),
    };
    let digest = |line: &Token| {
        let hash = Sha256::digest(versions.table.text(*line).trim_ascii_end());
        u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]])
    };
    let (mut removed, mut inserted) = (Vec::new(), Vec::new());
    for hunk in patience::lowest_hunks(pair) {
        removed.extend(pair.before[hunk.before].iter().map(digest));
        inserted.extend(pair.after[hunk.after].iter().map(digest));
    }
    let inserted = Some(inserted).filter(|lines| lines.len() <= MAX_DIGESTS);
    journal
        .inserted_lines
        .insert(key_of(journal, step), inserted);
    Ok(removed)
}

/// Names a step by the versions on both sides of it, since steps are merged and dropped.
fn key_of(journal: &Journal, step: usize) -> String {
    let name = |entry: Option<Entry>| entry.map(|entry| (entry.mode, entry.blob.to_string()));
    let both = [step, step + 1].map(|index| name(journal.entry_before(index)));
    store::file_name(&format!("{both:?}"))[..16].to_owned()
}
