//! Answers who changed what in a file, from its journal. Every verb that separates edits asks here.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::content::FileContent;

use super::merge::is_partway;
use super::recent::RecentWeave;
use super::seams;
use super::taken::TakenLines;
use super::weave::Selection;
use super::woven::{HeadMatch, Woven};
use crate::error::Result;
use crate::model::{Author, Entry, Journal, Step, Version};
use crate::state::FileVersions;

/// What came of taking one author's edits of a file apart from everyone else's.
#[derive(Debug, Clone, PartialEq)]
pub enum Separation {
    /// The author's edits leave the file as HEAD holds it.
    Unchanged,
    Edited(FileContent),
    /// These have since changed or removed lines that the author added.
    Overwritten(BTreeSet<Author>),
    /// The author changed or removed uncommitted lines of these.
    OverwroteOthers(BTreeSet<Author>),
    /// The author's edits lie within uncommitted blocks of these, or cannot be told from theirs.
    Interleaved(BTreeSet<Author>),
}

/// A version of the working file in which one author's overwrites of another's lines are undone.
pub struct UndoingWrite {
    /// Whose edit the write is to be recorded as.
    pub by: Author,
    pub content: FileContent,
    /// Lines that had replaced the lost ones are gone.
    pub removes_lines: bool,
    /// A line is back beside one that may have been meant to replace it.
    pub keeps_both: bool,
}

/// All that decides an author's [`Separation`], also where that is a refusal which may yet be lifted.
#[derive(PartialEq)]
pub(super) struct Reading {
    author: Author,
    /// `None` if the author's lines do not make a file.
    file: Option<Option<Entry>>,
    tied_to: [BTreeSet<Author>; 3],
    created_or_removed_by: Option<Author>,
    doubts: [bool; 4],
    head_match: HeadMatch,
    /// Later edits depend on which of several equal lines is whose.
    owners_of_lines: Vec<(bool, Option<Author>)>,
}

/// A journal, read against what HEAD holds.
pub struct LineHistory<'a> {
    store: FileVersions<'a>,
    journal: &'a Journal,
    head: Option<Entry>,
    /// `None` while all steps are one author's, on top of HEAD: then no file has to be read.
    recent: Option<Rc<RecentWeave>>,
}

impl<'a> LineHistory<'a> {
    pub fn new(store: FileVersions<'a>, journal: &'a Journal, head: Option<Entry>) -> Result<Self> {
        let recent = if journal.has_one_author() && journal.entry_before(0) == head {
            None
        } else {
            Some(RecentWeave::of(store, journal, head)?)
        };
        Ok(Self {
            store,
            journal,
            head,
            recent,
        })
    }

    /// Like [`Self::new`] at the journal's own HEAD, and weaves even one author's steps.
    pub(super) fn woven_anyway(store: FileVersions<'a>, journal: &'a Journal) -> Result<Self> {
        Ok(Self {
            store,
            journal,
            head: journal.head,
            recent: Some(RecentWeave::of(store, journal, journal.head)?),
        })
    }

    fn woven(&self) -> Option<&Woven<'_>> {
        self.recent.as_deref().map(RecentWeave::woven)
    }

    /// Works out what a commit or its review will ask. This process then has the answers at hand.
    pub fn prepare(&self) -> Result<()> {
        for author in self.journal.authors() {
            self.outcome(author)?;
            if let Some(last) = self.journal.steps_involving(author).next_back() {
                self.outcome_after(author, last)?;
            }
        }
        Ok(())
    }

    /// HEAD with `author`'s changes and no others.
    pub fn outcome(&self, author: &Author) -> Result<Separation> {
        self.outcome_after(author, self.journal.steps.len().saturating_sub(1))
    }

    /// Whether `entry` is `author`'s version of the file, now or after an earlier step, or some hunks of it.
    pub fn has_made(&self, author: &Author, entry: Option<Entry>) -> Result<bool> {
        for step in self.journal.steps_involving(author).rev() {
            if let Separation::Edited(content) = self.outcome_after(author, step)?
                && content.entry() == entry
            {
                return Ok(true);
            }
        }
        match (entry, self.outcome(author)?) {
            (Some(entry), Separation::Edited(whole)) => self.has_some_hunks_of(entry, &whole),
            _ => Ok(false),
        }
    }

    fn has_some_hunks_of(&self, entry: Entry, whole: &FileContent) -> Result<bool> {
        let has_mode = |side: Option<Entry>| side.is_some_and(|side| side.mode == entry.mode);
        if !has_mode(self.head) && !has_mode(whole.entry()) {
            return Ok(false);
        }
        let text =
            |entry: Option<Entry>| FileContent::from(entry.map(Version::from)).text(self.store);
        match (
            text(self.head)?,
            text(Some(entry))?,
            whole.text(self.store)?,
        ) {
            (Some(base), Some(part), Some(whole)) => Ok(is_partway(&base, &part, &whole)),
            _ => Ok(false),
        }
    }

    /// Those whose edits make a difference to the file.
    pub fn owners(&self) -> Result<BTreeSet<Author>> {
        let mut owners = BTreeSet::new();
        for author in self.journal.authors() {
            if self.outcome(author)? != Separation::Unchanged {
                owners.insert(author.clone());
            }
        }
        Ok(owners)
    }

    /// Whether HEAD differs from the working file in ways that no step accounts for.
    pub fn has_unexplained_changes(&self) -> bool {
        let woven = self.woven();
        woven.is_some_and(|woven| woven.head_match == HeadMatch::Unexplained)
    }

    /// Whether HEAD is exactly the base with the landed steps.
    pub fn accounts_for_head(&self) -> bool {
        let woven = self.woven();
        woven.is_none_or(|woven| woven.head_match == HeadMatch::Exact)
    }

    /// Whether a line from the first `count` steps was removed by another author, and put back after them.
    pub(super) fn has_line_put_back_after(&self, count: usize) -> bool {
        let woven = self.woven();
        woven.is_some_and(|woven| woven.weave.has_line_put_back_after(count))
    }

    /// Whether the newest step changed or removed a line that `author` added.
    pub fn last_step_overwrote(&self, author: &Author) -> bool {
        let (Some(woven), Some(previous)) = (self.woven(), self.journal.steps.len().checked_sub(2))
        else {
            return false;
        };
        woven.select(author, previous + 1).overwritten > woven.select(author, previous).overwritten
    }

    /// HEAD with all that `author` wrote, whoever has overwritten it since.
    pub fn as_written(&self, author: &Author) -> Result<FileContent> {
        let steps = &self.journal.steps;
        let last = steps
            .iter()
            .rposition(|step| step.by == *author)
            .unwrap_or(0);
        if let Some(woven) = self.woven()
            && let Some(content) = woven
                .versions
                .join(self.store, &woven.select(author, last).lines)?
        {
            return Ok(content);
        }
        Ok(steps[last].after.clone().into())
    }

    /// The writes that bring back the lines that others took from `author`, in order. There are none
    /// if the lines do not make a file, as two binaries do not.
    pub fn undo_overwrites(&self, author: &Author, is_shared: bool) -> Result<Vec<UndoingWrite>> {
        let Some(Woven {
            versions, weave, ..
        }) = self.woven()
        else {
            return Ok(Vec::new());
        };
        let undone = weave.undo_overwrites(&versions.table, author, is_shared);
        let mut writes = Vec::new();
        for run in undone.chunk_by(|one, next| one.by == next.by) {
            let last = &run[run.len() - 1];
            let Some(content) = versions.join(self.store, &last.lines)? else {
                return Ok(Vec::new());
            };
            writes.push(UndoingWrite {
                by: last.by.clone(),
                content,
                removes_lines: run.iter().any(|undone| undone.removes_lines),
                keeps_both: run.iter().any(|undone| undone.keeps_both),
            });
        }
        Ok(writes)
    }

    /// The working file with `author`'s uncommitted changes undone, and everyone else's kept. `None` if
    /// that cannot be worked out.
    pub fn without(&self, author: &Author) -> Result<Option<FileContent>> {
        let head = FileContent::from(self.head.map(Version::from));
        let has_other_owners = self.owners()?.iter().any(|owner| owner != author);
        let Some(woven) = self.woven().filter(|_| has_other_owners) else {
            return Ok(Some(head));
        };
        if woven.head_match == HeadMatch::Exact {
            let weave = &woven.weave;
            let lines =
                weave.text_with(|origin| origin.author != author || weave.is_landed(origin));
            return woven.versions.join(self.store, &lines);
        }
        // HEAD has part of some step, so the author's difference from HEAD is undone as a patch.
        let (Separation::Edited(own), Some(working)) =
            (self.outcome(author)?, self.journal.current())
        else {
            return Ok(None);
        };
        let whole = FileContent::Recorded(working.clone());
        let (Some(own), Some(whole), Some(head)) = (
            own.text(self.store)?,
            whole.text(self.store)?,
            head.text(self.store)?,
        ) else {
            return Ok(None);
        };
        let merged = super::merge(&own, &whole, &head);
        let entry = Entry {
            blob: self.store.checkout.hash_blob(&merged.text)?,
            mode: working.entry.mode,
        };
        Ok((!merged.overlapped).then_some(FileContent::Composed(entry, merged.text)))
    }

    /// The lines that `author` has removed from a file that others have edited too.
    pub fn taken_by(&self, author: &Author) -> TakenLines {
        let mut taken = TakenLines::default();
        if let Some(Woven {
            versions, weave, ..
        }) = self.woven()
        {
            for (line, is_others) in weave.removed_by(author) {
                if versions.table.has_words(line) {
                    taken.add(versions.table.text(line), is_others);
                }
            }
        }
        taken
    }

    /// The base with just these `steps`. `None` if their lines do not make a file.
    pub(super) fn with_steps(&self, steps: &BTreeSet<usize>) -> Result<Option<FileContent>> {
        let Some(woven) = self.woven() else {
            return Ok(None);
        };
        let lines = woven.weave.text_with(|origin| steps.contains(&origin.step));
        woven.versions.join(self.store, &lines)
    }

    pub(super) fn hunks_between(
        &self,
        before: &BTreeSet<usize>,
        after: &BTreeSet<usize>,
    ) -> Vec<[usize; 4]> {
        self.woven()
            .map_or_else(Vec::new, |woven| woven.weave.hunks_between(before, after))
    }

    /// The steps that cannot be merged with others without losing what ties authors together.
    pub(super) fn entangled_steps(&self) -> BTreeSet<usize> {
        let Some(woven) = self.woven() else {
            return BTreeSet::new();
        };
        let mut steps = woven.weave.entangled_steps();
        let last = self.journal.steps.len() - 1;
        let is_ambiguous = |author| woven.is_ambiguous(author, last, &woven.select(author, last));
        if self.journal.authors().into_iter().any(is_ambiguous) {
            steps.extend(woven.weave.tied_steps());
        }
        steps
    }

    /// One for each author.
    pub(super) fn readings(&self) -> Result<Vec<Reading>> {
        let mut readings = Vec::new();
        let Some(woven) = self.woven() else {
            return Ok(readings);
        };
        let last = self.journal.steps.len() - 1;
        for author in self.journal.authors() {
            let selection = woven.select(author, last);
            let content = woven.versions.join(self.store, &selection.lines)?;
            let Selection {
                overwritten_by,
                overwrote,
                depends_on,
                ..
            } = &selection;
            readings.push(Reading {
                author: author.clone(),
                file: content.map(|content| content.entry()),
                tied_to: [overwritten_by, overwrote, depends_on]
                    .map(|authors| authors.iter().copied().cloned().collect()),
                created_or_removed_by: self.creator_or_remover(author).cloned(),
                doubts: self.doubts(woven, author, last, &selection, true),
                head_match: woven.head_match,
                owners_of_lines: woven.weave.owners_of_lines(),
            });
        }
        Ok(readings)
    }

    /// The author whose commit made HEAD what it is, and the last step in that commit, unless the
    /// journal has noted it already.
    pub fn newly_landed(&self) -> Option<(Author, usize)> {
        let woven = self.woven()?;
        if woven.head_match == HeadMatch::Exact {
            return None;
        }
        let Woven {
            versions, weave, ..
        } = woven;
        let mut candidates = Vec::new();
        for author in self.journal.authors() {
            candidates.extend(
                self.journal
                    .steps_involving(author)
                    .map(|step| (step, author)),
            );
        }
        candidates.sort();
        for (last, author) in candidates.into_iter().rev() {
            let text = weave.text_with(|origin| {
                weave.is_landed(origin) || (origin.author == author && origin.step <= last)
            });
            if versions.is_same_file(&text, versions.lines_of(self.head)) {
                return Some((author.clone(), last));
            }
        }
        None
    }

    fn outcome_after(&self, author: &Author, last: usize) -> Result<Separation> {
        let separation = match (&self.recent, self.journal.steps.get(last)) {
            (Some(recent), _) => {
                recent.outcome(author, last, || self.separate(recent.woven(), author, last))?
            }
            (None, Some(step)) if step.by == *author => {
                Separation::Edited(step.after.clone().into())
            }
            (None, _) => Separation::Unchanged,
        };
        Ok(match separation {
            Separation::Edited(content) if content.entry() == self.head => Separation::Unchanged,
            other => other,
        })
    }

    fn separate(&self, woven: &Woven<'_>, author: &Author, last: usize) -> Result<Separation> {
        let owned = |authors: BTreeSet<&Author>| authors.into_iter().cloned().collect();
        let mut selection = woven.select(author, last);
        if !selection.overwritten_by.is_empty() {
            return Ok(Separation::Overwritten(owned(selection.overwritten_by)));
        }
        let content = woven.versions.join(self.store, &selection.lines)?;
        if matches!(content, Some(FileContent::Composed(..))) {
            selection.overwrote.extend(self.creator_or_remover(author));
        }
        if !selection.overwrote.is_empty() {
            return Ok(Separation::OverwroteOthers(owned(selection.overwrote)));
        }
        let Some(content) = content else {
            return Ok(Separation::OverwroteOthers([Author::Unowned].into()));
        };
        let is_composed = matches!(content, FileContent::Composed(..));
        if self
            .doubts(woven, author, last, &selection, is_composed)
            .contains(&true)
        {
            selection.depends_on.extend(self.journal.authors());
            selection.depends_on.remove(author);
        }
        if !selection.depends_on.is_empty() {
            return Ok(Separation::Interleaved(owned(selection.depends_on)));
        }
        Ok(Separation::Edited(content))
    }

    /// The result of each check of whether `selection` is what the author meant.
    fn doubts<'w>(
        &self,
        woven: &Woven<'w>,
        author: &Author,
        last: usize,
        selection: &Selection<'w>,
        is_composed: bool,
    ) -> [bool; 4] {
        let table = &woven.versions.table;
        [
            woven.is_ambiguous(author, last, selection),
            !woven.weave.is_well_nested(table, author, last),
            woven.weave.misses_removal(table, author),
            is_composed && self.is_badly_joined(woven, selection),
        ]
    }

    /// Where the same lines were moved and changed by several authors, their positions may not add up.
    fn is_badly_joined(&self, woven: &Woven<'_>, selection: &Selection<'_>) -> bool {
        let Woven {
            versions, weave, ..
        } = woven;
        let real = [self.head, self.journal.last()].map(|entry| versions.lines_of(entry));
        weave.has_moves() && !seams::looks_like(&versions.table, &selection.lines, real)
    }

    /// The other author without whose change `author`'s lines make no sense: the operator who created
    /// the file, or anyone who removed it before `author` wrote it anew.
    fn creator_or_remover(&self, author: &Author) -> Option<&'a Author> {
        let steps = &self.journal.steps;
        let step = if self.head.is_none() {
            steps
                .iter()
                .find(|step| step.is_open())
                .filter(|step| step.by == Author::Unowned)?
        } else {
            let is_rewritten = |pair: &&[Step]| {
                pair[0].is_open()
                    && pair[0].after.is_none()
                    && pair[1].is_open()
                    && pair[1].by == *author
            };
            &steps.windows(2).find(is_rewritten)?[0]
        };
        Some(&step.by).filter(|by| *by != author)
    }
}
