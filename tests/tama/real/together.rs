//! Sessions of different agents in one checkout.

use super::until;
use crate::support::{Agent, World};

/// `second` meets `first`'s file, and gets it by a commit and by a handover.
fn meet(world: &World, first: &Agent, second: &Agent) {
    let (held, own) = (
        format!("{}-{}.txt", first.name, second.name),
        format!("{}-own.txt", second.name),
    );
    first.write(&held, "first\n").succeeds();
    let leases = world.sh("tama session leases --json").json();
    let handover = format!(
        "tama session handover --path {held} --from {} --to {}",
        first.id, second.id
    );
    second.edit(&held, "first", "second").is_refused(&format!(
        "edit-lease: BLOCKED: {held} is leased to session {}, which runs now and has held it since {}; its uncommitted \
         edits and this session's would enter nobody's commit. Ask that session to commit them, or to hand its edits \
         over to this session: {handover}",
        first.id,
        leases["leases"][&held]["since"].as_str().unwrap()
    ));

    second
        .write(&own, &format!("beside {}\n", first.name))
        .succeeds();
    second
        .sh("git add -A && git commit -m Swept")
        .is_refused(&held)
        .says(first.short_id())
        .says("tama commit");
    second.sh("tama commit -m Own").succeeds();
    assert_eq!(world.last_commit(), [own]);

    first
        .sh("tama commit -m Held")
        .succeeds()
        .says(second.short_id())
        .says(&format!("asks for {held}"));
    assert_eq!(world.committed(&held), "first\n");
    second.edit(&held, "first", "second").succeeds();

    first
        .edit(&held, "second", "again")
        .is_refused("edit-lease: BLOCKED");
    second
        .sh(&format!(
            "tama session handover --path {held} --from {} --to {}",
            second.id, first.id
        ))
        .succeeds();
    first.edit(&held, "second", "second and first").succeeds();
    first.sh("git commit -am Both").succeeds();
    assert_eq!(
        (world.committed(&held), world.status()),
        ("second and first\n".into(), String::new())
    );
    assert!(
        world
            .git("log -1 '--format=%(trailers:key=Co-authored-by)'")
            .contains(&second.id)
    );
}

#[test]
#[ignore = "needs the agents"]
fn in_each_ordered_pair_the_second_is_refused_commits_its_own_and_then_gets_the_file() {
    let world = World::for_agents(&[]);
    let agents = ["claude", "codex", "omp"].map(|name| world.agent(name));
    for first in &agents {
        agents
            .iter()
            .filter(|second| second.id != first.id)
            .for_each(|second| meet(&world, first, second));
    }
    agents.into_iter().for_each(Agent::quit);
}

/// A meeting has each side refused once, so one per pair is enough. Gemini CLI cannot come first, since
/// its plain `git commit` gets no co-author.
#[test]
#[ignore = "needs the agents"]
fn copilot_and_pi_each_meet_the_other_six() {
    let world = World::for_agents(&[]);
    let (copilot, pi) = (world.agent("copilot"), world.agent("pi"));
    meet(&world, &copilot, &pi);
    meet(&world, &pi, &copilot);
    for name in ["claude", "codex", "omp", "gemini", "opencode"] {
        let other = world.agent(name);
        meet(&world, &copilot, &other);
        meet(&world, &pi, &other);
    }
}

/// Each session writes a file, is refused its neighbour's, and then all commit in the same moment.
fn commit_at_once(names: &[&'static str]) {
    let world = World::for_agents(&[]);
    let agents: Vec<_> = names.iter().map(|name| world.agent(name)).collect();
    let file = |agent: &Agent| format!("{}.txt", agent.id);
    for agent in &agents {
        agent
            .write(&file(agent), &format!("{}\n", agent.name))
            .succeeds();
    }
    for (agent, neighbour) in agents.iter().zip(agents.iter().cycle().skip(1)) {
        agent
            .write(&file(neighbour), "taken\n")
            .is_refused(&format!("is leased to session {}", neighbour.id));
    }
    let all_ready = until(
        &agents
            .iter()
            .map(|agent| format!("[ -e ../ready/{} ]", agent.id))
            .collect::<Vec<_>>()
            .join(" && "),
    );
    for agent in &agents {
        let id = &agent.id;
        agent.begin_shell(
            &format!("mkdir -p ../ready/{id}; {all_ready}; tama commit -m {id}"),
            true,
        );
    }
    for agent in &agents {
        agent.answer().succeeds().says("earned a point");
    }
    for agent in &agents {
        let changed = world.git(&format!("log --format= --name-only --grep={}", agent.id));
        assert_eq!(changed, format!("{}\n", file(agent)));
        assert_eq!(world.committed(&file(agent)), format!("{}\n", agent.name));
    }
    assert_eq!(
        (world.status(), world.sh("tama session leases").stdout),
        (String::new(), String::new())
    );
    agents.into_iter().for_each(Agent::quit);
}

#[test]
#[ignore = "needs the agents"]
fn six_sessions_commit_at_once() {
    commit_at_once(&["claude", "codex", "omp", "claude", "codex", "omp"]);
}

#[test]
#[ignore = "needs the agents"]
fn all_seven_agents_work_at_once_and_each_commits_only_its_own_file() {
    commit_at_once(&[
        "claude", "codex", "omp", "gemini", "opencode", "copilot", "pi",
    ]);
}

#[test]
#[ignore = "needs the agents"]
fn gemini_commits_with_gits_hooks_off_and_is_still_held_to_its_own_edits() {
    let world = World::for_agents(&[("a.txt", "a\n"), ("b.txt", "b\n")]);
    let (other, gemini) = (world.session("other"), world.agent("gemini"));
    other.write("a.txt", "other's\n").succeeds();
    gemini.edit("b.txt", "b", "Gemini's").succeeds();
    for sweep in ["git commit -am Swept", "git add -A && git commit -m Swept"] {
        gemini
            .sh(sweep)
            .is_refused("git commit would carry")
            .says("a.txt")
            .says("tama commit");
    }
    gemini.sh("git commit -m Own b.txt").succeeds();
    assert_eq!(world.last_commit(), ["b.txt"]);

    gemini.write("c.rs", crate::standing::UGLY).succeeds();
    gemini.sh("tama commit -m Taken a.txt").is_refused("a.txt");
    gemini
        .sh("tama commit -m Formatted")
        .succeeds()
        .says("earned a point");
    assert_eq!(world.committed("c.rs"), crate::standing::NEAT);

    world.script("../release", "git commit -qam Release");
    gemini.edit("b.txt", "Gemini's", "released").succeeds();
    gemini.sh("../release").says("got past").says("a.txt");
    other.read("b.txt").says("a.txt");
    world.sh("tama reviews list").says("a.txt");
    gemini.quit();
}
