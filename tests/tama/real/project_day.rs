//! Five agents and the operator take a Cargo workspace from a morning's tasks to merged pull requests.
//! Each agent types what models type, and follows the first command of a refusal as it is printed.
//! Every commit is then built and tested in a clean clone.

use std::cell::RefCell;

use serde_json::json;

use crate::pull_requests::SQUASH;
use crate::support::{Agent, Outcome, World};

const GENERATE: &str = "sh api.sh";
const CHECK: &str =
    "cargo test -q --locked --offline --workspace --lib && sh api.sh && git diff --exit-code";

fn manifest(name: &str, more: &str) -> String {
    format!(
        "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[dependencies]\n{more}"
    )
}

/// A function, and a test that it returns `expected`.
fn function(name: &str, body: &str, expected: u32) -> String {
    format!(
        "pub fn {name}() -> u32 {{\n    {body}\n}}\n\n#[test]\nfn {name}_is_right() {{\n    assert_eq!({name}(), {expected});\n}}\n"
    )
}

/// A workspace of two packages, and beside it four crates that stand in for a registry's.
fn project() -> World {
    let world = World::for_agents(&[
        (
            "Cargo.toml",
            &manifest("sums", "\n[workspace]\nmembers = [\"tool\"]\n"),
        ),
        (
            "src/lib.rs",
            "//! Sums.\n\npub mod base;\n\npub mod more;\n",
        ),
        ("src/base.rs", &function("unit", "1", 1)),
        (
            "src/more.rs",
            &function("double", "2 * crate::base::unit()", 2),
        ),
        ("tool/Cargo.toml", &manifest("tool", "")),
        ("tool/src/lib.rs", "//! A tool.\n"),
        (
            "api.sh",
            "{ echo '<!-- @generated -->'; grep -ho 'pub fn [a-z_]*' src/*.rs; } > API.md\n",
        ),
        ("CHANGES.md", "# Changes\n"),
        (".gitattributes", "CHANGES.md tama-shared\n"),
        (".gitignore", "target\n"),
    ]);
    for (name, value) in [("three", 3), ("four", 4), ("five", 5), ("six", 6)] {
        world.write(format!("../{name}/Cargo.toml"), manifest(name, ""));
        world.write(
            format!("../{name}/src/lib.rs"),
            format!("pub const VALUE: u32 = {value};\n"),
        );
    }
    world
        .sh("sh api.sh && cargo generate-lockfile -q --offline && git add -A && git commit -qm Generated")
        .succeeds();
    world.with_remote()
}

struct Day {
    world: World,
    /// The first line of each refusal, in order.
    refusals: RefCell<Vec<String>>,
    /// Every commit that a branch or the upstream has had.
    commits: RefCell<Vec<String>>,
}

impl Day {
    fn note_refusal(&self, outcome: &Outcome) {
        assert_ne!(outcome.status, 0, "{}", outcome.text());
        self.refusals.borrow_mut().push(outcome.offered("BLOCKED"));
    }

    fn note_commits(&self) {
        let ids = self
            .world
            .git("rev-list --min-parents=1 --branches --remotes");
        self.commits
            .borrow_mut()
            .extend(ids.lines().map(str::to_owned));
    }

    /// Commits the agent's task, and puts it on the branch `name`. `meanwhile` is what others do if it must wait.
    fn commit(&self, agent: &Agent, name: &str, meanwhile: impl FnOnce()) {
        agent
            .edit("CHANGES.md", "# Changes", &format!("# Changes\n- {name}"))
            .succeeds();
        agent.sh(&format!("tama branch {name}")).succeeds();
        let mut meanwhile = Some(meanwhile);
        let mut outcome = agent.sh(&format!("git add -A && git commit -m {name}"));
        while outcome.status != 0 {
            self.note_refusal(&outcome);
            assert!(
                self.refusals.borrow().len() < 30,
                "the commands lead nowhere"
            );
            let command = outcome.offered(": tama ")[2..].replace("MESSAGE", name);
            if command.starts_with("tama session wait") {
                meanwhile.take().expect("nobody else can commit")();
            }
            outcome = agent.sh(&command);
        }
        let stack = format!("tama branch {name} --base");
        while outcome.text().contains(&stack) {
            outcome = agent.sh(&outcome.offered(&stack)).succeeds().clone();
        }
        self.note_commits();
    }

    fn merge(&self, agent: &Agent, name: &str) {
        agent.sh(&format!("git push -q origin {name}")).succeeds();
        self.world.forge_merges(name, SQUASH);
        agent
            .sh("tama sync")
            .succeeds()
            .says(&format!("branch {name} is merged"));
        self.note_commits();
    }

    /// The files that the checkout's commit with this subject changed.
    fn files_of(&self, subject: &str) -> String {
        let files = self
            .world
            .git(&format!("log --format= --name-only '--grep=^{subject}$'"));
        files.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn check_every_commit(&self) {
        let clone = "git clone -q --shared . ../clean && cd ../clean";
        self.world.sh(clone).succeeds();
        let mut trees = Vec::new();
        for id in self.commits.borrow().iter() {
            let tree = self.world.git(&format!("rev-parse {id}:"));
            if !trees.contains(&tree) {
                let check =
                    format!("cd ../clean && git checkout -qf {id} && git log -1 --stat && {CHECK}");
                self.world.sh(&check).succeeds();
                trees.push(tree);
            }
        }
    }
}

#[test]
#[ignore = "needs the agents"]
fn every_commit_builds_alone_and_holds_only_its_authors_work() {
    let day = Day {
        world: project(),
        refusals: RefCell::default(),
        commits: RefCell::default(),
    };
    let world = &day.world;
    let [claude, codex, omp, gemini, opencode] =
        ["claude", "codex", "omp", "gemini", "opencode"].map(|name| world.agent(name));

    // Two features need the central file and a dependency each, while the operator types there.
    claude.sh("cargo add --offline --path ../three").succeeds();
    claude
        .write("src/apple.rs", &function("apple", "three::VALUE", 3))
        .succeeds();
    claude
        .edit(
            "src/lib.rs",
            "pub mod base;",
            "pub mod apple;\npub mod base;",
        )
        .succeeds();
    day.note_refusal(&codex.sh("cargo add --offline --path ../four"));
    codex
        .write(
            "src/pear.rs",
            &function("pear", "four::VALUE * crate::base::unit()", 4),
        )
        .succeeds();
    gemini
        .edit(
            "src/more.rs",
            "#[test]",
            "pub fn seven() -> u32 {\n    7\n}\n\n#[test]",
        )
        .succeeds();
    world.write(
        "src/lib.rs",
        world.read("src/lib.rs").replace("Sums.", "Sums of fruit."),
    );
    claude.sh(GENERATE).succeeds();
    day.note_refusal(&claude.sh("git stash"));
    claude
        .sh("tama try -- cargo test -q --offline --lib")
        .succeeds();
    day.commit(&claude, "apple", || ());
    assert_eq!(
        day.files_of("apple"),
        "API.md CHANGES.md Cargo.lock Cargo.toml src/apple.rs src/lib.rs"
    );
    assert!(!world.committed("src/lib.rs").contains("fruit"));
    world.git("commit -qm Typed src/lib.rs");
    codex.sh("cargo add --offline --path ../four").succeeds();
    codex
        .edit(
            "src/lib.rs",
            "pub mod more;",
            "pub mod more;\npub mod pear;",
        )
        .succeeds();

    // A rename reaches into held files, and into uncommitted lines.
    omp.sh("grep -rl unit src | xargs perl -pi -e 's/unit/single/g'")
        .succeeds();
    omp.sh(GENERATE).succeeds();
    day.commit(&codex, "pear", || day.commit(&omp, "rename", || ()));
    assert_eq!(
        day.files_of("rename"),
        "API.md CHANGES.md src/base.rs src/more.rs"
    );
    assert_eq!(
        day.files_of("pear"),
        "API.md CHANGES.md Cargo.lock Cargo.toml src/lib.rs src/pear.rs"
    );

    // A sub-agent uses a function that is not committed yet.
    let test = "//! Sums.\n\n#[test]\nfn odd() {\n    assert_eq!(sums::more::seven(), 7);\n}\n";
    opencode.delegate(&[json!({"write": "tool/src/lib.rs", "content": test})]);
    opencode
        .sh("cd tool && cargo add --offline --path ..")
        .succeeds();
    day.commit(&opencode, "odd", || day.commit(&gemini, "seven", || ()));
    assert_eq!(day.files_of("seven"), "API.md CHANGES.md src/more.rs");

    // Two sessions edit a manifest each, and a third one's build updates the lock file.
    claude
        .edit(
            "Cargo.toml",
            "[dependencies]",
            "[dependencies]\nfive = { path = \"../five\" }",
        )
        .succeeds();
    codex
        .edit(
            "tool/Cargo.toml",
            "[dependencies]",
            "[dependencies]\nsix = { path = \"../../six\" }",
        )
        .succeeds();
    omp.sh("cargo check -q --offline --workspace").succeeds();
    gemini.write("idea.txt", "An idea\n").succeeds();
    day.commit(&gemini, "idea", || ());
    day.commit(&codex, "six", || ());
    day.commit(&claude, "five", || ());
    assert_eq!(day.files_of("six"), "CHANGES.md Cargo.lock tool/Cargo.toml");
    assert_eq!(day.files_of("five"), "CHANGES.md Cargo.lock Cargo.toml");

    // One task is given up, and the others are merged.
    gemini.write("idea.txt", "A worse idea\n").succeeds();
    world
        .sh(&format!(
            "tama discard --session {} && tama branch --drop idea",
            gemini.id
        ))
        .succeeds();
    for (agent, name) in [
        (&claude, "apple"),
        (&omp, "rename"),
        (&codex, "pear"),
        (&gemini, "seven"),
        (&opencode, "odd"),
        (&codex, "six"),
        (&claude, "five"),
    ] {
        day.merge(agent, name);
    }
    [claude, codex, omp, gemini, opencode]
        .into_iter()
        .for_each(Agent::quit);

    assert_eq!(world.status(), "");
    assert_eq!(world.on_branch("HEAD"), ["Typed"]);
    assert_eq!(
        world.git("grep -c '^- ' HEAD -- CHANGES.md"),
        "HEAD:CHANGES.md:7\n"
    );
    world.sh("git grep -i idea").exits(1);
    day.check_every_commit();
    let refusals = day.refusals.borrow();
    let count = |words: &str| refusals.iter().filter(|line| line.contains(words)).count();
    let sweeps = count("holds edits that are not") + count("git commit would carry");
    let others = [
        "is leased to",
        "git stash",
        "would not build",
        "generated files",
    ]
    .map(count);
    assert_eq!(
        sweeps + others.iter().sum::<usize>(),
        refusals.len(),
        "{refusals:#?}"
    );
    assert_eq!(others, [1, 1, 2, 3], "{refusals:#?}");
}
