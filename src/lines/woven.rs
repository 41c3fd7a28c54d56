//! Weaves a whole journal, and finds HEAD in the result.

use std::collections::BTreeSet;

use super::diff::TieBreak;
use super::versions::TokenizedVersions;
use super::weave::{Selection, Weave, WeaveStep};
use crate::error::Result;
use crate::model::{Author, Entry, Journal, Step, StepKind, Version};
use crate::state::FileVersions;

pub struct Woven<'a> {
    pub versions: TokenizedVersions,
    pub weave: Weave<'a>,
    /// The weave with ties broken the other way, if there were any.
    alternative: Option<Weave<'a>>,
    pub head_match: HeadMatch,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HeadMatch {
    /// HEAD is the base with the landed steps.
    Exact,
    /// HEAD has some other choice of the journal's changes.
    OtherChoice,
    /// HEAD differs from the working file in ways that no step accounts for.
    Unexplained,
}

impl<'a> Woven<'a> {
    pub fn new(store: FileVersions<'_>, journal: &'a Journal, head: Option<Entry>) -> Result<Self> {
        let all = journal.versions().cloned().chain(head.map(Version::from));
        let versions = TokenizedVersions::read(store, all.collect())?;
        let (weave, head_match) = weave_journal(&versions, journal, head, TieBreak::Lowest);
        let alternative = (!weave.tied_steps().is_empty())
            .then(|| weave_journal(&versions, journal, head, TieBreak::Highest).0);
        Ok(Self {
            versions,
            weave,
            alternative,
            head_match,
        })
    }

    pub fn select(&self, author: &Author, last: usize) -> Selection<'a> {
        self.weave
            .select(author, last, self.versions.no_last_newline)
    }

    /// Whether an equally good alignment gives `author` another file than `selection`.
    pub fn is_ambiguous(&self, author: &Author, last: usize, selection: &Selection<'a>) -> bool {
        self.alternative.as_ref().is_some_and(|weave| {
            let other = weave.select(author, last, self.versions.no_last_newline);
            !self.versions.is_same_file(&other.lines, &selection.lines)
        })
    }
}

fn weave_journal<'a>(
    versions: &TokenizedVersions,
    journal: &'a Journal,
    head: Option<Entry>,
    tie_break: TieBreak,
) -> (Weave<'a>, HeadMatch) {
    let head = versions.lines_of(head);
    let gives_head = |weave: &Weave<'a>| {
        versions.is_same_file(&weave.text_with(|origin| weave.is_landed(origin)), head)
    };
    let mut weave = weave_steps(versions, journal, tie_break, |step| &step.landed);
    // A hunk keeps clear of uncommitted changes only, so a commit can shift it. Then the weave that
    // the commit was read from is the one that gives HEAD.
    if !gives_head(&weave) && journal.steps.iter().any(|step| !step.landed.is_empty()) {
        static NOBODY: BTreeSet<Author> = BTreeSet::new();
        let mut earlier = weave_steps(versions, journal, tie_break, |_| &NOBODY);
        earlier.set_landed(journal.steps.iter().map(|step| &step.landed).collect());
        if gives_head(&earlier) {
            weave = earlier;
        }
    }
    let head_match = if gives_head(&weave) {
        weave.assume_head();
        HeadMatch::Exact
    } else if weave.align_head(&versions.table, head) {
        HeadMatch::Unexplained
    } else {
        HeadMatch::OtherChoice
    };
    (weave, head_match)
}

fn weave_steps<'a>(
    versions: &TokenizedVersions,
    journal: &'a Journal,
    tie_break: TieBreak,
    landed: impl Fn(&'a Step) -> &'a BTreeSet<Author>,
) -> Weave<'a> {
    let mut weave = Weave::new(
        &versions.table,
        versions.lines_of(journal.entry_before(0)),
        tie_break,
    );
    let mut latest_session = &Author::Unowned;
    for step in &journal.steps {
        let is_formatting = step.form == StepKind::Formatting;
        if step.by != Author::Unowned {
            latest_session = &step.by;
        }
        let step = WeaveStep {
            text: versions.lines_of(step.entry()),
            // Unowned formatting of committed lines goes with the edits of the latest session.
            author: if is_formatting {
                latest_session
            } else {
                &step.by
            },
            is_formatting,
            hint: &step.hint,
            hunks: &step.hunks,
            landed: landed(step),
        };
        weave.apply(&versions.table, &step);
    }
    weave
}
