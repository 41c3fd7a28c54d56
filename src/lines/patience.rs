//! A diff that first pairs the lines which both texts have exactly once, like `git diff --patience`.
//!
//! The shortest diff of two moved functions may swap their names and patch their bodies. That is no
//! use for telling whose lines are whose; this one keeps each name with its body.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, NoSliderHeuristic, Token};

use super::diff::{Hunk, TextPair};
use super::table::LineTable;

/// With more runs than this the file is rewritten, and choosing among them would be slow.
const MAX_RUNS: usize = 2000;

/// Lines that the texts have in common, from one unique line to another.
struct Run {
    before: Range<usize>,
    after: Range<usize>,
    /// Its length, with the equal lines above and below it.
    weight: usize,
    /// How many of the equal lines below it are in the same block as its last line.
    tail: usize,
}

/// The hunks, each slid as far down as it goes.
pub fn lowest_hunks(pair: TextPair<'_>) -> Vec<Hunk> {
    let (kept, moved) = heaviest_chain(common_runs(pair));
    // A moved block keeps its body, even if the block in its place has the same one. Two tokens that
    // stand for no line keep it from being paired.
    let (mut old, mut new) = (pair.before.to_vec(), pair.after.to_vec());
    for run in moved {
        old[run.before.start..run.before.end + run.tail].fill(Token(pair.table.token_count()));
        new[run.after.start..run.after.end + run.tail].fill(Token(pair.table.token_count() + 1));
    }
    let masked = TextPair {
        before: &old,
        after: &new,
        ..pair
    };
    let mut hunks = Vec::new();
    let (mut before, mut after) = (0, 0);
    for run in kept {
        hunks.extend(hunks_between(
            pair,
            masked,
            before..run.before.start,
            after..run.after.start,
        ));
        (before, after) = (run.before.end, run.after.end);
    }
    hunks.extend(hunks_between(
        pair,
        masked,
        before..old.len(),
        after..new.len(),
    ));
    hunks
}

/// The hunks between these lines of the two texts. Only lines that are equal in `masked` are paired.
fn hunks_between(
    pair: TextPair<'_>,
    masked: TextPair<'_>,
    before: Range<usize>,
    after: Range<usize>,
) -> Vec<Hunk> {
    let mut diff = Diff::default();
    let (old, new) = (&masked.before[before.clone()], &masked.after[after.clone()]);
    diff.compute_with(Algorithm::Myers, old, new, pair.table.token_count() + 2);
    let (old, new) = (&pair.before[before.clone()], &pair.after[after.clone()]);
    diff.postprocess_with(old, new, NoSliderHeuristic);
    let offset = |lines: Range<u32>, by: usize| lines.start as usize + by..lines.end as usize + by;
    diff.hunks()
        .map(|hunk| Hunk {
            before: offset(hunk.before, before.start),
            after: offset(hunk.after, after.start),
        })
        .collect()
}

/// How many of the `lines` after the first are in the block that it opens, or else that it is in.
fn rest_of_block(table: &LineTable, lines: &[Token]) -> usize {
    let indents = lines.iter().map(|line| table.shape(*line).indent);
    let depth = indents.clone().take(2).max().flatten();
    let mut length = 0;
    for (at, indent) in indents.enumerate().skip(1) {
        match indent {
            None => {}
            Some(_) if indent < depth => break,
            Some(_) => length = at,
        }
    }
    length
}

/// In the order of the text before.
fn common_runs(pair: TextPair<'_>) -> Vec<Run> {
    let TextPair {
        table,
        before,
        after,
    } = pair;
    let tokens = table.token_count() as usize;
    let (mut counts, mut place_after) = (vec![[0; 2]; tokens], vec![0; tokens]);
    for line in before {
        counts[line.0 as usize][0] += 1;
    }
    for (at, line) in after.iter().enumerate() {
        counts[line.0 as usize][1] += 1;
        place_after[line.0 as usize] = at;
    }
    let is_unique =
        |at: usize| counts[before[at].0 as usize] == [1, 1] && table.has_words(before[at]);

    let mut runs = Vec::new();
    let mut next = 0;
    while let Some(start) = (next..before.len()).find(|at| is_unique(*at)) {
        let other = place_after[before[start].0 as usize];
        let above = before[..start]
            .iter()
            .rev()
            .zip(after[..other].iter().rev());
        let above = above.take_while(|(a, b)| a == b).count();
        let below = before[start..].iter().zip(&after[other..]);
        let below = below.take_while(|(a, b)| a == b).count();
        let length = (0..below)
            .rfind(|offset| is_unique(start + offset))
            .unwrap_or(0)
            + 1;
        runs.push(Run {
            before: start..start + length,
            after: other..other + length,
            weight: above + below,
            tail: rest_of_block(table, &before[start + length - 1..start + below]),
        });
        next = start + length;
    }
    if !runs.is_sorted_by_key(|run| run.after.start) && runs.len() <= MAX_RUNS {
        for run in runs.iter_mut().filter(|run| is_under_new_opener(pair, run)) {
            run.weight = 1;
        }
    }
    runs
}

/// Whether `run` is only part of a block's body, and the two texts open that block with different lines.
/// A new block may happen to share those lines with a removed one, so they do not show that others moved.
fn is_under_new_opener(pair: TextPair<'_>, run: &Run) -> bool {
    let indent = |line: &Token| pair.table.shape(*line).indent;
    let depth = pair.before[run.before.clone()]
        .iter()
        .filter_map(indent)
        .min();
    let opener = |above: &[Token]| {
        let is_outer = |line: &&Token| indent(line).is_some() && indent(line) < depth;
        above.iter().rfind(is_outer).copied()
    };
    depth > Some(0)
        && opener(&pair.before[..run.before.start]) != opener(&pair.after[..run.after.start])
}

/// The runs of greatest total weight that are in the same order in both texts, and those that moved.
fn heaviest_chain(runs: Vec<Run>) -> (Vec<Run>, Vec<Run>) {
    if runs.len() > MAX_RUNS {
        return (Vec::new(), Vec::new());
    }
    // For each run, the weight of the best chain that ends with it, and the run before it there.
    let mut chains: Vec<(usize, Option<usize>)> = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let earlier = (0..index).filter(|other| runs[*other].after.end <= run.after.start);
        let previous = earlier.max_by_key(|other| chains[*other].0);
        chains.push((
            run.weight + previous.map_or(0, |other| chains[other].0),
            previous,
        ));
    }
    let mut is_kept = vec![false; runs.len()];
    let mut last = (0..runs.len()).max_by_key(|index| chains[*index].0);
    while let Some(index) = last {
        is_kept[index] = true;
        last = chains[index].1;
    }
    let (mut kept, mut moved) = (Vec::new(), Vec::new());
    for (run, is_kept) in runs.into_iter().zip(is_kept) {
        if is_kept {
            kept.push(run)
        } else {
            moved.push(run)
        }
    }
    (kept, moved)
}
