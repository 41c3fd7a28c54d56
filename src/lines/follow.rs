//! Updates a file's journal when HEAD has moved.

use super::LineHistory;
use crate::error::Result;
use crate::model::{Author, Entry, Journal, Step, StepKind, Version};
use crate::state::FileVersions;

/// Works out which steps a new `head` has taken, and forgets what no session needs any more.
pub fn follow_head(
    journal: &mut Journal,
    versions: FileVersions<'_>,
    head: Option<Entry>,
) -> Result<()> {
    let was_on_head = journal.base.as_ref().map(|base| base.entry) == journal.head;
    let reformatting = journal
        .reformatting
        .take()
        .filter(|(_, entry)| was_on_head && Some(*entry) == head);
    journal.head = head;
    journal.compact_above = 0;
    if let Some(count) = steps_taken_whole(journal, versions)? {
        journal.drop_first(count);
        journal
            .steps
            .iter_mut()
            .for_each(|step| step.landed.clear());
    } else if let Some((session, _)) = reformatting {
        // The steps start from the unformatted text, and end with the session formatting it. With a first
        // step in which it goes back to that text, the two cancel out.
        insert_first_step(journal, Author::Session(session));
    } else if journal.sessions().next().is_some() {
        if let Some((author, last)) = LineHistory::new(versions, journal, head)?.newly_landed() {
            journal.land(&author, last);
        }
        close_idle(journal, versions)?;
        drop_landed_steps(journal, versions)?;
    }
    if journal.sessions().next().is_none() {
        let last = journal.current().cloned();
        *journal = Journal {
            seen: journal.seen,
            ..Journal::at(head)
        };
        if last.as_ref().map(|version| version.entry) != head {
            journal
                .steps
                .push(Step::new(Author::Unowned, last, StepKind::Edit));
        }
    }
    Ok(())
}

/// How many of the first steps HEAD has whole, if it is a version that the file has been.
///
/// That can be a coincidence. Say A adds `a`, B replaces it with `b`, and `a` is put back. A's commit
/// is the first version and B's is the second, yet forgetting those steps would lose whose `a` is.
fn steps_taken_whole(journal: &Journal, versions: FileVersions<'_>) -> Result<Option<usize>> {
    let length = journal.steps.len();
    let is_head = |count: &usize| journal.entry_before(*count) == journal.head;
    let Some(count) = (0..=length).rev().find(is_head) else {
        return Ok(None);
    };
    if (1..length).contains(&count) && length > 2 && journal.authors().len() > 1 {
        let history = LineHistory::new(versions, journal, journal.head)?;
        if history.has_line_put_back_after(count) && history.newly_landed().is_some() {
            return Ok(None);
        }
    }
    Ok(Some(count))
}

/// Forgets the first steps while they are committed, unless the later hunks need them to find their places.
fn drop_landed_steps(journal: &mut Journal, versions: FileVersions<'_>) -> Result<()> {
    let is_done = |step: &&Step| !step.is_open() && step.form != StepKind::Formatting;
    let count = journal.steps.iter().take_while(is_done).count();
    if count == 0 {
        return Ok(());
    }
    let mut shorter = journal.clone();
    shorter.drop_first(count);
    let is_exact = |journal: &Journal| {
        LineHistory::new(versions, journal, journal.head).map(|history| history.accounts_for_head())
    };
    if shorter.steps.is_empty() || is_exact(&shorter)? || !is_exact(journal)? {
        *journal = shorter;
    }
    Ok(())
}

/// Where HEAD has moved and the file has not gone along, as after `git reset`, what lies between
/// HEAD and the first step becomes an unowned change.
pub fn rebase(journal: &mut Journal, versions: FileVersions<'_>) -> Result<()> {
    if journal.steps.iter().all(|step| step.landed.is_empty())
        && LineHistory::new(versions, journal, journal.head)?.has_unexplained_changes()
    {
        insert_first_step(journal, Author::Unowned);
    }
    Ok(())
}

/// For a journal that moves to a path which HEAD lacks. What it started from becomes an unowned new file.
pub fn start_as_new_file(journal: &mut Journal) {
    journal.head = None;
    insert_first_step(journal, Author::Unowned);
}

/// Makes HEAD the journal's base, with a step by `author` that leads from there to the old base.
fn insert_first_step(journal: &mut Journal, author: Author) {
    let base = std::mem::replace(&mut journal.base, journal.head.map(Version::from));
    let mut step = Step::new(author, base, StepKind::Edit);
    if let Some(last) = journal.steps.last() {
        step.worker = last.worker.clone();
    }
    journal.steps.insert(0, step);
}

/// Closes the steps of those whose edits come to nothing.
pub fn close_idle(journal: &mut Journal, versions: FileVersions<'_>) -> Result<()> {
    let owners = LineHistory::new(versions, journal, journal.head)?.owners()?;
    let idle: Vec<Author> = journal
        .authors()
        .into_iter()
        .filter(|author| !owners.contains(author))
        .cloned()
        .collect();
    idle.iter()
        .for_each(|author| journal.land(author, journal.steps.len() - 1));
    Ok(())
}
