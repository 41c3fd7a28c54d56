//! A real agent's session, played one step at a time through `tests/rig/drive`.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::{Outcome, World, project};

const OPENING: &str =
    "this checkout is shared with other agent sessions and a person, and this is session ";
/// Agents disagree on how a command's status is told, so the command tells it itself.
const STATUS: &str = "exit-status=";

/// Where `tests/rig/install` put the agents.
pub fn agents_folder() -> PathBuf {
    std::env::var_os("AGENTS_DIR").map_or(std::env::temp_dir().join("agents"), Into::into)
}

/// Dropping it kills the agent, as a crash would.
pub struct Agent {
    pub name: &'static str,
    /// As the opening note gave it to the model; empty where tama is not installed.
    pub id: String,
    drive: RefCell<Child>,
    answers: RefCell<Lines<BufReader<ChildStdout>>>,
    requests: RefCell<Lines<BufReader<File>>>,
    heard: RefCell<BTreeSet<String>>,
    dump: PathBuf,
    log: NamedTempFile,
}

impl World {
    /// A repository whose one commit holds `files`, with tama installed for every agent.
    pub fn for_agents(files: &[(&str, &str)]) -> Self {
        let world = Self::unprotected(files);
        world
            .sh(&format!("tama install {}", super::EVERY_AGENT))
            .succeeds();
        world
    }

    #[track_caller]
    pub fn agent(&self, name: &'static str) -> Agent {
        self.agent_with(name, &[])
    }

    /// Starts a session, whose model must have read the opening note by the end of its first call.
    #[track_caller]
    pub fn agent_with(&self, name: &'static str, arguments: &[&str]) -> Agent {
        Agent::launch(self, name, arguments).briefed()
    }
}

impl Agent {
    #[track_caller]
    pub(super) fn briefed(self) -> Self {
        let mut agent = self;
        let told = agent
            .sandboxed("true")
            .succeeds()
            .says(OPENING)
            .says("tama commit -m MESSAGE")
            .text();
        agent.id = told
            .split(OPENING)
            .nth(1)
            .unwrap()
            .split('.')
            .next()
            .unwrap()
            .to_owned();
        agent
    }

    /// How tama's messages name the session: by the random part of its id.
    pub fn short_id(&self) -> &str {
        match self.name {
            "claude" | "gemini" | "copilot" => &self.id[..8],
            _ => &self.id[self.id.len() - 8..],
        }
    }

    pub fn launch(world: &World, name: &'static str, arguments: &[&str]) -> Self {
        Self::launch_with(world, name, arguments, &[])
    }

    pub fn launch_in(world: &World, folder: &Path, name: &'static str) -> Self {
        Self::launch_with(world, name, &[], &["--cwd", folder.to_str().unwrap()])
    }

    /// `options` are for `drive`, and `arguments` for the agent.
    pub(super) fn launch_with(
        world: &World,
        name: &'static str,
        arguments: &[&str],
        options: &[&str],
    ) -> Self {
        let (requests, dump) = NamedTempFile::new_in(&world.dir).unwrap().keep().unwrap();
        let log = NamedTempFile::new_in(&world.dir).unwrap();
        // The scratch home has no toolchain.
        let rustfmt = world
            .sh("printf RUSTFMT=%s \"$(rustup which rustfmt || command -v rustfmt)\"")
            .stdout;
        let mut drive = world.command(project().join("tests/rig/drive"));
        drive.env("AGENTS_DIR", agents_folder()).args([
            name,
            "-",
            "--timeout",
            "900",
            "--env",
            &rustfmt,
        ]);
        drive
            .arg("--home")
            .arg(&world.home)
            .arg("--cwd")
            .arg(&world.repo)
            .arg("--dump")
            .arg(&dump);
        drive.args(options);
        drive.arg("--path").arg(world.tama.parent().unwrap());
        drive.args(arguments.iter().map(|argument| format!("--arg={argument}")));
        let mut drive = drive
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log.reopen().unwrap())
            .spawn()
            .unwrap();
        Self {
            name,
            id: String::new(),
            answers: BufReader::new(drive.stdout.take().unwrap()).lines().into(),
            requests: BufReader::new(requests).lines().into(),
            heard: RefCell::default(),
            drive: drive.into(),
            dump,
            log,
        }
    }

    /// Makes a call without waiting for its [`Self::answer`].
    pub fn begin(&self, step: &Value) {
        writeln!(self.drive.borrow_mut().stdin.as_mut().unwrap(), "{step}").unwrap();
    }

    pub fn begin_shell(&self, command: &str, leaves_sandbox: bool) {
        self.begin(
            &json!({"shell": format!("{command}\necho {STATUS}$?"), "escalate": leaves_sandbox}),
        );
    }

    /// The next result as standard output, and tama's notes that came with it as standard error.
    #[track_caller]
    pub fn answer(&self) -> Outcome {
        let Some(line) = self.answers.borrow_mut().next() else {
            panic!("{} ended early:\n{}", self.name, self.log())
        };
        let answer: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let stdout = format!("{}\n", answer["result"].as_str().unwrap());
        let told = stdout
            .split(STATUS)
            .skip(1)
            .find_map(|rest| rest.split_whitespace().next()?.parse().ok());
        let failed = answer["error"] == true || answer["step"].to_string().contains(STATUS);
        let outcome = Outcome {
            status: told.unwrap_or(failed.into()),
            stdout,
            stderr: self.new_notes(),
        };
        show(self.name, &answer["step"], &outcome);
        outcome
    }

    /// Each agent wraps notes in its own way, so they are looked for in all that the model was sent.
    fn new_notes(&self) -> String {
        let mut waiting: Vec<Value> = self
            .requests
            .borrow_mut()
            .by_ref()
            .filter_map(|line| serde_json::from_str(&line.unwrap()).ok())
            .collect();
        let mut notes = String::new();
        while let Some(value) = waiting.pop() {
            match value {
                Value::Array(items) => waiting.extend(items),
                Value::Object(fields) => waiting.extend(fields.into_iter().map(|(_, value)| value)),
                Value::String(text) => {
                    for note in text.match_indices("tama: ").map(|(at, _)| &text[at..]) {
                        let note = note
                            .split("\n\n")
                            .next()
                            .unwrap()
                            .split("</")
                            .next()
                            .unwrap()
                            .trim_end();
                        if self
                            .heard
                            .borrow_mut()
                            .insert(note.lines().next().unwrap().to_owned())
                        {
                            notes += &format!("{note}\n");
                        }
                    }
                }
                _ => {}
            }
        }
        notes
    }

    #[track_caller]
    pub fn play(&self, step: &Value) -> Outcome {
        self.begin(step);
        self.answer()
    }

    #[track_caller]
    pub fn tool(&self, tool: &str, input: Value) -> Outcome {
        self.play(&json!({"tool": tool, "input": input}))
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> Outcome {
        self.play(&json!({"read": path}))
    }

    #[track_caller]
    pub fn write(&self, path: &str, text: &str) -> Outcome {
        self.play(&json!({"write": path, "content": text}))
    }

    /// Reads the file, as agents must, and replaces `old` in it.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> Outcome {
        let notes = self.read(path).succeeds().stderr.clone();
        let edited = self.play(&json!({"edit": path, "old": old, "new": new}));
        Outcome {
            stderr: notes + &edited.stderr,
            ..edited
        }
    }

    /// A shell call; Codex's is approved to leave its sandbox.
    #[track_caller]
    pub fn sh(&self, command: &str) -> Outcome {
        self.begin_shell(command, true);
        self.answer()
    }

    /// A shell call that stays in Codex's sandbox.
    #[track_caller]
    pub fn sandboxed(&self, command: &str) -> Outcome {
        self.begin_shell(command, false);
        self.answer()
    }

    /// A sub-agent plays `steps`, none of which may fail.
    #[track_caller]
    pub fn delegate(&self, steps: &[Value]) {
        self.begin(&json!({"subagent": steps}));
        for _ in 0..=steps.len() {
            self.answer().succeeds();
        }
    }

    /// Whether a sub-agent's model read the opening note. Its requests lack the session's first call.
    pub fn sub_agent_was_briefed(&self, sub_agents_call: &str) -> bool {
        let is_sub_agents =
            |request: &&str| request.contains(sub_agents_call) && !request.contains(STATUS);
        std::fs::read_to_string(&self.dump)
            .unwrap()
            .lines()
            .filter(is_sub_agents)
            .any(|sent| sent.contains(OPENING))
    }

    /// How often the model has read the opening note, by its newest request.
    pub fn openings_read(&self) -> usize {
        let requests = std::fs::read_to_string(&self.dump).unwrap();
        requests.lines().last().unwrap().matches(OPENING).count()
    }

    /// Ends the turn, and with it the session.
    #[track_caller]
    pub fn quit(self) {
        assert!(
            self.drive.borrow_mut().wait().unwrap().success(),
            "{}",
            self.log()
        );
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }
}

/// The story so far is what explains a failure, and `--nocapture` shows what each model reads.
#[expect(clippy::print_stdout)]
fn show(agent: &str, step: &Value, outcome: &Outcome) {
    println!("--- {agent} {step}\n{}", outcome.text().trim_end());
}

impl Drop for Agent {
    fn drop(&mut self) {
        let drive = self.drive.get_mut();
        if drive.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(drive), Signal::TERM).unwrap();
            // Waiting closes the steps, which would let a survivor end in good order.
            let _steps = drive.stdin.take();
            drive.wait().unwrap();
        }
    }
}
