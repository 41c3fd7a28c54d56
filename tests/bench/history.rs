//! Files with long histories of uncommitted edits: the time that they cost, and the disk space.

use std::path::Path;

use serde_json::Value;

use crate::payloads::Tool;
use crate::stage::{SESSION, Stage};
use crate::timing::{Goal, medians, report, report_memory};

const PATH: &str = "src/lib.rs";
/// Some edits also shorten the journal, so an edit's cost is the mean over this many turns.
const WINDOW: usize = 24;

/// A formatted Rust file of 40 bytes a line, in which authors replace and insert lines.
struct Document {
    stage: Stage,
    lines: Vec<String>,
    edits: usize,
}

fn line(name: &str, number: usize) -> String {
    format!("pub const {name}_{number:06}: u64 = {number:010};\n")
}

impl Document {
    fn new(tama: &Path, length: usize, attributes: &str) -> Self {
        let stage = Stage::installed(tama, 50);
        let lines: Vec<String> = (0..length).map(|number| line("OLD", number)).collect();
        stage.write(PATH, &lines.concat());
        stage.write(".gitattributes", attributes);
        stage.sh("git add -A && git -c core.hooksPath=/dev/null commit -qm Constants");
        Self {
            stage,
            lines,
            edits: 0,
        }
    }

    /// Inserts a line. Every other edit also replaces a committed one.
    fn change(&mut self, name: &str) -> String {
        self.edits += 1;
        let at = self.edits * 7919 % self.lines.len();
        let is_replaced = self.edits % 4 < 2 && self.lines[at].contains("OLD");
        self.lines
            .splice(at..at + usize::from(is_replaced), [line(name, self.edits)]);
        self.lines.concat()
    }

    /// All hooks of the call in which `session` writes `text`.
    fn write(&self, session: &str, text: &str) -> f64 {
        let tool = Tool::Write(PATH);
        let write = || self.stage.write(PATH, text);
        let times = self.stage.call("claude", session, self.edits, &tool, write);
        times.iter().sum()
    }

    /// The operator edits, and then the session does.
    fn take_turn(&mut self) -> f64 {
        let text = self.change("OPS");
        self.stage.write(PATH, &text);
        let text = self.change("OWN");
        self.write(SESSION, &text)
    }

    /// One of two sessions edits.
    fn edit_shared(&mut self) -> f64 {
        let (session, name) = [(SESSION, "OWN"), ("second", "TWO")][self.edits % 2];
        let text = self.change(name);
        self.write(session, &text)
    }

    /// The operator changes the session's first line, so that their edits cannot be separated.
    fn overwrite(&mut self) {
        let own = self.lines.iter_mut().find(|line| line.contains("OWN"));
        let own = own.unwrap();
        *own = own.replace("u64", "u32");
        self.stage.write(PATH, &self.lines.concat());
    }

    /// Keeps the checkout as it is now, for [`Self::commit`].
    fn save(&self) {
        self.stage.sh("cp -a . ../saved");
    }

    fn reload(&self) {
        self.stage
            .sh("find . -mindepth 1 -delete && cp -a ../saved/. . && git status");
        // The copy has new stamps, which the session's next call reads.
        self.stage.call("claude", SESSION, 0, &Tool::Read, || {});
    }

    fn commit(&self) -> f64 {
        let own_lines = self.stage.read(PATH).matches("OWN").count();
        let time = self.stage.time("tama commit -m Own").saying(" Own");
        let committed = self.stage.sh(&format!("git show HEAD:{PATH}"));
        assert_eq!(committed.matches("OWN").count(), own_lines);
        assert!(own_lines > 0 && !committed.contains("OPS") && !committed.contains("TWO"));
        time
    }
}

pub fn long_histories(tama: &Path) {
    for is_overwritten in [false, true] {
        turns_with_the_operator(tama, is_overwritten);
    }
    large_shared_file(tama);
    disk_space(tama);
}

fn turns_with_the_operator(tama: &Path, is_overwritten: bool) {
    let mut documents = [20, 200].map(|turns| {
        let mut document = Document::new(tama, 1000, "");
        for turn in 0..turns - WINDOW / 2 {
            document.take_turn();
            if is_overwritten && turn == 2 {
                document.overwrite();
            }
        }
        document
    });
    let mut edits = [0.0; 2];
    for turn in 0..WINDOW {
        for (document, mean) in documents.iter_mut().zip(&mut edits) {
            if turn == WINDOW / 2 {
                document.save();
            }
            *mean += document.take_turn() / WINDOW as f64;
        }
    }
    let kind = if is_overwritten { ", overwritten" } else { "" };
    let title = |work: &str| format!("{work} after 200 turns{kind}");
    let goal = Goal::AtMost(2.0);
    report(&title("edit"), edits[1], "after 20", edits[0], goal);

    let reload = |document: &Document| {
        document.reload();
        if is_overwritten {
            document.stage.sh("tama restore");
        }
    };
    let commit = |document: &Document| {
        reload(document);
        document.commit()
    };
    let [few, many] = &mut documents;
    let [early, late] = medians(5, [&mut |_| commit(few), &mut |_| commit(many)]);
    report(&title("commit"), late, "after 20", early, Goal::AtMost(3.0));

    if !is_overwritten {
        let mut document = Document::new(tama, 1000, "");
        for _ in 0..400 {
            document.take_turn();
        }
        document.save();
        report_commit_beside("a commit after 400 turns", &document);
    }
}

fn large_shared_file(tama: &Path) {
    let [mut few, mut many] = [(); 2].map(|()| Document::new(tama, 30_000, "lib.rs tama-shared\n"));
    few.edit_shared();
    for _ in 0..80 - WINDOW / 2 {
        many.edit_shared();
    }
    // Edits 2 to 18, and 69 to 92.
    let (mut early, mut late) = (0.0, 0.0);
    for edit in 0..WINDOW {
        if edit < 17 {
            early += few.edit_shared() / 17.0;
        }
        late += many.edit_shared() / WINDOW as f64;
    }
    let title = "edit 80 of a shared 30,000-line file";
    report(title, late, "edit 10", early, Goal::AtMost(2.0));

    let mut rounds = Vec::new();
    for _ in 0..WINDOW {
        let text = many.change("OWN");
        rounds.push(beside(&many.stage, || many.write(SESSION, &text)));
        let text = many.change("TWO");
        rounds.push(beside(&many.stage, || many.write("second", &text)));
    }
    report_beside("an edit of that file", rounds);
    many.save();
    report_commit_beside("a commit of that file", &many);
}

fn disk_space(tama: &Path) {
    let mut document = Document::new(tama, 1000, "");
    let mut texts = Vec::new();
    for edit in 0..2000 {
        document.edits += 1;
        document.lines[edit * 7919 % 1000] = line("OWN", edit);
        let text = document.lines.concat();
        document.write(SESSION, &text);
        texts.push(text);
    }
    let stage = &document.stage;
    let kilobytes: f64 = stage
        .sh("du -sk .git/tama | cut -f1")
        .trim()
        .parse()
        .unwrap();
    report_memory("kept of 2,000 edits of 40 KB", kilobytes / 1024.0, 5.0);

    let listed: Value = serde_json::from_str(&stage.sh("tama restore --list --json")).unwrap();
    let listed = listed.as_array().unwrap();
    assert_eq!(listed.len(), texts.len());
    for (saved, text) in listed.iter().rev().zip(&texts).step_by(31) {
        let version = saved["version"].as_str().unwrap();
        stage.sh(&format!("tama restore --version {version} {PATH}"));
        assert!(stage.read(PATH) == *text);
    }

    stage.sh("git config tama.keepSize 100k && rm -f .git/tama/tidied");
    document.save();
    report_commit_beside("a commit that prunes those", &document);
    let versions_left = stage.sh("tama restore --list").lines().count();
    assert!(versions_left < 1000, "{versions_left} versions are left");
}

/// Another session's pre-write: its quiet cost, and the slowest of those made while `work` runs.
fn beside(stage: &Stage, work: impl FnOnce() -> f64 + Send) -> [f64; 2] {
    let pre_write = || stage.pre_write("claude", "other", 1);
    let [quiet] = medians(3, [&mut |_| pre_write()]);

    let mut slowest = 0.0_f64;
    std::thread::scope(|scope| {
        let worker = scope.spawn(work);
        while !worker.is_finished() {
            slowest = slowest.max(pre_write());
        }
    });
    [quiet, slowest]
}

fn report_commit_beside(work: &str, document: &Document) {
    let round = |_| {
        document.reload();
        beside(&document.stage, || document.commit())
    };
    report_beside(work, (0..5).map(round).collect());
}

fn report_beside(work: &str, rounds: Vec<[f64; 2]>) {
    let [quiet, slowest] = medians(
        rounds.len() - 1,
        [&mut |round| rounds[round][0], &mut |round| rounds[round][1]],
    );
    let title = format!("slowest pre-write during {work}");
    report(&title, slowest, "quiet", quiet, Goal::AtMost(5.0));
}
