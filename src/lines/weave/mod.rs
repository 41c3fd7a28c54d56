//! The weave: every line that a file has held, in order, with who added it and who removed it.
//!
//! Say HEAD has `a b c`. The operator replaces `b` with `B`, and a session then adds `x` below it:
//!
//! | Line | Added by | Removed by | HEAD | Working file | Session's commit | Operator's commit |
//! |------|----------|------------|------|--------------|------------------|-------------------|
//! | `a`  |          |            | `a`  | `a`          | `a`              | `a`               |
//! | `b`  |          | operator   | `b`  |              | `b`              |                   |
//! | `B`  | operator |            |      | `B`          |                  | `B`               |
//! | `x`  | session  |            |      | `x`          | `x`              |                   |
//! | `c`  |          |            | `c`  | `c`          | `c`              | `c`               |
//!
//! Every version is a selection of rows. So neighbouring changes come apart here, where a three-way
//! merge reports a conflict.
//!
//! A row is a [`Slot`], which shows a [`Line`]. A moved line has a slot at each of its places. Had the
//! session moved `B` to the end, `b` and `B` would each get a second slot there: the session's commit
//! would be `a c b`, and the operator's still `a B c`.
//!
//! `apply` adds a step, asking `overlap` where its hunks go and `moves` which lines are not new.
//! `head` finds HEAD's rows, `select` reads an author's version, and `nesting` checks it.
//! `overwrites` brings back an author's lines that others have changed, and `merging` serves
//! compaction.

mod apply;

mod head;
mod merging;
mod moves;
mod nesting;
mod overlap;
mod overwrites;
mod select;

use std::collections::BTreeSet;
use std::ops::Range;

use imara_diff::Token;

pub use apply::WeaveStep;
pub use select::Selection;

use self::nesting::Nesting;
use super::diff::TieBreak;
use super::table::LineTable;
use crate::model::Author;

/// Who made a change, and in which step. In a formatting step that is the owner of the formatted line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin<'a> {
    pub step: usize,
    pub author: &'a Author,
}

#[derive(Debug, Clone)]
struct Line<'a> {
    text: Token,
    /// Its index, or the identity of the line that it is a rewrite of: a renamed function is the same block.
    identity: usize,
    /// The blocks that it has been in, oldest first.
    nesting: Vec<Nesting<'a>>,
    /// `None` for a line of the base.
    added: Option<Origin<'a>>,
    removed: Option<Origin<'a>>,
    /// Oldest first.
    moves: Vec<Move<'a>>,
    /// Another author's removal from the middle of the block that this line was removed with.
    removed_around: Option<Origin<'a>>,
    /// Another author's block, of which the removal or move of this line took only a part.
    cut_from: Option<Origin<'a>>,
    in_head: bool,
}

/// A line was removed and put back, in one step or two, at any place.
#[derive(Debug, Clone, Copy)]
struct Move<'a> {
    /// The removal, if it was an earlier step. A line that only went along with its block has none.
    taken: Option<Origin<'a>>,
    placed: Origin<'a>,
    /// Another author's change, without which the move is not the same.
    needs: Option<Origin<'a>>,
}

#[derive(Debug, Clone, Copy)]
struct Slot<'a> {
    /// An index into [`Weave::lines`].
    line: usize,
    moved_in: Option<Origin<'a>>,
    moved_out: Option<Origin<'a>>,
    /// Another author's block, in the middle of which this slot was inserted.
    inside: Option<Origin<'a>>,
    in_head: bool,
}

#[derive(Clone)]
pub struct Weave<'a> {
    lines: Vec<Line<'a>>,
    slots: Vec<Slot<'a>>,
    /// For each step, the authors whose part of it is committed.
    landed: Vec<&'a BTreeSet<Author>>,
    tie_break: TieBreak,
    tied_steps: BTreeSet<usize>,
}

impl<'a> Weave<'a> {
    pub fn new(table: &LineTable, base: &[Token], tie_break: TieBreak) -> Self {
        let mut weave = Self {
            lines: Vec::with_capacity(base.len()),
            slots: Vec::new(),
            landed: Vec::new(),
            tie_break,
            tied_steps: BTreeSet::new(),
        };
        weave.slots = base
            .iter()
            .map(|text| weave.new_line(*text, None))
            .collect();
        weave.record_nesting(table, None);
        weave
    }

    /// The steps in which some hunk had several equally good positions.
    pub fn tied_steps(&self) -> &BTreeSet<usize> {
        &self.tied_steps
    }

    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    /// Replaces what each step said of whose part is committed.
    pub fn set_landed(&mut self, landed: Vec<&'a BTreeSet<Author>>) {
        self.landed = landed;
    }

    pub fn is_landed(&self, origin: Origin<'_>) -> bool {
        let landed = self.landed.get(origin.step);
        landed.is_some_and(|authors| authors.contains(origin.author))
    }

    fn uncommitted(&self, origin: Option<Origin<'a>>) -> Option<Origin<'a>> {
        origin.filter(|origin| !self.is_landed(*origin))
    }

    /// Records a line, and returns a slot for the caller to insert.
    fn new_line(&mut self, text: Token, added: Option<Origin<'a>>) -> Slot<'a> {
        self.lines.push(Line {
            text,
            identity: self.lines.len(),
            nesting: Vec::new(),
            added,
            removed: None,
            moves: Vec::new(),
            removed_around: None,
            cut_from: None,
            in_head: false,
        });
        Slot {
            line: self.lines.len() - 1,
            moved_in: None,
            moved_out: None,
            inside: None,
            in_head: false,
        }
    }

    fn line_at(&self, slot: usize) -> &Line<'a> {
        &self.lines[self.slots[slot].line]
    }

    fn texts(&self, slots: &[usize]) -> Vec<Token> {
        slots.iter().map(|slot| self.line_at(*slot).text).collect()
    }

    /// Whether the working file has this slot, as of the last step applied.
    fn is_live(&self, slot: usize) -> bool {
        self.slots[slot].moved_out.is_none() && self.line_at(slot).removed.is_none()
    }

    fn live_slots(&self) -> Vec<usize> {
        (0..self.slots.len())
            .filter(|slot| self.is_live(*slot))
            .collect()
    }

    /// The slots between the live lines on either side of the lines `range` of the working file.
    fn span(&self, live: &[usize], range: &Range<usize>) -> Range<usize> {
        let start = range
            .start
            .checked_sub(1)
            .map_or(0, |above| live[above] + 1);
        start..live.get(range.end).copied().unwrap_or(self.slots.len())
    }

    /// Inserts each slot above the slot with the given index. One never goes above the one before it.
    fn insert(&mut self, new: Vec<(usize, Slot<'a>)>) {
        let old = std::mem::take(&mut self.slots);
        let mut copied = 0;
        for (above, slot) in new {
            let above = above.max(copied);
            self.slots.extend_from_slice(&old[copied..above]);
            self.slots.push(slot);
            copied = above;
        }
        self.slots.extend_from_slice(&old[copied..]);
    }

    /// The authors of a slot's uncommitted changes. Slots that agree in this are in the same versions.
    fn owners_of(&self, slot: usize) -> [Option<&'a Author>; 4] {
        let (line, slot) = (self.line_at(slot), self.slots[slot]);
        [line.added, line.removed, slot.moved_in, slot.moved_out]
            .map(|origin| self.uncommitted(origin).map(|origin| origin.author))
    }

    /// Moves the first slot of each owner's run to the end of that run, if all of them have this text.
    /// With `-` for a blank line, one author's `- x` and another's `- y` become `x -` and `y -`.
    fn rotate_runs(&self, slots: &mut [usize], text: Token) -> bool {
        for run in slots.chunk_by_mut(|a, b| self.owners_of(*a) == self.owners_of(*b)) {
            if self.line_at(run[0]).text != text {
                return false;
            }
            run.rotate_left(1);
        }
        true
    }
}

/// The weave as one author finds it, about to change it.
#[derive(Clone, Copy)]
struct Writer<'w, 'a> {
    weave: &'w Weave<'a>,
    table: &'w LineTable,
    author: &'a Author,
}
