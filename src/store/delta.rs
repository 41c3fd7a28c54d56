//! The difference between two versions of a file, for storing the second in little space.

use imara_diff::sources::byte_lines;
use imara_diff::{Algorithm, Diff, InternedInput, Token};

/// Where the texts differ in no more bytes than this, a diff would save little.
const MIN_BYTES_TO_DIFF: usize = 512;
/// Equal bytes are skipped this many at a time.
const STRIDE: usize = 128;

/// Lengths in bytes, from the end of the splice before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Splice {
    pub kept: u64,
    pub removed: u64,
    pub inserted: u64,
}

#[derive(Debug, Default)]
pub struct Delta {
    pub splices: Vec<Splice>,
    /// What the splices insert, one after another.
    pub inserted: Vec<u8>,
}

impl Delta {
    /// Most edits change one place, so only what lies between the equal start and the equal end is diffed.
    pub fn between(old: &[u8], new: &[u8]) -> Self {
        let (start, end) = equal_ends(old, new);
        let (old, new) = (&old[start..old.len() - end], &new[start..new.len() - end]);

        let mut delta = Self::default();
        if old.len().min(new.len()) <= MIN_BYTES_TO_DIFF {
            delta.push(start, old.len(), new);
            return delta;
        }
        let input = InternedInput::new(byte_lines(old), byte_lines(new));
        let offsets = |lines: &[Token]| {
            let mut offsets = vec![0];
            for line in lines {
                offsets.push(offsets[offsets.len() - 1] + input.interner[*line].len());
            }
            offsets
        };
        let (in_old, in_new) = (offsets(&input.before), offsets(&input.after));
        let mut done = 0;
        for hunk in Diff::compute(Algorithm::Histogram, &input).hunks() {
            let [from, to] = [hunk.before.start, hunk.before.end].map(|at| in_old[at as usize]);
            let [first, last] = [hunk.after.start, hunk.after.end].map(|at| in_new[at as usize]);
            delta.push(start + from - done, to - from, &new[first..last]);
            done = start + to;
        }
        delta
    }

    fn push(&mut self, kept: usize, removed: usize, inserted: &[u8]) {
        self.splices.push(Splice {
            kept: kept as u64,
            removed: removed as u64,
            inserted: inserted.len() as u64,
        });
        self.inserted.extend_from_slice(inserted);
    }
}

/// How many bytes are equal at the start of both texts, and how many more at their end.
pub fn equal_ends(one: &[u8], other: &[u8]) -> (usize, usize) {
    let start = equal_start(one, other);
    (start, equal_end(&one[start..], &other[start..]))
}

fn equal_start(one: &[u8], other: &[u8]) -> usize {
    let strides = one.chunks_exact(STRIDE).zip(other.chunks_exact(STRIDE));
    let skipped = STRIDE * count_equal(strides);
    skipped + count_equal(one[skipped..].iter().zip(&other[skipped..]))
}

fn equal_end(one: &[u8], other: &[u8]) -> usize {
    let strides = one.rchunks_exact(STRIDE).zip(other.rchunks_exact(STRIDE));
    let skipped = STRIDE * count_equal(strides);
    let (one, other) = (&one[..one.len() - skipped], &other[..other.len() - skipped]);
    skipped + count_equal(one.iter().rev().zip(other.iter().rev()))
}

fn count_equal<T: PartialEq>(pairs: impl Iterator<Item = (T, T)>) -> usize {
    pairs.take_while(|(a, b)| a == b).count()
}
