//! The differences between two texts, and the positions that each difference could have.
//!
//! Among repeated lines, an insertion or a removal can *slide*. Both of these turn the same text
//! into the same other text:
//!
//! ```text
//! + #[test]            #[test]
//! + fn new() {}      + fn new() {}
//!   #[test]          + #[test]
//!   fn old() {}        fn old() {}
//! ```

use std::ops::Range;

use imara_diff::Token;

use super::indent::IndentScore;
use super::patience;
use super::table::LineTable;

/// A hunk slides up by no more lines than this, as in Git.
const MAX_SLIDE: usize = 100;

/// Lines `before` of one text became lines `after` of the next.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    pub before: Range<usize>,
    pub after: Range<usize>,
}

/// Which of several equally good positions a hunk gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TieBreak {
    Highest,
    Lowest,
}

#[derive(Clone, Copy)]
pub struct TextPair<'a> {
    pub table: &'a LineTable,
    pub before: &'a [Token],
    pub after: &'a [Token],
}

impl<'a> TextPair<'a> {
    /// `hunk` and the positions above it that it can slide to without touching the `previous` hunk.
    pub fn positions(self, hunk: Hunk, previous: Option<&Hunk>) -> Vec<Hunk> {
        let mut positions = vec![hunk.clone()];
        if !hunk.before.is_empty() && !hunk.after.is_empty() {
            return positions;
        }
        let (text, lines) = self.changed_lines(&hunk);
        let room = hunk.before.start - previous.map_or(0, |previous| previous.before.end + 1);
        for up in 1..=room.min(MAX_SLIDE) {
            if text[lines.start - up] != text[lines.end - up] {
                break;
            }
            positions.push(Hunk {
                before: hunk.before.start - up..hunk.before.end - up,
                after: hunk.after.start - up..hunk.after.end - up,
            });
        }
        positions
    }

    /// Those of `positions` that begin least indented. The others begin in the body of a block.
    pub fn outermost(self, mut positions: Vec<Hunk>) -> Vec<Hunk> {
        keep_cheapest(&mut positions, |hunk| {
            let (text, lines) = self.changed_lines(hunk);
            text[lines]
                .iter()
                .find_map(|line| self.table.shape(*line).indent)
        });
        positions
    }

    /// The lines that `hunk` inserts, or else those that it removes, and the text that they are in.
    pub fn changed_lines(self, hunk: &Hunk) -> (&'a [Token], Range<usize>) {
        if hunk.after.is_empty() {
            (self.before, hunk.before.clone())
        } else {
            (self.after, hunk.after.clone())
        }
    }

    /// Those of `positions` that the indent heuristic ranks first. There is at least one.
    pub fn best_by_indent(self, positions: Vec<Hunk>) -> Vec<Hunk> {
        if positions.len() == 1 {
            return positions;
        }
        let score = |hunk: &Hunk| {
            let (text, lines) = self.changed_lines(hunk);
            IndentScore::of(self.table, text, &lines)
        };
        let best = positions.iter().map(score).min_by(|a, b| a.compare(*b));
        let is_best = |hunk: &Hunk| best.is_some_and(|best| score(hunk).compare(best).is_eq());
        positions.into_iter().filter(is_best).collect()
    }

    /// The hunks that a step has `stored`, if they turn the one text into the other.
    pub fn stored_hunks(self, stored: &[[usize; 4]]) -> Option<Vec<Hunk>> {
        let mut hunks: Vec<Hunk> = Vec::new();
        let (mut old, mut new) = (0, 0);
        for [from, to, first, last] in stored.iter().copied() {
            // Two insertions at one place have no order.
            let is_repeat = hunks.last().is_some_and(|hunk| hunk.before == (to..to));
            let are_in_order = from <= to && first <= last && !is_repeat;
            if !are_in_order || self.before.get(old..from)? != self.after.get(new..first)? {
                return None;
            }
            hunks.push(Hunk {
                before: from..to,
                after: first..last,
            });
            (old, new) = (to, last);
        }
        (!hunks.is_empty() && self.before.get(old..)? == self.after.get(new..)?).then_some(hunks)
    }

    /// The hunks, each where `cost` is least, and among such positions where Git would put it.
    pub fn cheapest_hunks(self, cost: impl Fn(&Hunk) -> usize) -> Vec<Hunk> {
        let mut hunks = Vec::new();
        for hunk in patience::lowest_hunks(self) {
            let mut positions = self.positions(hunk, hunks.last());
            keep_cheapest(&mut positions, &cost);
            hunks.push(self.best_by_indent(positions).swap_remove(0));
        }
        hunks
    }
}

pub fn keep_cheapest<C: Ord>(positions: &mut Vec<Hunk>, cost: impl Fn(&Hunk) -> C) {
    if positions.len() > 1 {
        let least = positions.iter().map(&cost).min();
        positions.retain(|hunk| Some(cost(hunk)) == least);
    }
}

/// The hunks that `git diff --patience` would show.
pub fn hunks(table: &LineTable, before: &[Token], after: &[Token]) -> Vec<Hunk> {
    let pair = TextPair {
        table,
        before,
        after,
    };
    pair.cheapest_hunks(|_| 0)
}
