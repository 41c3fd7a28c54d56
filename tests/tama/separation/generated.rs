//! Two or three authors insert, delete, move and revise blocks, and commit in any order.
//!
//! The oracle knows blocks, not lines: it keeps lists of block numbers and never takes a diff.
//! `TAMA_TEST_CASES` and `TAMA_TEST_SEED` choose the cases.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;

use super::blocks::{Block, Format, name};
use super::{Scratch, SharedFile, Tally, setting};

/// One author's uncommitted work, as block numbers.
#[derive(Default, Clone)]
struct Work {
    inserted: BTreeSet<usize>,
    deleted: BTreeSet<usize>,
    /// The committed blocks whose bodies it changed, as HEAD has them.
    revised: BTreeMap<usize, Block>,
    /// The blocks it moved and those they passed: a text does not tell which of the two moved.
    reordered: BTreeSet<usize>,
}

pub(super) enum Failure {
    Refused,
    Wrong,
}

pub(super) struct Case<'a> {
    rng: Rng,
    format: Format,
    blocks: Vec<Block>,
    head: Vec<usize>,
    working: Vec<usize>,
    /// Never deleted, so that no version is empty.
    permanent: usize,
    work: Vec<Work>,
    has_moves: bool,
    file: SharedFile<'a>,
    story: String,
}

impl<'a> Case<'a> {
    fn new(scratch: &'a Scratch, seed: u64) -> Self {
        Self::with_blocks(scratch, seed, 2..9)
    }

    pub(super) fn with_blocks(scratch: &'a Scratch, seed: u64, count: Range<usize>) -> Self {
        let mut rng = Rng::with_seed(seed);
        let format = Format::random(&mut rng);
        let head: Vec<usize> = (0..rng.usize(count)).collect();
        let blocks: Vec<Block> = head.iter().map(|n| format.block(*n, &mut rng)).collect();
        Self {
            file: scratch.file(&format.render(blocks.iter())),
            story: format!("seed {seed}, {format:?}\nHEAD is {head:?}\n"),
            permanent: rng.usize(..head.len()),
            work: vec![Work::default(); rng.usize(2..4)],
            working: head.clone(),
            has_moves: true,
            rng,
            format,
            blocks,
            head,
        }
    }

    fn text(&self, order: &[usize]) -> String {
        self.format.render(order.iter().map(|n| &self.blocks[*n]))
    }

    /// The block as HEAD has it, if another author than `by` has revised it.
    fn revised_by_others(&self, by: usize, number: usize) -> Option<&Block> {
        let mut others = self.work.iter().enumerate().filter(|(who, _)| *who != by);
        others.find_map(|(_, work)| work.revised.get(&number))
    }

    /// Changing another author's uncommitted lines is rightly refused, so no case does.
    fn may_change(&self, by: usize, number: usize) -> bool {
        let is_free = self.head.contains(&number) && self.revised_by_others(by, number).is_none();
        is_free || self.work[by].inserted.contains(&number)
    }

    fn run(&mut self) -> Result<(), Failure> {
        let first = self.rng.usize(..self.work.len());
        for turn in 0..self.rng.usize(2..7) {
            let by = match turn {
                0 | 1 => (first + turn) % self.work.len(),
                _ => self.rng.usize(..self.work.len()),
            };
            self.edit(by);
            if by != 0 && self.rng.u8(..10) == 0 {
                self.commit(by)?;
            }
        }
        self.commit_all()
    }

    /// The authors take turns. `after_edit` sees the file after each, and a commit comes in about one
    /// turn of 40. Most cases have no moves, since so many would end nearly every case in a refusal.
    pub(super) fn run_long(
        &mut self,
        turns: usize,
        mut after_edit: impl FnMut(&mut SharedFile<'a>),
    ) -> Result<(), Failure> {
        self.has_moves = self.rng.u8(..4) == 0;
        for turn in 0..turns {
            let by = turn % self.work.len();
            self.edit(by);
            after_edit(&mut self.file);
            if by != 0 && self.rng.u8(..40) == 0 {
                self.commit(by)?;
            }
        }
        self.commit_all()
    }

    pub(super) fn count(self, result: Result<(), Failure>, tally: &mut Tally) {
        match result {
            Ok(()) => tally.right += 1,
            Err(Failure::Refused) => tally.refused.push(self.story),
            Err(Failure::Wrong) => tally.wrong.push(self.story),
        }
    }

    fn commit_all(&mut self) -> Result<(), Failure> {
        let mut sessions: Vec<usize> = (1..self.work.len()).collect();
        self.rng.shuffle(&mut sessions);
        sessions.into_iter().try_for_each(|by| self.commit(by))
    }

    /// One write of the file, which changes one block or sometimes two.
    fn edit(&mut self, by: usize) {
        let before = self.text(&self.working);
        for _ in 0..if self.rng.u8(..6) == 0 { 2 } else { 1 } {
            match self.rng.u8(..24) {
                0..11 => self.insert(by),
                11..17 => self.delete(by),
                17..21 => self.revise(by),
                _ if self.has_moves => self.move_block(by),
                _ => self.insert(by),
            }
        }
        if self.text(&self.working) != before {
            self.story += &format!("{by} writes {:?}\n", self.working);
            self.file.write(by, &self.text(&self.working));
        }
    }

    fn insert(&mut self, by: usize) {
        let number = self.blocks.len();
        self.blocks.push(self.format.block(number, &mut self.rng));
        let at = self.rng.usize(..=self.working.len());
        self.working.insert(at, number);
        self.work[by].inserted.insert(number);
    }

    fn revise(&mut self, by: usize) {
        let number = *self.rng.choice(&self.working).unwrap();
        if self.may_change(by, number) {
            self.story += &format!("{by} revises {number}\n");
            let block = &mut self.blocks[number];
            self.work[by].revised.entry(number).or_insert(block.clone());
            block.revise(&mut self.rng);
        }
    }

    fn delete(&mut self, by: usize) {
        let at = self.rng.usize(..self.working.len());
        let number = self.working[at];
        if self.may_change(by, number) && number != self.permanent {
            self.working.remove(at);
            self.work[by].deleted.insert(number);
        }
    }

    /// Moves any block, whoever wrote it.
    fn move_block(&mut self, by: usize) {
        let [from, to] = [(); 2].map(|()| self.rng.usize(..self.working.len()));
        if from != to {
            let passed = &self.working[from.min(to)..=from.max(to)];
            self.work[by].reordered.extend(passed);
            let number = self.working.remove(from);
            self.working.insert(to, number);
        }
    }

    fn commit(&mut self, by: usize) -> Result<(), Failure> {
        let text = self.file.separate(by).map_err(|refusal| {
            self.story += &format!("{by} is refused: {refusal:?}\n");
            Failure::Refused
        })?;
        let mut order: Vec<usize> = (0..self.blocks.len()).collect();
        order.retain(|number| text.contains(&name(*number)));
        order.sort_by_key(|number| text.find(&name(*number)));
        self.story += &format!("{by} commits {order:?}\n");
        let block = |n: &usize| self.revised_by_others(by, *n).unwrap_or(&self.blocks[*n]);
        if text != self.format.render(order.iter().map(block)) || !self.is_right(by, &order) {
            self.story += &text;
            return Err(Failure::Wrong);
        }
        self.file.commit(&text);
        self.head = order;
        self.work[by].inserted.clear();
        self.work[by].deleted.clear();
        self.work[by].revised.clear();
        Ok(())
    }

    /// The commit has HEAD's blocks and the author's, less those it deleted. Blocks are in the working
    /// file's order unless someone else reordered them, and in HEAD's unless the author did.
    fn is_right(&self, by: usize, order: &[usize]) -> bool {
        let own = &self.work[by];
        let mut expected: BTreeSet<&usize> = self.head.iter().chain(&own.inserted).collect();
        expected.retain(|number| !own.deleted.contains(number));
        let mut reordered_by_others = BTreeSet::new();
        for (_, work) in self.work.iter().enumerate().filter(|(who, _)| *who != by) {
            reordered_by_others.extend(&work.reordered);
        }
        let agrees_with = |other: &[usize], except: &BTreeSet<usize>| {
            let is_shared =
                |n: &&usize| order.contains(n) && other.contains(n) && !except.contains(n);
            order
                .iter()
                .filter(is_shared)
                .eq(other.iter().filter(is_shared))
        };
        expected == order.iter().collect()
            && agrees_with(&self.working, &reordered_by_others)
            && agrees_with(&self.head, &own.reordered)
    }
}

/// Kinds of story that take too many lines to write out. Each may be refused, but not committed wrongly.
#[test]
fn rare_stories_end_in_no_wrong_commit() {
    let scratch = Scratch::new();
    for (seed, kind) in [
        (1003018, "a block is moved after a line was moved out of it"),
        (
            1017313,
            "a block is deleted after an edit inside someone's move of it",
        ),
        (1026034, "a block is moved that took the place of another"),
        (1032232, "an insertion could slide up to a closing bracket"),
        (
            1035100,
            "a new block takes the place of a similar one that moves",
        ),
        (1048629, "a commit shifts a hunk past someone's deletion"),
        (1052203, "a moved function takes the place of a deleted one"),
        (1053944, "a commit shifts a hunk past someone's move"),
        (1079130, "an insertion could slide past a decorator"),
        (
            1112274,
            "a hunk finds its place by a step that is committed",
        ),
        (
            1112454,
            "a new block has the attribute that its neighbour lost",
        ),
        (
            1132572,
            "a new block has the body of one that the same write deletes",
        ),
    ] {
        let mut case = Case::new(&scratch, seed);
        let is_wrong = matches!(case.run(), Err(Failure::Wrong));
        assert!(!is_wrong, "{kind}: {}", case.story);
    }
}

#[test]
fn each_commit_holds_its_authors_blocks_whole() {
    let (scratch, mut tally) = (Scratch::new(), Tally::default());
    let first = setting("TAMA_TEST_SEED", 0);
    for seed in first..first + setting("TAMA_TEST_CASES", 400) {
        let mut case = Case::new(&scratch, seed);
        let result = case.run();
        case.count(result, &mut tally);
    }
    tally.print("generated");
    tally.assert_none_wrong();
    tally.assert_few_refused();
}
