//! The opt-in suite: real agents, whose models play these stories. `tests/rig/install` fetches them.

/// One test for each agent named, which plays `$story` with it.
macro_rules! with_each {
    ($story:ident: $($agent:ident),+) => {
        mod $story {$(
            #[test]
            #[ignore = "needs the agents"]
            fn $agent() {
                super::$story(stringify!($agent));
            }
        )+}
    };
}

mod after_edit_hooks;
mod day;
mod identity;
mod incidents;
mod lives;
mod mcp;
mod project_day;
mod pull_requests;
mod refused_calls;
mod registration;
mod scoring;
mod standing;
mod subagents;
mod terminal;
mod together;
mod tools;
mod zsh;

use crate::support::World;

/// Shell that waits for `condition`, and gives up when a failed test has removed the checkout.
fn until(condition: &str) -> String {
    format!("until {condition} || [ ! -e .git ]; do sleep 0.1; done")
}

/// Who holds `path`, by `tama session leases`.
fn holder(world: &World, path: &str) -> Option<String> {
    let leases = world.sh("tama session leases --json").succeeds().json();
    leases["leases"][path]["session"]
        .as_str()
        .map(str::to_owned)
}
