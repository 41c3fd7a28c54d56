//! Finds which slots of the weave HEAD has.

use imara_diff::Token;

use super::{Origin, Slot, Weave};
use crate::lines::diff::{Hunk, TextPair, hunks};
use crate::lines::table::LineTable;
use crate::model::Author;

/// The origin of a line that only HEAD has. No step added it, so no choice of steps shows it.
pub const NO_STEP: Origin<'static> = Origin {
    step: usize::MAX,
    author: &Author::Unowned,
};

impl<'a> Weave<'a> {
    /// The base with the changes for which `is_chosen` holds.
    pub fn text_with(&self, is_chosen: impl Fn(Origin<'a>) -> bool) -> Vec<Token> {
        let shown = self
            .slots
            .iter()
            .filter(|slot| self.is_shown(slot, &is_chosen));
        shown.map(|slot| self.lines[slot.line].text).collect()
    }

    pub(super) fn is_shown(
        &self,
        slot: &Slot<'a>,
        is_chosen: &impl Fn(Origin<'a>) -> bool,
    ) -> bool {
        self.lines[slot.line].added.is_none_or(is_chosen) && self.is_kept_here(slot, is_chosen)
    }

    /// Whether the chosen removals and moves leave the slot's line in the file, and at this slot.
    pub(super) fn is_kept_here(
        &self,
        slot: &Slot<'a>,
        is_chosen: &impl Fn(Origin<'a>) -> bool,
    ) -> bool {
        let line = &self.lines[slot.line];
        let (mut place, mut is_out) = (None, false);
        for step in &line.moves {
            is_out |= step.taken.is_some_and(is_chosen);
            if is_chosen(step.placed) {
                (place, is_out) = (Some(step.placed), false);
            }
        }
        slot.moved_in == place && !is_out && !line.removed.is_some_and(is_chosen)
    }

    /// Takes HEAD to be the base with the landed changes.
    pub fn assume_head(&mut self) {
        let is_landed = |origin| self.is_landed(origin);
        let in_head = self
            .slots
            .iter()
            .map(|slot| self.is_shown(slot, &is_landed));
        self.set_head(in_head.collect());
    }

    /// Finds the slots of a HEAD that no choice of steps gives, as after a partial commit or a pull.
    /// Returns whether HEAD differs from the working file in ways that no step accounts for.
    pub fn align_head(&mut self, table: &LineTable, head: &[Token]) -> bool {
        let live = self.live_slots();
        let pair = TextPair {
            table,
            before: &self.texts(&live),
            after: head,
        };
        // What HEAD lacks is more likely an added line than one of the base.
        let base_lines_lost = |hunk: &Hunk| {
            let is_base = |slot: &&usize| {
                self.line_at(**slot).added.is_none() && self.slots[**slot].moved_in.is_none()
            };
            live[hunk.before.clone()].iter().filter(is_base).count()
        };
        let mut in_head: Vec<bool> = (0..self.slots.len())
            .map(|slot| self.is_live(slot))
            .collect();
        let (mut unknown, mut has_lost_lines) = (Vec::new(), false);
        // And what only HEAD has is more likely where lines were removed.
        let writer = self.writer(table, &Author::Unowned);
        let cost = |hunk: &Hunk| {
            if hunk.before.is_empty() {
                usize::from(self.span(&live, &hunk.before).is_empty())
            } else {
                base_lines_lost(hunk) + writer.fit(&live, hunk, head).cost.0
            }
        };
        for hunk in pair.cheapest_hunks(cost) {
            has_lost_lines |= base_lines_lost(&hunk) > 0;
            let span = self.span(&live, &hunk.before);
            let removed: Vec<usize> = span.clone().filter(|slot| !self.is_live(*slot)).collect();
            in_head[span.clone()].fill(false);

            // HEAD's other lines here are removed ones where they match, and unknown to the weave otherwise.
            let wanted = &head[hunk.after];
            for slot in &removed {
                in_head[*slot] = true;
            }
            for mismatch in hunks(table, &self.texts(&removed), wanted) {
                let gap = match removed.get(mismatch.before.end) {
                    Some(next_match) => *next_match,
                    None => span.end,
                };
                for slot in &removed[mismatch.before] {
                    in_head[*slot] = false;
                }
                unknown.extend(wanted[mismatch.after].iter().map(|text| (gap, *text)));
            }
        }
        self.set_head(in_head);
        let has_unknown_lines = !unknown.is_empty();
        self.insert_head_lines(unknown);
        has_lost_lines || has_unknown_lines
    }

    fn set_head(&mut self, in_head: Vec<bool>) {
        for (slot, in_head) in self.slots.iter_mut().zip(in_head) {
            slot.in_head = in_head;
            self.lines[slot.line].in_head |= in_head;
        }
    }

    /// Adds lines that only HEAD has, as if no session had removed them from the working file.
    fn insert_head_lines(&mut self, lines: Vec<(usize, Token)>) {
        let mut new = Vec::new();
        for (gap, text) in lines {
            let mut slot = self.new_line(text, Some(NO_STEP));
            slot.in_head = true;
            let line = &mut self.lines[slot.line];
            line.in_head = true;
            line.removed = Some(Origin {
                step: 0,
                author: &Author::Unowned,
            });
            new.push((gap, slot));
        }
        self.insert(new);
    }
}
