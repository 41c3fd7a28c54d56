//! Seeded properties of the weave and the merge, on texts alone.

use std::collections::BTreeSet;

use imara_diff::Token;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::diff::{TextPair, TieBreak};
use super::merge::merge;
use super::table::LineTable;
use super::weave::{Weave, WeaveStep};
use crate::model::{Author, EditHint, SessionId};

/// Tokens 0 to 3 are lines of different shapes, and the rest are items of a list.
fn table() -> LineTable {
    let mut table = LineTable::for_texts([]);
    table.split(b"fn f() {\n    x\n}\n\n");
    for item in 4..24 {
        table.token(format!("- {item}\n").as_bytes());
    }
    table
}

fn apply<'a>(
    weave: &mut Weave<'a>,
    table: &LineTable,
    text: &[Token],
    author: &'a Author,
    is_formatting: bool,
) {
    static NOBODY: BTreeSet<Author> = BTreeSet::new();
    let step = WeaveStep {
        text,
        author,
        is_formatting,
        hint: &EditHint::default(),
        hunks: &[],
        landed: &NOBODY,
    };
    weave.apply(table, &step);
}

fn authors() -> [Author; 3] {
    [
        Author::Session(SessionId::new("a")),
        Author::Session(SessionId::new("b")),
        Author::Unowned,
    ]
}

/// Few distinct lines, so that most could be matched in several ways.
fn repetitive() -> impl Strategy<Value = Vec<Token>> {
    prop::collection::vec((0..4u32).prop_map(Token), 0..12)
}

fn text() -> impl Strategy<Value = Vec<u8>> {
    "([abc}]?\r?\n){0,8}[ab]?\r?".prop_map(String::into_bytes)
}

const NONE: Token = Token(u32::MAX);

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn hunks_turn_one_text_into_the_other_wherever_they_slide(before in repetitive(), after in repetitive(), liked in 0..12usize) {
        let pair = TextPair { table: &table(), before: &before, after: &after };
        let mut text = before.clone();
        for hunk in pair.cheapest_hunks(|hunk| hunk.before.start.abs_diff(liked)).into_iter().rev() {
            text.splice(hunk.before, after[hunk.after].iter().copied());
        }
        prop_assert_eq!(text, after);
    }

    #[test]
    fn all_steps_together_make_the_last_text_and_none_the_first(
        base in repetitive(),
        steps in prop::collection::vec((0..3usize, repetitive(), any::<bool>()), 1..6),
        head in repetitive(),
    ) {
        let (authors, table) = (authors(), table());
        let mut weave = Weave::new(&table, &base, TieBreak::Lowest);
        for (author, text, is_formatting) in &steps {
            apply(&mut weave, &table, text, &authors[*author], *is_formatting);
        }
        prop_assert_eq!(&weave.text_with(|_| true), &steps[steps.len() - 1].1);
        prop_assert_eq!(weave.text_with(|_| false), base);
        weave.align_head(&table, &head);
        let bystander = Author::Session(SessionId::new("bystander"));
        prop_assert_eq!(weave.select(&bystander, usize::MAX, NONE).lines, head);
    }

    #[test]
    fn authors_who_leave_each_others_lines_alone_each_get_exactly_their_own(
        edits in prop::collection::vec((0..3usize, any::<prop::sample::Index>(), 0..3u8), 1..12),
    ) {
        let (authors, table) = (authors(), table());
        let base: Vec<Token> = (4..10).map(Token).collect();
        let (mut weave, mut text) = (Weave::new(&table, &base, TieBreak::Lowest), base.clone());
        let mut expected = [0; 3].map(|_| base.iter().map(|line| line.0).collect::<BTreeSet<_>>());
        for (step, (author, at, kind)) in edits.into_iter().enumerate() {
            let at = at.index(text.len() + 1);
            if kind < 2 && text.len() > 1 && text.get(at).is_some_and(|line| expected[author].contains(&line.0)) {
                expected[author].remove(&text.remove(at).0);
            }
            if kind > 0 {
                text.insert(at, Token(10 + step as u32));
                expected[author].insert(10 + step as u32);
            }
            apply(&mut weave, &table, &text, &authors[author], false);
        }
        weave.assume_head();
        for (author, expected) in authors.iter().zip(expected) {
            let selection = weave.select(author, usize::MAX, NONE);
            prop_assert!(selection.overwritten_by.is_empty() && selection.overwrote.is_empty() && selection.depends_on.is_empty());
            prop_assert_eq!(selection.lines.iter().map(|line| line.0).collect::<BTreeSet<_>>(), expected);
            let in_file: Vec<_> = selection.lines.iter().filter(|line| text.contains(line)).collect();
            prop_assert_eq!(in_file, text.iter().filter(|line| selection.lines.contains(line)).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_merge_with_one_changed_side_or_two_alike_is_that_side(base in text(), changed in text()) {
        for (ours, theirs) in [(&base, &changed), (&changed, &base), (&changed, &changed)] {
            let merged = merge(&base, ours, theirs);
            prop_assert_eq!((&merged.text, merged.overlapped), (&changed, false));
        }
    }
}
