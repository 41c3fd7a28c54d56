//! The steps by which a file has come to differ from HEAD.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::{EditHint, Entry, FileStamp, SessionId, Worker};

/// Past this many steps, older ones are merged.
const MAX_STEPS: usize = 32;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Author {
    Session(SessionId),
    /// The operator, or a writer of whom there is no evidence.
    Unowned,
}

impl Author {
    pub fn session(&self) -> Option<&SessionId> {
        match self {
            Self::Session(id) => Some(id),
            Self::Unowned => None,
        }
    }
}

impl From<&SessionId> for Author {
    fn from(id: &SessionId) -> Self {
        Self::Session(id.clone())
    }
}

impl Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Session(id) => write!(f, "session {id}"),
            Self::Unowned => f.write_str("no recorded session"),
        }
    }
}

/// Whether a step did nothing but format the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    Edit,
    /// Not known yet: hooks run no formatter, so the next verb or commit finds out.
    #[serde(rename = "unasked")]
    Unchecked,
    /// Like `Unchecked`, and the only evidence of the author is that it ran rustfmt.
    #[serde(rename = "presumed")]
    PresumedFormatting,
    Formatting,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub by: Author,
    /// Which of the session's agents made it, or may have if it is unconfirmed.
    #[serde(default, skip_serializing_if = "Worker::is_main")]
    pub worker: Worker,
    /// The sessions that made it and handed it on, earliest first.
    pub via: Vec<SessionId>,
    /// `None` when the step removed the file.
    pub after: Option<Version>,
    pub form: StepKind,
    /// The authors whose part of the step is committed. Only formatting has parts other than its
    /// author's: what it does to an uncommitted line belongs to that line's author.
    pub landed: BTreeSet<Author>,
    #[serde(default, skip_serializing_if = "EditHint::is_empty")]
    pub hint: EditHint,
    /// For a step that stands for many, the hunks that those had: the start and end of each in the
    /// lines before, and in the lines after. Hunks that do not fit the two versions have no effect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hunks: Vec<[usize; 4]>,
}

impl Step {
    pub fn new(by: Author, after: Option<Version>, form: StepKind) -> Self {
        Self {
            by,
            worker: Worker::Main,
            via: Vec::new(),
            after,
            form,
            landed: BTreeSet::new(),
            hint: EditHint::default(),
            hunks: Vec::new(),
        }
    }

    pub fn entry(&self) -> Option<Entry> {
        self.after.as_ref().map(|version| version.entry)
    }

    /// Whether the step is still uncommitted.
    pub fn is_open(&self) -> bool {
        !self.landed.contains(&self.by)
    }

    /// Whether both steps would be committed together, or have been.
    pub fn has_same_maker(&self, other: &Self) -> bool {
        self.by == other.by && self.worker == other.worker && self.landed == other.landed
    }

    /// Whether nothing is lost by forgetting the version between this step and the `next`.
    fn can_merge_with(&self, next: &Self) -> bool {
        let is_same_work = self.has_same_maker(next) && self.via == next.via;
        let are_committed = !self.is_open() && !next.is_open();
        // A diff of a step that stands for many may not find the hunks that it has stored.
        (is_same_work || are_committed)
            && self.hunks.is_empty()
            && next.hunks.is_empty()
            && self.form != StepKind::Formatting
            && next.form != StepKind::Formatting
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Journal {
    /// The file before the first step.
    pub base: Option<Version>,
    /// What HEAD held at the path when the journal last followed it.
    pub head: Option<Entry>,
    pub steps: Vec<Step>,
    /// The working file's stamp when it was last read, if any later write would have changed it.
    pub seen: Option<FileStamp>,
    /// HEAD's version, formatted, if tama is committing that ahead of this session's edits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reformatting: Option<(SessionId, Entry)>,
    /// Twice the number of steps that the last compaction left.
    #[serde(default)]
    pub compact_above: usize,
    /// A cache of the digests of the lines that steps inserted; see `lines/overwritten.rs`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inserted_lines: BTreeMap<String, Option<Vec<u32>>>,
    /// The command that last wrote the file without naming it, if it is plain enough to be run again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generator: Option<String>,
    /// The session for which `tama try --keep` made the file, if nothing has changed it since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub regenerated_for: Option<SessionId>,
    /// The session whose rename was put before the other steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renamed_by: Option<SessionId>,
}

impl Journal {
    pub fn at(head: Option<Entry>) -> Self {
        Self {
            base: head.map(Version::from),
            head,
            steps: Vec::new(),
            seen: None,
            reformatting: None,
            compact_above: 0,
            inserted_lines: BTreeMap::new(),
            generator: None,
            regenerated_for: None,
            renamed_by: None,
        }
    }

    pub fn is_due_for_compaction(&self) -> bool {
        self.steps.len() > MAX_STEPS.max(self.compact_above)
    }

    /// The file before step `index`; past the last step, the file as it is.
    pub fn before(&self, index: usize) -> Option<&Version> {
        index
            .checked_sub(1)
            .map_or(&self.base, |previous| &self.steps[previous].after)
            .as_ref()
    }

    pub fn entry_before(&self, index: usize) -> Option<Entry> {
        self.before(index).map(|version| version.entry)
    }

    /// The steps that can change `author`'s version of the file: its own, and anyone's formatting.
    pub fn steps_involving(&self, author: &Author) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.steps.len()).filter(move |index| {
            let step = &self.steps[*index];
            step.by == *author || step.form == StepKind::Formatting
        })
    }

    /// The file as its newest step left it.
    pub fn current(&self) -> Option<&Version> {
        self.before(self.steps.len())
    }

    pub fn last(&self) -> Option<Entry> {
        self.current().map(|version| version.entry)
    }

    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        self.base
            .iter()
            .chain(self.steps.iter().flat_map(|step| &step.after))
    }

    /// The authors of uncommitted steps.
    pub fn authors(&self) -> BTreeSet<&Author> {
        self.steps
            .iter()
            .filter(|step| step.is_open())
            .map(|step| &step.by)
            .collect()
    }

    /// Whether all steps are one author's, and none is committed.
    pub fn has_one_author(&self) -> bool {
        let is_first_authors = |step: &Step| step.by == self.steps[0].by && step.landed.is_empty();
        self.steps.iter().all(is_first_authors)
    }

    /// Whether its uncommitted steps were made by several of a session's agents.
    pub fn has_several_workers(&self) -> bool {
        let open = self.steps.iter().filter(|step| step.is_open());
        open.map(|step| &step.worker).collect::<BTreeSet<_>>().len() > 1
    }

    pub fn sessions(&self) -> impl Iterator<Item = &SessionId> {
        self.authors().into_iter().filter_map(Author::session)
    }

    /// Whether the first step, if it is `session`'s, is all that its sources make of the file.
    pub fn is_regenerated_for(&self, session: &SessionId) -> bool {
        self.regenerated_for.as_ref() == Some(session) && self.entry_before(0) == self.head
    }

    /// The first step, if tama has put it before the others for `session`, and it is all of that session's work.
    /// Later steps may rewrite its lines, and yet take nothing from it.
    pub fn step_put_first_for(&self, session: &SessionId) -> Option<&Step> {
        let (first, later) = self.steps.split_first()?;
        let is_own = |step: &Step| step.by.session() == Some(session) && step.is_open();
        let was_put_first = [&self.regenerated_for, &self.renamed_by]
            .iter()
            .any(|by| by.as_ref() == Some(session));
        let has_more = later
            .iter()
            .any(|step| is_own(step) && step.form != StepKind::Formatting);
        (was_put_first && is_own(first) && !has_more && self.entry_before(0) == self.head)
            .then_some(first)
    }

    pub fn has_edits_of(&self, session: &SessionId) -> bool {
        self.last_step_of(session).is_some()
    }

    pub fn last_step_of(&self, session: &SessionId) -> Option<usize> {
        self.steps
            .iter()
            .rposition(|step| step.is_open() && step.by.session() == Some(session))
    }

    /// The sessions whose edits `session` was handed and has not yet committed.
    pub fn coauthors_of(&self, session: &SessionId) -> impl Iterator<Item = &SessionId> {
        let own = self
            .steps
            .iter()
            .filter(move |step| step.is_open() && step.by.session() == Some(session));
        own.flat_map(|step| &step.via)
            .filter(move |earlier| *earlier != session)
    }

    /// Adds `step`. One that only undoes unowned steps, as popping a stash does, removes those instead.
    pub fn push(&mut self, step: Step) {
        self.regenerated_for = None;
        match self.first_step_undone_by(&step) {
            Some(index) => self.steps.truncate(index),
            None => self.steps.push(step),
        }
        if self.steps.len() > MAX_STEPS
            && let Some(index) = self
                .steps
                .windows(2)
                .position(|pair| pair[0].can_merge_with(&pair[1]))
        {
            self.steps.remove(index);
            self.steps[index].form = StepKind::Edit;
        }
    }

    fn first_step_undone_by(&self, step: &Step) -> Option<usize> {
        // An edit tool that cuts whole lines may be about to paste them, and they must keep their author.
        if !step.hint.is_empty() {
            return None;
        }
        self.length_before_edits_of(&Author::Unowned, step.entry())
    }

    /// How many steps there were when the file was `entry`, if only `author` has edited it since.
    pub fn length_before_edits_of(&self, author: &Author, entry: Option<Entry>) -> Option<usize> {
        let is_undoable = |step: &&Step| step.by == *author && step.landed.is_empty();
        let undoable = self.steps.iter().rev().take_while(is_undoable).count();
        (self.steps.len() - undoable..self.steps.len())
            .find(|index| self.entry_before(*index) == entry)
    }

    /// Gives the newest step, which tama made for its author, to the agent that made that author's step before.
    pub fn inherit_worker(&mut self) {
        if let Some((newest, earlier)) = self.steps.split_last_mut()
            && let Some(previous) = earlier.iter().rfind(|step| step.by == newest.by)
        {
            newest.worker = previous.worker.clone();
        }
    }

    /// Notes that HEAD has taken `author`'s edits, through step `last`.
    pub fn land(&mut self, author: &Author, last: usize) {
        for step in self.steps[..=last]
            .iter_mut()
            .filter(|step| step.by == *author || step.form == StepKind::Formatting)
        {
            step.landed.insert(author.clone());
        }
    }

    /// Forgets the first `count` steps, which HEAD has whole.
    pub fn drop_first(&mut self, count: usize) {
        self.base = self.before(count).cloned();
        self.steps.drain(..count);
    }

    /// Replaces the steps of `long` with those of `short`, if this is still `long` with some more steps.
    pub fn replace_start(&mut self, long: &Self, short: Self) {
        if self.base == long.base && self.head == long.head && self.steps.starts_with(&long.steps) {
            self.steps.splice(..long.steps.len(), short.steps);
            self.base = short.base;
            self.compact_above = short.compact_above;
        }
    }

    /// Makes `from`'s uncommitted steps `to`'s.
    pub fn pass(&mut self, from: &Author, to: &SessionId) {
        for step in self
            .steps
            .iter_mut()
            .filter(|step| step.by == *from && step.is_open())
        {
            step.via.extend(from.session().cloned());
            step.by = to.into();
            step.landed.remove(&step.by);
            if step.form == StepKind::PresumedFormatting {
                step.form = StepKind::Unchecked;
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// What Git makes of the bytes.
    pub entry: Entry,
    /// Of the bytes on disk; `None` when Git's own object is the record.
    pub sha256: Option<String>,
}

impl From<Entry> for Version {
    fn from(entry: Entry) -> Self {
        Self {
            entry,
            sha256: None,
        }
    }
}
