//! One session's sub-agents, which share its leases and must not harm each other.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;

use crate::standing::{NEAT, UGLY};
use crate::support::{Outcome, Session, World, numbered, quoted};

/// One of a session's agents: a sub-agent, or the main agent.
struct Worker<'a> {
    session: &'a Session<'a>,
    id: Option<&'static str>,
}

impl<'a> Worker<'a> {
    fn start(session: &'a Session<'a>, id: &'static str) -> Self {
        let worker = Self {
            session,
            id: Some(id),
        };
        let fields = json!({"agent_type": "general-purpose"});
        worker
            .does(|session| session.event("SubagentStart", &fields))
            .succeeds();
        worker
    }

    fn main(session: &'a Session<'a>) -> Self {
        Self { session, id: None }
    }

    fn does<T>(&self, work: impl FnOnce(&Session<'a>) -> T) -> T {
        match self.id {
            Some(id) => self.session.as_subagent(id, work),
            None => work(self.session),
        }
    }

    fn write(&self, path: &str, text: &str) {
        self.does(|session| session.write(path, text)).succeeds();
    }

    fn edit(&self, path: &str, old: &str, new: &str) {
        self.does(|session| session.edit(path, old, new)).succeeds();
    }

    fn sh(&self, command: &str) -> Outcome {
        self.does(|session| {
            let call = session.begin_shell(command);
            if call.admission.status != 0 {
                return call.admission;
            }
            let outcome = session.unhooked(&in_claudes_shell(command));
            session.finish(&call).succeeds();
            outcome
        })
    }

    fn stop(self) {
        self.does(|session| session.event("SubagentStop", &json!({})))
            .succeeds();
    }
}

fn in_claudes_shell(command: &str) -> String {
    format!("true && eval {} && true", quoted(command))
}

#[test]
fn four_subagents_commit_their_own_work_at_once_while_a_fifth_tries_to_undo_it() {
    let world = World::with(&[("shared.txt", &numbered(40))]);
    let session = world.session("parent");
    let ids = ["one", "two", "three", "four"];
    let workers = ids.map(|id| Worker::start(&session, id));
    let fifth = Worker::start(&session, "five");
    workers[0].write("early.txt", "early\n");
    workers[0].sh("tama commit -m Early").succeeds();
    let lines: Vec<String> = numbered(40)
        .lines()
        .map(|line| format!("\n{line}\n"))
        .collect();
    for (index, (worker, id)) in workers.iter().zip(ids).enumerate() {
        worker.write(&format!("{id}.txt"), id);
        worker.edit("shared.txt", &lines[5 + 10 * index], &format!("\n{id}'s\n"));
    }
    world
        .sh("tama status")
        .says("sub-agent two")
        .says("edited shared.txt, two.txt")
        .says("sub-agent five (general-purpose)  no edits");

    for command in [
        "git stash -u",
        "git reset --hard",
        "git checkout -- .",
        "git checkout shared.txt",
        "git clean -fd",
    ] {
        fifth
            .sh(command)
            .is_refused("shell-guard: BLOCKED")
            .says("sub-agent two");
    }
    fifth.sh("git reset HEAD~").is_refused("of sub-agent one");
    fifth
        .sh("git checkout HEAD~")
        .is_refused("changing branch would move sub-agent");
    fifth
        .sh("git commit -am Sweep")
        .is_refused("commit-review: BLOCKED");
    fifth
        .sh("tama commit -m Sweep")
        .is_refused("nothing is committed");
    fifth
        .sh("tama commit --amend -m Mine")
        .is_refused("of sub-agent one");

    let commands = ids.map(|id| format!("tama commit -m {id}"));
    let begin = |(worker, command): (&Worker<'_>, &String)| {
        worker.does(|session| session.begin_shell(command))
    };
    let calls: Vec<_> = workers.iter().zip(&commands).map(begin).collect();
    let shells =
        commands.map(|command| format!("bash -c {} &", quoted(in_claudes_shell(&command))));
    world.script(world.dir.join("all"), &format!("{} wait", shells.join(" ")));
    session.unhooked("../all").succeeds();
    for (worker, call) in workers.iter().zip(&calls) {
        worker.does(|session| session.finish(call)).succeeds();
    }
    for id in ids {
        let patch = world.git(&format!(
            "log -1 --grep=^{id} -U0 --format= --output-indicator-new='>'"
        ));
        let mut added: Vec<&str> = patch
            .lines()
            .filter_map(|line| line.strip_prefix('>'))
            .collect();
        added.sort_unstable();
        assert_eq!(added, [id.to_owned(), format!("{id}'s")]);
    }
    assert_eq!(world.status(), "");
}

#[test]
fn a_stopped_subagents_work_is_the_main_agents_and_no_other_subagents() {
    let world = World::with(&[("a.txt", "a\n"), ("b.txt", "b\n")]);
    let session = world.session("parent");
    let main = Worker::main(&session);
    let (author, other) = (
        Worker::start(&session, "author"),
        Worker::start(&session, "other"),
    );
    author.write("a.txt", "committed\n");
    author.sh("git commit -am Done").succeeds();
    author.write("b.txt", "half done\n");
    main.write("c.txt", "main's\n");
    main.sh("git checkout b.txt").is_refused("sub-agent author");
    main.sh("git reset HEAD~").is_refused("sub-agent author");
    main.sh("git add -A && git commit -m All")
        .is_refused("b.txt: edits of sub-agent author");
    main.sh("tama commit -m Mine")
        .succeeds()
        .says("b.txt, which stay uncommitted");
    assert_eq!(world.last_commit(), ["c.txt"]);

    author.stop();
    world.sh("tama status").omits("sub-agent author");
    other.sh("git stash").is_refused("the main agent");
    other.sh("git reset HEAD~2").is_refused("the main agent");
    main.sh("git reset --hard HEAD~2").succeeds();
}

#[test]
fn a_subagent_with_no_edits_commits_for_the_main_agent_and_one_with_edits_does_not() {
    let world = World::with(&[]);
    let session = world.session("parent");
    Worker::main(&session).write("main.rs", UGLY);
    let (writer, helper) = (
        Worker::start(&session, "writer"),
        Worker::start(&session, "helper"),
    );
    writer.write("writer.rs", UGLY);
    writer
        .sh("tama commit -m Wrong -- main.rs")
        .is_refused("nothing is committed");
    writer
        .sh("tama commit -m Written")
        .succeeds()
        .says("main.rs, which stay uncommitted");
    writer.sh("tama commit --amend -m Reworded").succeeds();
    assert_eq!(world.last_commit(), ["writer.rs"]);
    assert_eq!(world.committed("writer.rs"), NEAT);

    writer.write("more.txt", "more\n");
    helper.sh("tama commit -m Helped").succeeds();
    assert_eq!(world.last_commit(), ["main.rs"]);
    assert_eq!(world.committed("main.rs"), NEAT);
}

#[test]
fn a_subagent_may_stage_adopt_undo_and_drop_its_own_work() {
    let world = World::with(&[("a.txt", "a\n"), ("b.txt", "b\n")]);
    let session = world.session("parent");
    let (first, second) = (
        Worker::start(&session, "first"),
        Worker::start(&session, "second"),
    );
    second.write("b.txt", "second's\n");
    first.write("a.txt", "undone\n");
    first.sh("git checkout a.txt").succeeds();
    first.write("a.txt", "first's\n");
    world.write("stray.txt", "stray\n");
    first.sh("tama session adopt --path stray.txt").succeeds();
    first.sh("tama stage").succeeds();
    first.sh("git commit -m First").succeeds();
    assert_eq!(world.last_commit(), ["a.txt", "stray.txt"]);
    first.sh("git reset HEAD~").succeeds();
    second.sh("tama commit -m Second").succeeds();
    assert_eq!(world.last_commit(), ["b.txt"]);
}

#[test]
fn one_subagents_reformatting_commit_leaves_anothers_lines_out() {
    let before = "fn a( ) {}\n\nfn b() {}\n\nfn c() {}\n\nfn d() {}\n";
    let world = World::with(&[("a.rs", before)]);
    let session = world.session("parent");
    let (first, second) = (
        Worker::start(&session, "first"),
        Worker::start(&session, "second"),
    );
    second.edit("a.rs", "fn d()", "fn second()");
    first.edit("a.rs", "fn b()", "fn first()");
    first.sh("tama commit -m First").succeeds();
    assert_eq!(
        world.committed("a.rs"),
        "fn a() {}\n\nfn first() {}\n\nfn c() {}\n\nfn d() {}\n"
    );
    second.sh("tama commit -m Second").succeeds();
    assert_eq!(world.status(), "");
}

#[test]
fn subagents_that_run_the_same_command_at_once_are_asked_for_paths() {
    let world = World::with(&[]);
    let session = world.session("parent");
    let (first, second) = (
        Worker::start(&session, "first"),
        Worker::start(&session, "second"),
    );
    first.write("a.txt", "a\n");
    second.write("b.txt", "b\n");
    for command in ["tama commit -m Work", "tama commit -m Work -- a.txt"] {
        second
            .does(|session| session.begin_shell(command))
            .admission
            .succeeds();
    }
    first.sh("tama commit -m Work").is_refused("-- PATH...");
    first.sh("tama commit -m Work -- a.txt").succeeds();
    assert_eq!(world.last_commit(), ["a.txt"]);
}

#[test]
fn edits_on_the_same_line_wait_for_the_main_agent() {
    let world = World::with(&[("a.txt", "a\nb\nc\n")]);
    let session = world.session("parent");
    let (first, second) = (
        Worker::start(&session, "first"),
        Worker::start(&session, "second"),
    );
    first.edit("a.txt", "b", "first");
    second.edit("a.txt", "first", "second");
    first
        .sh("tama commit -m First")
        .is_refused("sub-agent second");
    second
        .sh("tama commit -m Second")
        .is_refused("sub-agent first");
    // The end of the main agent's turn lists no running task, so both were killed.
    session
        .event("Stop", &json!({"background_tasks": []}))
        .succeeds();
    Worker::main(&session).sh("tama commit -m Both").succeeds();
    assert_eq!(world.committed("a.txt"), "a\nsecond\nc\n");
}

/// Each author owns a region of the file, so what a commit must hold is known without any diff.
#[test]
fn in_any_order_of_edits_and_commits_each_commit_holds_its_authors_region() {
    for seed in 0..3 {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let mut regions: Vec<Vec<String>> = (0..4)
            .map(|region| vec![format!("old {region}\n")])
            .collect();
        let text = |regions: &[Vec<String>]| {
            let region = |(index, lines): (usize, &Vec<String>)| {
                format!("region {index}\n{}end {index}\n", lines.concat())
            };
            regions.iter().enumerate().map(region).collect::<String>()
        };
        let mut committed = regions.clone();
        let world = World::with(&[("a.txt", &text(&regions))]);
        let session = world.session("parent");
        let workers = [
            Worker::main(&session),
            Worker::start(&session, "x"),
            Worker::start(&session, "y"),
        ];
        for step in 0..40 {
            // The fourth region is the operator's.
            let index = random.next_u32() as usize % 4;
            let choice = random.next_u32() as usize;
            if let Some(worker) = workers.get(index)
                && choice.is_multiple_of(3)
                && regions[index] != committed[index]
            {
                worker.sh("tama commit -m Work").succeeds();
                committed[index] = regions[index].clone();
                assert_eq!(
                    world.committed("a.txt"),
                    text(&committed),
                    "seed {seed}, step {step}"
                );
                continue;
            }
            let lines = &mut regions[index];
            let at = choice / 3 % lines.len();
            let replaced = random.next_u32() as usize % 2;
            lines.splice(at..at + replaced, [format!("step {step}\n")]);
            match workers.get(index) {
                Some(worker) => worker.write("a.txt", &text(&regions)),
                None => world.write("a.txt", text(&regions)),
            }
        }
    }
}

#[test]
fn a_running_sub_agents_lines_can_be_edited_around_but_not_removed_or_overwritten() {
    let world = World::with(&[("old.txt", "old\n")]);
    let a = world.session("a");
    let (x, y) = (Worker::start(&a, "x"), Worker::start(&a, "y"));
    x.write("part/x.txt", "X's\n");
    for command in [
        "rm part/x.txt",
        "rm -r part",
        "echo new > part/x.txt",
        "cp old.txt part/x.txt",
        "mv old.txt part/x.txt",
    ] {
        y.sh(command).is_refused("part/x.txt of sub-agent x");
    }
    let file = world.repo.join("part/x.txt");
    let writes = |text: &str| {
        y.does(|session| {
            let call = session.begin("Write", json!({"file_path": file, "content": text}));
            session.finish(&call).succeeds();
            call.admission
        })
    };
    writes("Y's\n").is_refused("still running");
    writes("X's\nY's\n").succeeds();
    Worker::main(&a)
        .sh("rm -r part")
        .is_refused("still running");
    assert_eq!(world.read("part/x.txt"), "X's\n");

    y.write("part/x.txt", "X's\nY's\n");
    y.sh("echo more >> part/x.txt && echo own > y.txt && rm y.txt old.txt")
        .succeeds();
    x.stop();
    y.sh("rm -r part").succeeds();
}
