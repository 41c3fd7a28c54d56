//! Sessions earn and lose points, are blocked, and are freed by the operator.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Outcome, Session, World};

const BLOCKED: &str = "block-negative-commit-standing: BLOCKED:";
const PACKAGE: (&str, &str) = (
    "Cargo.toml",
    "[package]\nname = \"sums\"\nedition = \"2021\"\n",
);
const DECLARATION: &str = ".tama/formatters.json";
pub const NEAT: &str = "fn main() {\n    main();\n}\n";
pub const UGLY: &str = "fn  main( ) { main(); }\n";
const TABS: &str = "fn main() {\n\tmain();\n}\n";

/// The session writes a file and commits it with plain Git, with `variables` set for the commit.
#[track_caller]
pub fn commit_with(session: &Session, variables: &str, path: &str, text: &str) -> Outcome {
    session.write(path, text).succeeds();
    session
        .sh(&format!(
            "git add {path} && {variables} git commit -qm 'Write {path}'"
        ))
        .succeeds()
        .clone()
}

#[track_caller]
pub fn commit(session: &Session, path: &str, text: &str) -> Outcome {
    commit_with(session, "", path, text)
}

#[track_caller]
pub fn standing(world: &World, id: &str) -> Value {
    world
        .sh(&format!("tama standing show --session {id} --json"))
        .succeeds()
        .json()
}

/// Earned and lost.
#[track_caller]
pub fn points(world: &World, id: &str) -> (u64, u64) {
    let standing = standing(world, id);
    (
        standing["earned"].as_u64().unwrap(),
        standing["lost"].as_u64().unwrap(),
    )
}

#[track_caller]
pub fn first_charge(world: &World, id: &str) -> String {
    standing(world, id)["charges"][0]["id"]
        .as_str()
        .unwrap()
        .to_owned()
}

pub fn register(world: &World) -> PathBuf {
    world
        .sh("tama standing location")
        .succeeds()
        .stdout
        .trim_end()
        .into()
}

#[test]
fn a_formatted_commit_earns_a_point_and_an_unformatted_one_spends_it() {
    let world = World::with(&[PACKAGE]);
    let keeper = world.session("keeper");
    commit(&keeper, "a.rs", NEAT).says("keeper earned a point");
    commit(&keeper, "b.rs", UGLY)
        .says("keeper lost a point: b.rs")
        .says("tama fmt");

    assert_eq!(world.committed("b.rs"), UGLY);
    assert_eq!(points(&world, "keep"), (1, 1));
    keeper.read("a.rs").succeeds();
}

#[test]
fn below_zero_even_a_read_is_refused_until_the_operator_runs_the_offered_command() {
    let world = World::with(&[PACKAGE]);
    let (sinner, other) = (world.session("sinner"), world.session("other"));
    sinner.write("notes.md", "unfinished\n").succeeds();
    commit(&sinner, "a.rs", UGLY)
        .says("sinner lost a point: a.rs")
        .says("refuses every tool call");

    let refusal = sinner.read("a.rs");
    refusal
        .is_refused(BLOCKED)
        .says(&first_charge(&world, "sinner"))
        .says("a.rs")
        .says("still holds: notes.md");
    sinner.write("b.rs", NEAT).is_refused(BLOCKED);
    sinner.sh("true").is_refused(BLOCKED);
    other.read("a.rs").succeeds();

    world
        .sh(&refusal.offered("tama standing withdraw"))
        .succeeds()
        .says("sinner  free, standing 0");
    commit(&sinner, "a.rs", NEAT).says("earned a point");
}

#[test]
fn the_documents_have_the_specified_fields() {
    let world = World::with(&[PACKAGE]);
    assert_eq!(world.sh("tama standing list --json").json(), json!([]));
    commit(&world.session("keeper"), "a.rs", NEAT).says("earned");
    commit(&world.session("sinner"), "b.rs", UGLY).says("lost");

    let shown = standing(&world, "sinner");
    let (id, at, rule) = (
        first_charge(&world, "sinner"),
        &shown["charges"][0]["recordedAt"],
        &shown["rule"],
    );
    at.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert!(
        rule.as_str()
            .unwrap()
            .contains("block-negative-commit-standing")
    );
    let charge = json!({
        "id": id, "session": "sinner", "agent": "claude", "repository": world.repo,
        "tree": world.git("rev-parse HEAD^{tree}").trim(), "unformatted": ["b.rs"], "recordedAt": at,
    });
    let document = |session: &str, earned: i64, charges: &[&Value]| {
        let (lost, standing) = (charges.len(), earned - charges.len() as i64);
        json!({
            "session": session, "earned": earned, "lost": lost, "standing": standing, "blocked": standing < 0,
            "charges": charges, "rule": rule,
        })
    };
    let all = json!([
        document("sinner", 0, &[&charge]),
        document("keeper", 1, &[])
    ]);
    assert_eq!(world.sh("tama standing list --json").json(), all);
    assert_eq!(standing(&world, "stranger"), document("stranger", 0, &[]));

    let answer = world
        .sh(&format!(
            "tama standing withdraw {} --reason Generated --json",
            &id[..4]
        ))
        .succeeds()
        .json();
    let withdrawn = json!({"commit": charge, "reason": "Generated", "withdrawnAt": answer["withdrawn"]["withdrawnAt"]});
    assert_eq!(
        answer,
        json!({"withdrawn": withdrawn, "standing": document("sinner", 0, &[])})
    );
}

#[test]
fn a_tree_is_scored_once_even_after_its_charge_is_withdrawn() {
    let world = World::with(&[PACKAGE]);
    let session = world.session("s");
    commit(&session, "a.rs", UGLY).says("lost a point");
    world
        .sh(&format!(
            "tama standing withdraw {} --reason Fine",
            first_charge(&world, "s")
        ))
        .succeeds();
    session
        .sh("git commit -q --amend -m Reworded")
        .succeeds()
        .omits("a point");
    assert_eq!(points(&world, "s"), (0, 0));
}

#[test]
fn merges_empty_commits_and_the_operators_commits_score_nothing() {
    let world = World::with(&[PACKAGE]);
    world.write("a.rs", UGLY);
    world.git("switch -qc side && git add a.rs && git commit -qm Side && git switch -q main");
    let session = world.session("s");
    session
        .sh("git commit -q --allow-empty -m Nothing")
        .succeeds();
    session
        .sh("git merge -q --no-ff --no-commit side && git commit -qm Merge")
        .succeeds();
    assert_eq!(world.sh("tama standing list --json").json(), json!([]));

    commit(&session, "notes.md", "No formatter is for this.\n").says("earned a point");
}

#[test]
fn a_formatter_or_declaration_at_fault_is_reported_and_the_commit_scores_nothing() {
    let world = World::with(&[
        PACKAGE,
        (DECLARATION, r#"[{"extension": "txt", "argv": ["false"]}]"#),
    ]);
    let session = world.session("s");
    session.write("a.rs", UGLY).succeeds();
    session.sh("git add a.rs").succeeds();
    commit(&session, "a.txt", "a\n")
        .says("not scored: false failed on a.txt")
        .says("form: a.rs");
    commit(&session, "b.rs", "fn (\n").says("not scored: rustfmt failed on b.rs");
    commit(
        &session,
        DECLARATION,
        r#"[{"extension": "txt", "argv": []}]"#,
    )
    .says("empty argv");
    commit(&session, "c.rs", NEAT).says("empty argv");

    assert_eq!(world.last_commit(), ["c.rs"]);
    assert_eq!(points(&world, "s"), (0, 0));
}

#[test]
fn formatter_disagreement_what_cargo_fmt_wrote_under_an_inherited_edition_earns_a_point() {
    let world = World::with(&[
        (
            "Cargo.toml",
            "[workspace]\nmembers = [\"sums\"]\n[workspace.package]\nedition = \"2024\"\n",
        ),
        (
            "sums/Cargo.toml",
            "[package]\nname = \"sums\"\nedition.workspace = true\n",
        ),
        ("sums/src/lib.rs", "\n"),
    ]);
    let session = world.session("s");
    session
        .write(
            "sums/src/lib.rs",
            "use std::num::{NonZeroU16,NonZeroU8};\nasync fn sum( ){}\n",
        )
        .succeeds();
    session.sh("cargo fmt").succeeds();
    session
        .sh("git commit -qam Sum")
        .succeeds()
        .says("earned a point");
    assert!(
        world
            .committed("sums/src/lib.rs")
            .contains("{NonZeroU8, NonZeroU16}")
    );
}

#[test]
fn the_users_own_rustfmt_configuration_excuses_a_form_but_never_demands_it() {
    let world = World::with(&[PACKAGE]);
    world.write(world.home.join(".rustfmt.toml"), "hard_tabs = true\n");
    let session = world.session("s");
    commit(&session, "a.rs", NEAT).says("earned a point");
    commit(&session, "b.rs", TABS).says("earned a point");
    commit(&session, "c.rs", UGLY).says("lost a point");
    commit(&session, "rustfmt.toml", "").says("earned a point");
    commit(&session, "d.rs", TABS).says("lost a point");
}

#[test]
fn the_committed_toolchain_file_chooses_the_rustfmt() {
    let pin = |channel: &str| format!("[toolchain]\nchannel = \"{channel}\"\n");
    let world = World::with(&[
        PACKAGE,
        ("rust-toolchain.toml", &pin("1.2.3")),
        ("b/Cargo.toml", PACKAGE.1),
        ("b/rust-toolchain", "4.5.6\n"),
    ]);
    let tools = world.dir.join("tools");
    world.script(
        tools.join("rustup"),
        r#"echo "the proxy lacks $RUSTUP_TOOLCHAIN" >&2; exit 1"#,
    );
    std::os::unix::fs::symlink("rustup", tools.join("rustfmt")).unwrap();
    let installed = format!(
        "toolchains/1.2.3-{}-any/bin/rustfmt",
        std::env::consts::ARCH
    );
    world.script(tools.join(installed), "echo the pinned rustfmt >&2; exit 1");
    world.write("rust-toolchain.toml", pin("uncommitted"));

    let (session, rustup) = (
        world.session("s"),
        format!("PATH={0}:$PATH RUSTUP_HOME={0}", tools.display()),
    );
    commit_with(&session, &rustup, "a.rs", NEAT).says("the pinned rustfmt");
    commit_with(&session, &rustup, "b/b.rs", NEAT).says("the proxy lacks 4.5.6");
    commit_with(
        &session,
        &format!("{rustup} RUSTUP_TOOLCHAIN=chosen"),
        "c.rs",
        NEAT,
    )
    .says("the proxy lacks chosen");
    commit_with(&session, "RUSTFMT=no-such-rustfmt", "d.rs", NEAT)
        .says("no-such-rustfmt: it is not on PATH");
    assert_eq!(points(&world, "s"), (0, 0));
}

#[test]
fn a_missing_rustfmt_is_reported_by_one_commit_until_it_has_run_again() {
    const MISSING: &str = "rustfmt is not installed";
    let world = World::with(&[PACKAGE]);
    let session = world.session("s");
    // What rustup's proxy says for a toolchain of the minimal profile.
    let refusal = "error: 'rustfmt' is not installed for the toolchain 'stable'.";
    world.script("../proxy", &format!("echo \"{refusal}\" >&2; exit 1"));
    world
        .sh("mkdir ../bare && ln -s $(command -v git tama awk cat) ../bare")
        .succeeds();
    let only_proxy = format!("RUSTFMT={}/proxy", world.dir.display());
    let no_rust = format!("PATH={}/bare", world.dir.display());

    for (round, without) in [only_proxy, no_rust].iter().enumerate() {
        commit_with(&session, without, &format!("a{round}.rs"), UGLY).says(MISSING);
        commit_with(&session, without, &format!("{round}.txt"), "").says("earned a point");
        commit_with(&session, without, &format!("b{round}.rs"), UGLY).omits("scored");
        session.write(&format!("c{round}.rs"), UGLY).succeeds();
        let by_tama = session.sh(&format!("{without} tama commit -m Quiet"));
        by_tama.succeeds().omits("rustfmt");
        world
            .sh(&format!("{without} tama doctor"))
            .exits(1)
            .says(MISSING);
        world
            .sh(&format!("{without} tama install"))
            .succeeds()
            .says(MISSING);
        commit(&session, &format!("d{round}.rs"), NEAT).says("earned a point");
    }
    assert_eq!(points(&world, "s"), (4, 0));
}

#[test]
fn no_session_can_withdraw_a_charge() {
    let world = World::with(&[PACKAGE]);
    let (sinner, friend) = (world.session("sinner"), world.session("friend"));
    commit(&sinner, "a.rs", UGLY).says("lost a point");
    let withdraw = format!(
        "tama standing withdraw {} --reason Please",
        first_charge(&world, "sinner")
    );

    sinner
        .unhooked(&withdraw)
        .exits(1)
        .says("only the operator");
    friend.sh(&withdraw).is_refused("only the operator");
    friend
        .spawn(&format!("sh -c 'cd / && {withdraw}'"), b"")
        .is_refused("only the operator");
    assert_eq!(points(&world, "sinner"), (0, 1));
}

#[test]
fn what_is_missing_from_the_command_line_is_named_with_the_usage() {
    let world = World::empty();
    let cases = [
        ("", "requires a subcommand"),
        ("list --everything", "'--everything'"),
        ("show", "--session <ID>"),
        ("withdraw --reason Why", "<charge id>"),
        ("withdraw 7be0", "--reason <TEXT>"),
    ];
    for (arguments, missing) in cases {
        let outcome = world.sh(&format!("tama standing {arguments}"));
        let (sentence, usage) = outcome.exits(2).stderr.split_once("Usage: ").unwrap();
        assert!(
            sentence.contains(missing) && usage.starts_with("tama standing"),
            "{}",
            outcome.text()
        );
    }
}

#[test]
fn withdraw_refuses_an_empty_reason_and_an_id_that_names_no_charge_or_several() {
    let world = World::with(&[PACKAGE]);
    let mut ids: Vec<String> = Vec::new();
    let shared = loop {
        let name = format!("s{}.", ids.len());
        commit(&world.session(&name), &format!("{name}rs"), UGLY).says("lost a point");
        let id = first_charge(&world, &name);
        if ids.iter().any(|earlier| earlier[..1] == id[..1]) {
            break id;
        }
        ids.push(id);
    };
    let withdraw = |id: &str, reason: &str| {
        world.sh(&format!(
            "tama standing withdraw '{id}' --reason '{reason}'"
        ))
    };
    world
        .sh("tama standing show --session s")
        .is_refused("several sessions");
    withdraw(&shared[..1], "Why")
        .exits(1)
        .says("names several charges")
        .says(&shared);
    withdraw("nothing", "Why")
        .exits(1)
        .says("nothing names no charge");
    withdraw("", "Why").is_refused("empty");
    withdraw(&shared, " ").is_refused("needs a reason");
    withdraw(&shared, "Why\u{1b}[2J")
        .succeeds()
        .says(r"Why\u{1b}[2J");
    withdraw(&shared, "Again").is_refused("names no charge");
}
