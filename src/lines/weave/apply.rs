//! Adds one step to the weave.

use std::collections::BTreeSet;

use imara_diff::Token;

use super::moves::{Insertion, NewLine};
use super::overlap::{Direction, Overlap};
use super::{Origin, Weave, Writer};
use crate::lines::diff::{Hunk, TextPair, TieBreak, keep_cheapest};
use crate::lines::patience;
use crate::lines::table::LineTable;
use crate::model::{Author, EditHint};

/// An earlier change slides by no more lines than this to make way for a later one.
const MAX_MAKE_WAY: usize = 8;

pub struct WeaveStep<'s, 'a> {
    /// The file after the step.
    pub text: &'s [Token],
    pub author: &'a Author,
    /// What a formatter does to an uncommitted line counts as its owner's change.
    pub is_formatting: bool,
    pub hint: &'s EditHint,
    /// See [`Step::hunks`](crate::model::Step::hunks).
    pub hunks: &'s [[usize; 4]],
    /// The authors whose part of the step is committed.
    pub landed: &'a BTreeSet<Author>,
}

impl<'a> Weave<'a> {
    pub fn apply(&mut self, table: &LineTable, step: &WeaveStep<'_, 'a>) {
        let mut origin = Origin {
            step: self.landed.len(),
            author: step.author,
        };
        self.landed.push(step.landed);
        // The first line stands for the file's existence, so its adder created the file.
        if step.is_formatting
            && !self.slots.is_empty()
            && let Some(creator) = self.line_at(0).added
        {
            origin.author = creator.author;
        }

        let hunks = self.place_hunks(table, step, origin.author);
        let mut insertions = self.remove_lines(table, step, origin, &hunks);
        self.writer(table, origin.author)
            .find_moves(&mut insertions, step.text, origin.step);
        self.insert_lines(insertions, step.is_formatting);
        self.record_nesting(table, Some(origin));
    }

    pub(super) fn writer<'w>(&'w self, table: &'w LineTable, author: &'a Author) -> Writer<'w, 'a> {
        Writer {
            weave: self,
            table,
            author,
        }
    }

    /// Diffs the step, and gives each hunk its position: at the edge of a block, as clear of earlier
    /// changes as can be, then where the indent heuristic puts it, then where the edit tool did.
    fn place_hunks(
        &mut self,
        table: &LineTable,
        step: &WeaveStep<'_, 'a>,
        author: &'a Author,
    ) -> Vec<Hunk> {
        let mut live = self.live_slots();
        let pair = TextPair {
            table,
            before: &self.texts(&live),
            after: step.text,
        };
        if let Some(hunks) = pair.stored_hunks(step.hunks) {
            return hunks;
        }
        let is_hinted = |hunk: &Hunk| {
            let (text, lines) = pair.changed_lines(hunk);
            step.hint
                .names(text[lines].iter().map(|line| table.text(*line)))
        };
        let lowest = patience::lowest_hunks(pair);
        let mut previous = None;
        for hunk in &lowest {
            let positions = pair.outermost(pair.positions(hunk.clone(), previous.replace(hunk)));
            if hunk.after.is_empty() && self.make_way(table, author, &live, &positions) {
                live = self.live_slots();
            }
        }

        let mut hunks = Vec::new();
        for hunk in lowest {
            let mut positions = pair.outermost(pair.positions(hunk, hunks.last()));
            let writer = self.writer(table, author);
            keep_cheapest(&mut positions, |hunk| {
                writer.fit(&live, hunk, step.text).cost
            });
            positions = pair.best_by_indent(positions);
            keep_cheapest(&mut positions, |hunk| !is_hinted(hunk));
            if positions.len() > 1 {
                self.tied_steps.insert(self.landed.len() - 1);
            }
            hunks.push(positions.swap_remove(match self.tie_break {
                TieBreak::Lowest => 0,
                TieBreak::Highest => positions.len() - 1,
            }));
        }
        hunks
    }

    /// If a removal cuts into an earlier change at all of its `positions`, tries to slide that change
    /// out of the way. Returns whether it did.
    fn make_way(
        &mut self,
        table: &LineTable,
        author: &'a Author,
        live: &[usize],
        positions: &[Hunk],
    ) -> bool {
        let obstacles = |weave: &Self, live: &[usize]| -> Option<BTreeSet<usize>> {
            let writer = weave.writer(table, author);
            positions
                .iter()
                .map(|hunk| writer.fit(live, hunk, &[]).obstacle())
                .collect()
        };
        let Some(in_the_way) = obstacles(self, live) else {
            return false;
        };
        // A removal of nothing but uncommitted lines is taken to mean those very lines.
        let writer = self.writer(table, author);
        let removed = &live[positions[0].before.clone()];
        if !removed.iter().any(|slot| writer.is_committed(*slot)) {
            return false;
        }
        let original = self.slots.clone();
        for obstacle in in_the_way {
            for direction in [Direction::Up, Direction::Down] {
                let mut slot = obstacle;
                for _ in 0..MAX_MAKE_WAY {
                    let Some(slid) = self.slide(table, author, slot, direction) else {
                        break;
                    };
                    if obstacles(self, &self.live_slots()).is_none() {
                        return true;
                    }
                    slot = slid;
                }
                if slot != obstacle {
                    self.slots.clone_from(&original);
                }
            }
        }
        false
    }

    /// Marks the lines that `hunks` remove, and returns what they insert.
    fn remove_lines(
        &mut self,
        table: &LineTable,
        step: &WeaveStep<'_, 'a>,
        origin: Origin<'a>,
        hunks: &[Hunk],
    ) -> Vec<Insertion<'a>> {
        let live = self.live_slots();
        let writer = self.writer(table, origin.author);
        let mut fits: Vec<_> = hunks
            .iter()
            .map(|hunk| writer.fit(&live, hunk, step.text))
            .collect();
        // Removing a file cannot leave behind the lines that others had removed from it.
        if step.text.is_empty()
            && let Some((other, slot)) = writer.removal_by_others(0..self.slots.len())
            && let Some(fit) = fits.first_mut()
        {
            fit.middle = Overlap::Inside(other, slot);
        }
        // A line that a formatter removes while it inserts another may have been moved and changed, as
        // imports are. Its owner must not be taken to have removed it.
        let has_pure_insertion = hunks.iter().any(|hunk| hunk.before.is_empty());

        let moved = self.moved_lines(table, &live, hunks, step.text);
        let mut insertions = Vec::new();
        for (hunk, fit) in hunks.iter().zip(fits) {
            let removed = &live[hunk.before.clone()];
            let mut origin = origin;
            if step.is_formatting && !(has_pure_insertion && hunk.after.is_empty()) {
                let owner = removed.iter().find_map(|slot| self.line_at(*slot).added);
                if let Some(owner) = owner.or(fit.ends.inside()) {
                    origin.author = owner.author;
                }
            }
            for slot in removed {
                let line = &mut self.lines[self.slots[*slot].line];
                line.removed = Some(origin);
                line.removed_around = fit.middle.inside();
                line.cut_from = fit.ends.inside().or(line.cut_from);
            }
            let new_line = |(offset, text): (usize, &Token)| NewLine {
                text: *text,
                // Each new line follows the old one that it replaces, and any more follow the last.
                gap: removed.get(offset).map_or(fit.gap, |replaced| replaced + 1),
                source: None,
                rewrites: self.rewritten_line(table, removed, *text, &moved),
            };
            let texts = &step.text[hunk.after.clone()];
            insertions.push(Insertion {
                origin,
                inside: fit.ends.inside(),
                span: self.span(&live, &hunk.before),
                lines: texts.iter().enumerate().map(new_line).collect(),
            });
        }
        insertions
    }

    fn insert_lines(&mut self, insertions: Vec<Insertion<'a>>, is_formatting: bool) {
        let mut new = Vec::new();
        for insertion in insertions {
            for line in insertion.lines {
                let slots = match line.source {
                    Some(source) => self.move_line(&source, insertion.origin, is_formatting),
                    None => {
                        let slot = self.new_line(line.text, Some(insertion.origin));
                        self.lines[slot.line].identity = line.rewrites.unwrap_or(slot.line);
                        vec![slot]
                    }
                };
                for mut slot in slots {
                    slot.inside = insertion.inside;
                    new.push((line.gap, slot));
                }
            }
        }
        self.insert(new);
    }
}
