//! Every verb, in a usual checkout and in one with ten times the files and ten times the edits.

use std::path::Path;

use crate::payloads::Tool;
use crate::stage::{SESSION, Stage, file};
use crate::timing::{Goal, medians, report, run};

struct Size {
    stage: Stage,
    edits: usize,
}

impl Size {
    fn new(tama: &Path, files: usize, edits: usize) -> Self {
        let size = Self {
            stage: Stage::installed(tama, files),
            edits,
        };
        size.stage.sh("git clone -q --bare . ../origin && git remote add origin ../origin && git push -qu origin main");
        size.edit_all(0);
        size
    }

    fn edit_all(&self, round: usize) {
        (0..self.edits).for_each(|edit| {
            drop(
                self.stage
                    .edit("claude", SESSION, edit * 491, round * 1000 + edit),
            )
        });
    }

    /// What the desktop page asks for.
    fn request(&self, operation: &str, body: &str, expected: &str) -> f64 {
        run(
            self.stage.command("tama").args(["request", operation]),
            body,
        )
        .saying(expected)
    }

    /// `command`, once `script` has set it up.
    fn after(&self, script: &str, command: &str, expected: &str) -> f64 {
        self.stage.sh(script);
        self.stage.time(command).saying(expected)
    }
}

type Verb = fn(&Size, usize) -> f64;

const VERBS: [(&str, Verb); 23] = [
    ("status", |size, _| {
        size.stage.time("tama status").saying("held")
    }),
    ("session leases", |size, _| {
        size.stage.time("tama session leases").saying("held by")
    }),
    ("session wait", |size, _| {
        size.stage
            .time(&format!("tama session wait --path {}", file(0)))
            .saying("this session's")
    }),
    ("session handover", |size, _| {
        let ms = size
            .stage
            .time(&format!(
                "tama session handover --path {} --from {SESSION} --to gone",
                file(0)
            ))
            .saying("pass to");
        size.stage
            .time("tama session adopt --from gone")
            .saying("pass to");
        ms
    }),
    ("session adopt", |size, round| {
        size.after(
            &format!("echo {round} > notes"),
            "tama session adopt --path notes",
            "is now",
        )
    }),
    ("diff", |size, _| size.stage.time("tama diff").saying("+++")),
    ("stage", |size, _| {
        size.after("git reset -q", "tama stage", "staged")
    }),
    ("fmt", |size, _| {
        size.stage.time("tama fmt").saying("nothing is out of form")
    }),
    ("try -- true", |size, _| {
        size.stage.time("tama try -- true").saying("")
    }),
    ("restore", |size, _| {
        size.after("git reset -q --hard", "tama restore", "restored")
    }),
    ("restore --list", |size, _| {
        size.stage.time("tama restore --list").saying("bytes")
    }),
    ("discard", |size, round| {
        drop(size.stage.edit("claude", SESSION, 1, round));
        size.stage
            .time(&format!("tama discard {}", file(1)))
            .saying("tama restore")
    }),
    ("request checkout/status", |size, _| {
        size.request("checkout/status", "{}", &file(0))
    }),
    ("request checkout/diff", |size, _| {
        size.request("checkout/diff", "{}", "+++")
    }),
    ("commit", |size, round| {
        size.edit_all(round + 1);
        size.stage
            .time("tama commit -m Sums")
            .saying("earned a point")
    }),
    ("commit with a declared formatter", |size, round| {
        for (path, text) in [
            (
                ".tama/formatters.json",
                r#"[{"extension": "txt", "argv": ["cat"]}]"#,
            ),
            ("a.txt", &format!("{round}\n")),
        ] {
            size.stage
                .call("claude", SESSION, round, &Tool::Write(path), || {
                    size.stage.write(path, text)
                });
        }
        size.stage
            .time("tama commit -m Text")
            .saying("earned a point")
    }),
    ("sync", |size, round| {
        let blob = format!("$(echo {round} | git hash-object -w --stdin)");
        let tree = format!(
            "$({{ git ls-tree main | grep -v upstream; echo \"100644 blob {blob}\tupstream\"; }} | git mktree)"
        );
        size.after(
            &format!("cd ../origin && git update-ref refs/heads/main $(git commit-tree -p main -m Upstream {tree})"),
            "tama sync",
            "on top",
        )
    }),
    ("reviews list", |size, _| {
        size.stage.time("tama reviews list").saying("admitted")
    }),
    ("standing list", |size, _| {
        size.stage.time("tama standing list").saying(SESSION)
    }),
    ("request standing/show", |size, _| {
        size.request("standing/show", r#"{"session":"bench"}"#, "earned")
    }),
    ("request standing/records", |size, _| {
        size.request("standing/records", "{}", "earned")
    }),
    ("doctor", |size, _| {
        // It exits with 1, because some agents have yet to be told to trust the folder.
        let report = size.stage.time("tama doctor");
        assert!(report.output.contains("claude: ok"), "{}", report.output);
        report.ms
    }),
    ("install", |size, _| {
        size.stage.time("tama install --agent claude").saying("")
    }),
];

pub fn at_two_sizes(tama: &Path) {
    let (usual, large) = (Size::new(tama, 5000, 10), Size::new(tama, 50_000, 100));
    for (name, verb) in VERBS {
        let [small, big, status] = medians(
            7,
            [
                &mut |round| verb(&usual, round),
                &mut |round| verb(&large, round),
                &mut |_| large.stage.git_status(),
            ],
        );
        report(
            &format!("tama {name}, 50,000 files"),
            big,
            "at a tenth of the size",
            small,
            Goal::AtMost(10.0),
        );
        if let Some((_, limit)) = [("status", 1.5), ("try -- true", 2.0)]
            .into_iter()
            .find(|(goal, _)| *goal == name)
        {
            report(
                &format!("tama {name}, 50,000 files"),
                big,
                "git status",
                status,
                Goal::AtMost(limit),
            );
        }
    }
}
