//! Finds the programs on this machine: the Gits and the agents.

use camino::{Utf8Path, Utf8PathBuf};

use super::Finding;
use crate::env::Env;
use crate::error::Result;
use crate::git::{Checkout, InstalledGit};
use crate::model::Agent;

/// The agents that have a folder in the user's home or a program on `PATH`.
pub fn agents_on_machine(env: &Env) -> Vec<Agent> {
    let mut agents = Vec::new();
    for agent in Agent::ALL {
        let folder = agent.registration().home_folder;
        let has_folder = env.home().is_some_and(|home| home.join(folder).is_dir());
        if has_folder || !distinct_on_path(env, agent.name()).is_empty() {
            agents.push(agent);
        }
    }
    agents
}

/// A finding for each of `agents` whose program on `PATH` is too old to run tama's hooks.
pub fn too_old_agents(env: &Env, agents: &[Agent]) -> Vec<Finding> {
    let dotted = |[major, minor, patch]: [u32; 3]| format!("{major}.{minor}.{patch}");
    let mut findings = Vec::new();
    for agent in agents {
        if let Some(oldest) = agent.registration().oldest_version
            && let Some(program) = distinct_on_path(env, agent.name()).first()
            && let Some(version) = version_of(program)
            && version < oldest
        {
            let problem = format!(
                "{program} is version {}, which is too old to run tama's hooks, so it runs unprotected",
                dotted(version)
            );
            let remedy = format!("Upgrade it to {} or later", dotted(oldest));
            findings.push(Finding::new(agent.name(), problem, remedy));
        }
    }
    findings
}

/// The first word like `2.1.138` that `program --version` prints.
fn version_of(program: &Utf8Path) -> Option<[u32; 3]> {
    let command = duct::cmd!(program.as_std_path(), "--version");
    let output = command.stdin_null().stderr_null().read().ok()?;
    output.split_whitespace().find_map(parse_version)
}

pub fn parse_version(word: &str) -> Option<[u32; 3]> {
    let numbers: Option<Vec<u32>> = word.split('.').map(|part| part.parse().ok()).collect();
    numbers?.try_into().ok()
}

/// Every Git on `PATH` that can read the repository. An editor or a login shell may run another Git
/// than the first.
pub fn gits_on_path(env: &Env, checkout: &Checkout) -> Result<Vec<InstalledGit>> {
    let mut gits = Vec::new();
    for path in distinct_on_path(env, "git") {
        if let Some(git) = InstalledGit::probe(path, checkout)? {
            gits.push(git);
        }
    }
    Ok(gits)
}

/// The programs called `name` on `PATH`, in search order, without further links to the same file.
fn distinct_on_path(env: &Env, name: &str) -> Vec<Utf8PathBuf> {
    let mut found: Vec<Utf8PathBuf> = Vec::new();
    for program in env.programs(name) {
        if program.is_absolute() && !found.iter().any(|known| is_same_file(known, &program)) {
            found.push(program);
        }
    }
    found
}

pub fn is_same_file(one: &Utf8Path, other: &Utf8Path) -> bool {
    match (one.canonicalize(), other.canonicalize()) {
        (Ok(one), Ok(other)) => one == other,
        _ => false,
    }
}
