//! One session that works alone meets no refusal, and still takes none of the operator's saves.

use crate::support::{Session, World};

const README: &str =
    "Intro\n<!-- automd:badges -->\nold\n<!-- /automd -->\nRest\n```python\nx=1\n```\n";
const FILES: &[(&str, &str)] = &[
    ("src/a.py", "old\n"),
    ("src/deep/b.py", "old\n"),
    ("src/notes.txt", "notes\n"),
    ("other/c.py", "old\n"),
    ("README.md", README),
    ("Cargo.toml", "[package]\nname = \"demo\"\n"),
    (
        "examples/gen.rs",
        "fn main() {\n    let text = fs::read_to_string(\"src/notes.txt\").unwrap();\n    fs::write(\"table.txt\", text).unwrap();\n}\n",
    ),
];
const RENAME: &str = "echo new > src/a.py; echo new > src/deep/b.py";

/// The session runs `command`, and `writes` changes the files meanwhile.
fn during(world: &World, agent: &Session<'_>, command: &str, writes: &str) {
    let call = agent.begin_shell(command);
    call.admission.succeeds();
    world.sh(writes).succeeds();
    agent.finish(&call).succeeds();
}

#[test]
fn a_script_that_rewrites_what_it_finds_edits_only_the_files_it_searches_for() {
    for script in [
        "python3 - <<'EOF'\nimport pathlib\nfor p in pathlib.Path('src').rglob('*.py'):\n    t=p.read_text()\n    p.write_text(t.replace('old','new'))\nEOF",
        "python3 - <<'EOF'\nroot = Path('src')\nfor p in root.glob('**/*.py'):\n    p.write_text(re.sub('ol.*', 'new', p.read_text()))\nEOF",
        "python3 -c \"for f in glob.glob('src/**/*.py', recursive=True): t = open(f).read(); open(f, 'w').write(t)\"",
        "python3 - <<'EOF'\nfor d, _, names in os.walk('src'):\n  for n in names:\n    if n.endswith('.py'):\n      p = os.path.join(d, n)\n      t = open(p).read()\n      open(p, 'w').write(t)\nEOF",
        "node -e \"for (const f of fs.globSync('src/**/*.py')) fs.writeFileSync(f, fix(fs.readFileSync(f, 'utf8')))\"",
    ] {
        let world = World::with(FILES);
        let agent = world.session("agent");
        let writes = format!("{RENAME}; echo save >> src/notes.txt; echo save >> other/c.py");
        during(&world, &agent, script, &writes);
        assert_eq!(
            world.held_by("agent"),
            ["src/a.py", "src/deep/b.py"],
            "{script}"
        );
    }
}

#[test]
fn saves_during_builds_tests_and_scripts_that_only_read_are_not_claimed() {
    for command in [
        "cargo build --example gen",
        "cargo test",
        "ruff format --check . && pytest",
        "mkdir -p src other && pytest src",
        "python3 -c \"for p in Path('src').rglob('*.py'): print(p.read_text())\"",
        "python3 -c \"out = Path('/tmp/all'); out.write_text(str([p.read_text() for p in Path('src').rglob('*.py')]))\"",
    ] {
        let world = World::with(FILES);
        let agent = world.session("agent");
        let saves = format!(
            "{RENAME}; echo save >> README.md; echo save > table.txt; mkdir drafts; echo save > drafts/a"
        );
        during(&world, &agent, command, &saves);
        assert!(world.held_by("agent").is_empty(), "{command}");
    }
}

#[test]
fn a_change_between_a_generators_markers_is_the_sessions() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    during(
        &world,
        &agent,
        "npx automd",
        "perl -pi -e s/old/new/ README.md",
    );
    agent.sh("git commit -am Badges").succeeds();
    assert_eq!(world.last_commit(), ["README.md"]);
}

#[test]
fn a_rust_example_writes_the_file_that_its_source_names() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    let writes = "echo 1 > table.txt; echo save >> src/notes.txt";
    during(&world, &agent, "cargo run --example gen", writes);
    assert_eq!(world.held_by("agent"), ["table.txt"]);
}

#[test]
fn a_formatters_change_to_an_unexpected_file_stops_the_commit() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    let writes =
        format!("{RENAME}; perl -pi -e 's/x=1/x = 1/' README.md; echo new >> src/notes.txt");
    during(&world, &agent, "ruff format .", &writes);
    let stop = agent.sh("tama commit -m Format");
    stop.is_refused("src/notes.txt").omits("README.md");
    agent
        .sh(&stop.offered("tama session adopt --unconfirmed"))
        .succeeds();
    assert_eq!(world.status(), "");
}

#[test]
fn formatting_the_operators_new_file_stops_no_commit() {
    let world = World::with(FILES);
    world.write("draft.py", "draft\n");
    let agent = world.session("agent");
    during(
        &world,
        &agent,
        "black .",
        &format!("{RENAME}; echo Draft > draft.py"),
    );
    agent.sh("tama commit -m Format").succeeds();
    assert_eq!(world.status(), "?? draft.py\n");
}

#[test]
fn an_unconfirmed_change_that_is_then_formatted_has_one_remedy() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    during(
        &world,
        &agent,
        "generate",
        &format!("{RENAME}; echo new > made.py"),
    );
    during(
        &world,
        &agent,
        "black .",
        "echo New > src/a.py; echo New > made.py",
    );
    let stop = agent.sh("git add -A && git commit -m Work");
    stop.is_refused("src/a.py: an unconfirmed change")
        .says("made.py: an unconfirmed change")
        .omits("no recorded session");
    agent
        .sh(&stop.offered("tama session adopt --unconfirmed"))
        .succeeds();
    assert_eq!(world.status(), "");
    assert_eq!(world.committed("src/a.py"), "New\n");
}

#[test]
fn a_programs_file_in_a_folder_that_the_call_made_is_the_sessions() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    let writes = "mkdir -p out/logs; echo 1 > out/logs/a; echo 2 > out/b";
    during(&world, &agent, "mkdir -p out/logs && generate", writes);
    agent.sh("git clean -fd").succeeds();
    assert_eq!(world.status(), "");
}

#[test]
fn the_status_and_the_guard_call_an_unconfirmed_change_by_that_name_only() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    during(&world, &agent, "generate", "echo 1 > made.txt");
    during(&world, &agent, "polish", "echo 2 > made.txt");
    let status = world.sh("tama status");
    status.says("Unconfirmed").omits("Unowned");
    assert_eq!(status.text().matches("made.txt").count(), 1);

    world.write("draft.txt", "draft\n");
    let refusal = agent.sh("git clean -fd");
    refusal
        .is_refused("made.txt: an unconfirmed change")
        .says("draft.txt: a change that no recorded session made");
    agent
        .sh(&refusal.offered("tama session adopt --path made.txt"))
        .succeeds();
    agent.sh("rm draft.txt").succeeds();
    agent.sh("git clean -fd").succeeds();
}

#[test]
fn a_python_formatter_does_not_claim_the_operators_prose() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    let save = "perl -pi -e s/Intro/Welcome/ README.md";
    during(&world, &agent, "ruff format . && pytest", save);
    assert!(world.held_by("agent").is_empty());
}
