//! What compaction needs to know: which steps must keep their place, and the hunks of the others.

use std::collections::BTreeSet;

use super::Weave;
use crate::model::Author;

impl Weave<'_> {
    /// The steps that moved lines, or changed or cut into another author's uncommitted ones. Any other
    /// step could have come before other authors' earlier steps, with the same result.
    pub fn entangled_steps(&self) -> BTreeSet<usize> {
        let mut origins = Vec::new();
        for line in &self.lines {
            let has_cut_in = self.uncommitted(line.removed_around).is_some()
                || self.uncommitted(line.cut_from).is_some();
            if has_cut_in || self.overwrite_of(line).is_some() {
                origins.push(line.removed);
            }
            for step in &line.moves {
                origins.extend([step.taken, self.uncommitted(Some(step.placed))]);
            }
        }
        for slot in &self.slots {
            if self.uncommitted(slot.inside).is_some() {
                origins.push(slot.moved_in.or(self.lines[slot.line].added));
            }
        }
        origins.iter().flatten().map(|origin| origin.step).collect()
    }

    /// For each line of the working file, whether HEAD has it and who has added it since.
    pub fn owners_of_lines(&self) -> Vec<(bool, Option<Author>)> {
        let owner = |slot: usize| (self.slots[slot].in_head, self.owners_of(slot)[0].cloned());
        self.live_slots().into_iter().map(owner).collect()
    }

    /// The hunks that lead from the base with the steps `before` to the base with the steps `after`.
    ///
    /// Applying them gives the slots the order that they have here. So a removal and an insertion form
    /// one hunk only if a single line is removed: a longer hunk would interleave old and new lines.
    pub fn hunks_between(
        &self,
        before: &BTreeSet<usize>,
        after: &BTreeSet<usize>,
    ) -> Vec<[usize; 4]> {
        let mut hunks: Vec<[usize; 4]> = Vec::new();
        let (mut old, mut new) = (0, 0);
        for slot in &self.slots {
            let [was_there, is_there] = [before, after]
                .map(|steps| self.is_shown(slot, &|origin| steps.contains(&origin.step)));
            let open = hunks
                .last_mut()
                .filter(|[_, to, _, last]| (*to, *last) == (old, new));
            match (was_there, is_there, open) {
                (true, false, Some([_, to, first, last])) if first == last => *to += 1,
                (true, false, _) => hunks.push([old, old + 1, new, new]),
                (false, true, Some([from, to, _, last])) if *to - *from <= 1 => *last += 1,
                (false, true, _) => hunks.push([old, old, new, new + 1]),
                _ => {}
            }
            old += usize::from(was_there);
            new += usize::from(is_there);
        }
        hunks
    }
}
