//! Keeps a journal short while authors take turns in a file, since every step costs a diff.
//!
//! A run of steps is replaced by one step for each author. A step that depends on someone else's
//! uncommitted lines has to keep its place, so it ends a run. With `b` for a step in which B changes a
//! line of A's:
//!
//! ```text
//! A B A B A b A B A B A B   becomes   A B b A B
//! ```
//!
//! The version between a run's new steps is read from the weave; the working file never had it. A diff
//! of such large steps may pair other lines than the small ones did, so each stores its hunks. The
//! shorter journal is then woven too, and is used only if it gives every author the same result.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use super::history::Reading;
use super::{FileContent, LineHistory};
use crate::error::Result;
use crate::git::WorkingFile;
use crate::model::{Author, Entry, Journal, SessionId, Step, StepKind, Version};
use crate::state::FileVersions;

/// The newest steps stay as they are, so that a version that was just staged is still recognised.
const RECENT_STEPS: usize = 8;
/// If merging some steps changes a result, each half of them is tried, up to this many tries in all.
const MAX_TRIES: usize = 7;

/// Merges the older steps of a journal that has grown long. A step that ends in one of the `undecided`
/// versions may yet get another author, so it stays.
pub fn compact(
    journal: &mut Journal,
    store: FileVersions<'_>,
    undecided: &[Option<Entry>],
) -> Result<()> {
    if !journal.is_due_for_compaction() {
        return Ok(());
    }
    let by_worker = with_workers_as_authors(journal);
    let mut merger = Merger {
        store,
        journal,
        history: LineHistory::woven_anyway(store, &by_worker)?,
        fixed: BTreeSet::new(),
    };
    merger.fixed = merger.history.entangled_steps();
    for (index, step) in journal.steps.iter().enumerate() {
        let is_formatting = matches!(
            step.form,
            StepKind::Formatting | StepKind::PresumedFormatting
        );
        if is_formatting || undecided.contains(&step.entry()) {
            merger.fixed.insert(index);
        }
    }
    *journal = merger.shortest_journal()?;
    // Steps that could not be merged are not tried again at every edit.
    journal.compact_above = 2 * journal.steps.len();
    Ok(())
}

struct Merger<'a> {
    store: FileVersions<'a>,
    journal: &'a Journal,
    /// Of the journal with each sub-agent as an author.
    history: LineHistory<'a>,
    /// The steps that stay as they are.
    fixed: BTreeSet<usize>,
}

/// The `steps` that take the place of those in `range`.
#[derive(Clone)]
struct MergedRun {
    range: Range<usize>,
    steps: Vec<Step>,
}

impl Merger<'_> {
    fn shortest_journal(&self) -> Result<Journal> {
        let expected = self.readings(self.journal)?;
        let mut shortest = self.journal.clone();
        let mut accepted: Vec<MergedRun> = Vec::new();
        let mut spans = VecDeque::new();
        spans.push_back(0..self.journal.steps.len() - RECENT_STEPS);
        for _ in 0..MAX_TRIES {
            let Some(span) = spans.pop_front() else {
                break;
            };
            let mut runs = self.merge_runs_in(span.clone())?;
            if runs.is_empty() {
                continue;
            }
            runs.extend_from_slice(&accepted);
            let shorter = self.journal_with(&mut runs);
            if self.readings(&shorter)? == expected {
                (shortest, accepted) = (shorter, runs);
            } else {
                let middle = span.start.midpoint(span.end);
                spans.extend([span.start..middle, middle..span.end]);
            }
        }
        Ok(shortest)
    }

    /// What each session, and each of its sub-agents, has made of the file according to `journal`.
    fn readings(&self, journal: &Journal) -> Result<Vec<Reading>> {
        let mut readings = LineHistory::woven_anyway(self.store, journal)?.readings()?;
        if self.journal.has_several_workers() {
            let by_worker = with_workers_as_authors(journal);
            readings.extend(LineHistory::woven_anyway(self.store, &by_worker)?.readings()?);
        }
        Ok(readings)
    }

    fn merge_runs_in(&self, span: Range<usize>) -> Result<Vec<MergedRun>> {
        let mut runs = Vec::new();
        let mut start = span.start;
        for end in self.fixed.range(span.clone()).copied().chain([span.end]) {
            runs.extend(self.merge_run(start..end)?);
            start = end + 1;
        }
        Ok(runs)
    }

    /// `None` if that would save no step, or the lines do not make a file.
    fn merge_run(&self, range: Range<usize>) -> Result<Option<MergedRun>> {
        let all = &self.journal.steps;
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for index in range.clone() {
            let is_like = |group: &&mut Vec<usize>| all[group[0]].has_same_maker(&all[index]);
            match groups.iter_mut().find(is_like) {
                Some(group) => group.push(index),
                None => groups.push(vec![index]),
            }
        }
        if groups.len() == range.len() {
            return Ok(None);
        }
        // Committed steps come first, since uncommitted ones may build on them.
        groups.sort_by_key(|group| all[group[0]].is_open());

        let mut applied: BTreeSet<usize> = (0..range.start).collect();
        let mut steps = Vec::new();
        for group in &groups {
            let before = applied.clone();
            applied.extend(group);
            let after = if applied.len() == range.end {
                all[range.end - 1].after.clone()
            } else if let Some(content) = self.history.with_steps(&applied)? {
                self.keep(content, all[group[0]].after.as_ref())?
            } else {
                return Ok(None);
            };
            steps.push(Step {
                hunks: self.history.hunks_between(&before, &applied),
                ..merged_step(group.iter().map(|index| &all[*index]), after)
            });
        }
        Ok(Some(MergedRun { range, steps }))
    }

    fn keep(&self, content: FileContent, previous: Option<&Version>) -> Result<Option<Version>> {
        match content {
            FileContent::Removed => Ok(None),
            FileContent::Recorded(version) => Ok(Some(version)),
            FileContent::Composed(entry, bytes) => {
                let bytes = Some(bytes);
                let file = WorkingFile { entry, bytes };
                self.store.keep_after(&file, previous).map(Some)
            }
        }
    }

    /// The journal with `runs` merged. What is committed at the start of the first becomes its base.
    fn journal_with(&self, runs: &mut [MergedRun]) -> Journal {
        runs.sort_by_key(|run| run.range.start);
        let mut shorter = self.journal.clone();
        for run in runs.iter().rev() {
            shorter.steps.splice(run.range.clone(), run.steps.clone());
        }
        if let Some(first) = runs.first().filter(|run| run.range.start == 0) {
            let committed = first.steps.iter().take_while(|step| !step.is_open());
            shorter.drop_first(committed.count());
        }
        shorter
    }
}

/// One step that stands for all of `steps`, which have the same maker.
fn merged_step<'s>(mut steps: impl Iterator<Item = &'s Step>, after: Option<Version>) -> Step {
    let first = steps.next().expect("a group has a step");
    let mut merged = Step {
        worker: first.worker.clone(),
        via: first.via.clone(),
        landed: first.landed.clone(),
        ..Step::new(first.by.clone(), after, StepKind::Edit)
    };
    for earlier in steps.flat_map(|step| &step.via) {
        if !merged.via.contains(earlier) {
            merged.via.push(earlier.clone());
        }
    }
    merged
}

/// A sub-agent's edits may be committed apart from the rest of its session's.
fn with_workers_as_authors(journal: &Journal) -> Journal {
    let mut journal = journal.clone();
    if !journal.has_several_workers() {
        return journal;
    }
    for step in journal.steps.iter_mut().filter(|step| step.is_open()) {
        if let (Some(session), Some(subagent)) = (step.by.session(), step.worker.subagent()) {
            step.by = Author::Session(SessionId::new(format!("{}/{subagent}", session.as_str())));
        }
    }
    journal
}
