//! Histories that are long enough to be compacted.

use std::collections::BTreeSet;

use fastrand::Rng;
use tama::lines::{self, LineHistory};
use tama::model::SessionId;

use super::generated::Case;
use super::{Scratch, SharedFile, Tally, author, setting};

fn compact(file: &mut SharedFile<'_>) {
    lines::compact(&mut file.journal, file.scratch.versions(), &[]).unwrap();
}

fn run<'a>(
    scratch: &'a Scratch,
    seed: u64,
    tally: &mut Tally,
    after_edit: impl FnMut(&mut SharedFile<'a>),
) {
    let mut case = Case::with_blocks(scratch, seed, 20..60);
    let result = case.run_long(Rng::with_seed(seed).usize(40..120), after_edit);
    case.count(result, tally);
}

#[test]
fn merged_steps_keep_their_hunks_once_they_are_committed() {
    let mut tally = Tally::default();
    run(&Scratch::new(), 5716, &mut tally, compact);
    tally.assert_none_wrong();
}

/// The same cases are also run with every step kept, to show what compaction costs.
#[test]
fn each_commit_holds_its_authors_blocks_whole_after_many_turns() {
    let scratch = Scratch::new();
    let (mut compacted, mut whole) = (Tally::default(), Tally::default());
    let mut steps_saved = 0;
    let first = setting("TAMA_TEST_SEED", 0);
    for seed in first..first + setting("TAMA_TEST_CASES", 6) {
        run(&scratch, seed, &mut compacted, |file| {
            let length = file.journal.steps.len();
            compact(file);
            steps_saved += length - file.journal.steps.len();
        });
        run(&scratch, seed, &mut whole, |_| {});
    }
    compacted.print("compacted");
    whole.print("every step kept");
    compacted.assert_none_wrong();
    assert!(steps_saved > 10 * compacted.total(), "{steps_saved} saved");
    assert!(compacted.refused.len() <= whole.refused.len() + 1 + whole.total() / 50);
}

/// The quick test for an overwrite is checked against the weave, on authors who do overwrite each other.
#[test]
fn every_overwrite_is_noticed_however_long_the_history() {
    let scratch = Scratch::new();
    let sessions: Vec<SessionId> = [1, 2].map(|n| author(n).session().unwrap().clone()).into();
    let mut overwrites = 0;
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let mut text: Vec<String> = (0..150).map(|n| format!("line {n}\n")).collect();
        let mut file = scratch.file(&text.concat());
        for turn in 0..70 {
            let at = rng.usize(..text.len());
            let new = match rng.u8(..4) {
                0 => Vec::new(),
                1 => vec!["}\n".to_owned()],
                _ => vec![format!("turn {turn}\n"), "}\n".to_owned()],
            };
            let removed = if new.is_empty() { 1 } else { rng.usize(..2) };
            text.splice(at..at + removed, new);
            file.write(turn % 3, &text.concat());

            let versions = scratch.versions();
            let history = LineHistory::new(versions, &file.journal, file.journal.head).unwrap();
            let mut expected = BTreeSet::from_iter(sessions.clone());
            expected.retain(|session| history.last_step_overwrote(&session.into()));
            let found = lines::overwritten_by_last_step(&mut file.journal, versions, &sessions);
            assert_eq!(found.unwrap(), expected, "seed {seed}, turn {turn}");
            overwrites += expected.len();
            compact(&mut file);
        }
    }
    assert!(overwrites > 4, "{overwrites}");
}
