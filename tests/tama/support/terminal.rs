//! An agent's terminal UI under tmux: the model plays steps, and the test types as the person.

use std::time::{Duration, Instant};

use serde_json::json;

use super::{Agent, World};

/// See `TERMINAL_PROMPT` in `tests/rig/drive`.
const GO_ON: &str = "RUN-SCRIPT-00000000";
const PATIENCE: Duration = Duration::from_secs(40);

pub struct Terminal<'a> {
    pub agent: Agent,
    world: &'a World,
}

impl<'a> Terminal<'a> {
    /// Starts a session of Claude Code, with agent teams on, and leaves it in its first turn.
    #[track_caller]
    pub fn start(world: &'a World, arguments: &[&str]) -> Self {
        Self::start_agent(world, "claude", arguments)
    }

    /// [`Self::end_turn`] and a `!command` know only Claude Code's screen.
    #[track_caller]
    pub fn start_agent(world: &'a World, name: &'static str, arguments: &[&str]) -> Self {
        Self::start_with(
            world,
            name,
            arguments,
            "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1",
        )
    }

    /// `variable` is `NAME=VALUE`.
    #[track_caller]
    pub fn start_with(
        world: &'a World,
        name: &'static str,
        arguments: &[&str],
        variable: &str,
    ) -> Self {
        let socket = world.dir.join("tmux");
        let options = ["--terminal", socket.to_str().unwrap(), "--env", variable];
        let agent = Agent::launch_with(world, name, arguments, &options).briefed();
        Self { agent, world }
    }

    fn tmux(&self, command: &str, arguments: &[&str]) -> String {
        let mut tmux = self.world.command("tmux");
        tmux.arg("-uS").arg(self.world.dir.join("tmux"));
        let output = tmux
            .args([command, "-t", "%0"])
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn screen(&self) -> String {
        self.tmux("capture-pane", &["-p"])
    }

    #[track_caller]
    pub fn wait_until(&self, condition: impl Fn(&str) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !condition(&self.screen()) {
            assert!(Instant::now() < deadline, "{}", self.screen().trim_end());
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// Does `act`, and waits until the screen shows `text` once more than before.
    #[track_caller]
    pub fn shows_after(&self, text: &str, act: impl FnOnce()) {
        let before = self.screen().matches(text).count();
        act();
        self.wait_until(|screen| screen.matches(text).count() > before);
    }

    pub fn press(&self, key: &str) {
        self.tmux("send-keys", &[key]);
    }

    /// Types a line and submits it.
    #[track_caller]
    pub fn enter(&self, mut line: &str) {
        // Keys that arrive together count as pasted text, in which `!` and Enter mean nothing.
        if let Some(command) = line.strip_prefix('!') {
            self.shows_after("shell mode", || self.press("!"));
            line = command;
        }
        self.shows_after(line, || drop(self.tmux("send-keys", &["-l", line])));
        self.press("Enter");
    }

    #[track_caller]
    pub fn end_turn(&self) {
        self.shows_after(" · done ", || self.agent.begin(&json!({"end_turn": true})));
    }

    #[track_caller]
    pub fn start_turn(&self) {
        self.enter(GO_ON);
    }
}
