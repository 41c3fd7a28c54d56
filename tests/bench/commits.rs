//! What tama's Git hooks add to a commit and to a fetch.

use std::path::Path;

use crate::stage::{SESSION, Stage, file, source};
use crate::timing::{Goal, medians, report};

const PREK: &str = "repos:\n- repo: local\n  hooks:\n  - {id: rustfmt, name: rustfmt, language: system, types: [rust], entry: rustfmt --check --edition 2021}\n";
const LEFTHOOK: &str = "pre-commit:\n  commands:\n    rustfmt:\n      glob: '*.rs'\n      run: rustfmt --check --edition 2021 {staged_files}\n";

pub fn reviewed_and_scored(tama: &Path) {
    let [bare, prek, lefthook] = [(); 3].map(|()| Stage::bare(tama, 100));
    for (stage, tool, config, text) in [
        (&prek, "prek", ".pre-commit-config.yaml", PREK),
        (&lefthook, "lefthook", "lefthook.yml", LEFTHOOK),
    ] {
        stage.write(config, text);
        stage.sh(&format!(
            "git add -A && git commit -qm Hooks && {tool} install"
        ));
    }
    for count in [1, 20] {
        let [plain, verb] = [(); 2].map(|()| Stage::installed(tama, 100));
        let salt = |round: usize, number: usize| (count * 100 + round) * 100 + number;
        let commit = |stage: &Stage, round, expected| {
            (0..count).for_each(|number| stage.write(file(number), &source(salt(round, number))));
            stage.sh("git add -A");
            stage.time("git commit -m Sums").saying(expected)
        };
        let edit = |stage: &Stage, round| {
            (0..count)
                .for_each(|number| drop(stage.edit("claude", SESSION, number, salt(round, number))))
        };
        let rustfmt = format!(
            "rustfmt --check --edition 2021 {}",
            (0..count).map(file).collect::<Vec<_>>().join(" ")
        );
        let [
            git,
            formatter,
            under_prek,
            under_lefthook,
            reviewed,
            by_verb,
        ] = medians(
            31,
            [
                &mut |round| commit(&bare, round, "Sums"),
                &mut |_| bare.time(&rustfmt).saying(""),
                &mut |round| commit(&prek, round, "Passed"),
                &mut |round| commit(&lefthook, round, "rustfmt"),
                &mut |round| {
                    edit(&plain, round);
                    plain.sh("git add -A");
                    plain.time("git commit -m Sums").saying("earned a point")
                },
                &mut |round| {
                    edit(&verb, round);
                    verb.time("tama commit -m Sums").saying("earned a point")
                },
            ],
        );
        let floor = git + formatter;
        for (who, ms) in [
            ("git commit under tama", reviewed),
            ("tama commit", by_verb),
            ("git commit under prek", under_prek),
            ("git commit under lefthook", under_lefthook),
        ] {
            report(
                &format!("{who}, {count} Rust files"),
                ms,
                "bare Git plus rustfmt",
                floor,
                Goal::None,
            );
        }
        report(
            &format!("tama's time above that floor, {count} Rust files"),
            reviewed - floor,
            "prek's",
            under_prek - floor,
            Goal::AtMost(0.8),
        );
    }
}

pub fn with_a_branch(tama: &Path) {
    for files in [100, 50_000] {
        let [plain, keeping] = [(); 2].map(|()| Stage::installed(tama, files));
        for stage in [&plain, &keeping] {
            stage.sh("git remote add origin . && git fetch -q && git branch -qu origin/$(git branch --show-current)");
            // With a commit that the branch lacks, each of the session's needs a copy.
            stage.sh(
                "touch other && git add other && git -c core.hooksPath=/dev/null commit -qm Other",
            );
            stage.edit("claude", SESSION, 0, 1);
        }
        keeping.time("tama branch sums").saying("not pushed");
        let commit = |stage: &Stage, round: usize, expected| {
            stage.edit("claude", SESSION, 0, round + 2);
            stage.time("tama commit -m Sums").saying(expected)
        };
        let [without, with] = medians(
            31,
            [
                &mut |round| commit(&plain, round, "earned a point"),
                &mut |round| commit(&keeping, round, "branch sums is now at"),
            ],
        );
        assert_eq!(keeping.sh("git diff --name-only sums HEAD").trim(), "other");
        let work = format!("tama commit that keeps a branch, {files} files");
        report(&work, with, "with no branch", without, Goal::AtMost(1.5));
    }
}

pub fn fetch(tama: &Path) {
    let (remote, hooked, empty) = (
        Stage::bare(tama, 100),
        Stage::installed(tama, 100),
        Stage::bare(tama, 100),
    );
    remote.sh(
        "for n in $(seq 1000); do echo create refs/heads/b$n HEAD; done | git update-ref --stdin",
    );
    empty.sh("printf '#!/bin/sh\\n' > .git/hooks/reference-transaction && chmod +x .git/hooks/reference-transaction");
    let fetch = |stage: &Stage, round| {
        let ms = stage
            .time(&format!(
                "git fetch -q {} refs/heads/b*:refs/remotes/r{round}/b*",
                remote.repo.display()
            ))
            .saying("");
        assert_eq!(
            stage
                .sh(&format!("git for-each-ref refs/remotes/r{round}"))
                .lines()
                .count(),
            1000
        );
        ms
    };
    let [with_tama, with_empty] = medians(
        5,
        [&mut |round| fetch(&hooked, round), &mut |round| {
            fetch(&empty, round)
        }],
    );
    report(
        "a fetch of 1,000 refs",
        with_tama,
        "with an empty hook",
        with_empty,
        Goal::AtMost(1.2),
    );
}
