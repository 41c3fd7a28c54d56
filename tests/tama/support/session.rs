use std::cell::{Cell, RefCell};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::{Outcome, TAMA, World, quoted};

/// A stand-in for Claude Code: a process of its own that runs the hook around each tool call, with
/// Claude Code's payloads and variables. Dropping it kills the process, as a crash would.
pub struct Session<'a> {
    pub id: String,
    pub cwd: PathBuf,
    world: &'a World,
    host: RefCell<Child>,
    scratch: tempfile::TempDir,
    calls: Cell<u32>,
    /// The sub-agent that makes the calls for the moment.
    subagent: RefCell<Option<String>>,
}

/// A tool call whose before-hook has run.
pub struct Call {
    pub id: String,
    pub admission: Outcome,
    fields: Value,
}

impl<'a> Session<'a> {
    /// A host process that has sent no event yet.
    pub fn new(world: &'a World, id: &str, cwd: &Path) -> Self {
        Self::hosted_by(world.command("sh"), world, id, cwd)
    }

    /// The same in a PID namespace of its own, with its own `/proc`.
    pub fn in_container(world: &'a World, id: &str) -> Self {
        let mut unshare = world.command("unshare");
        unshare.args([
            "--user",
            "--map-root-user",
            "--pid",
            "--mount-proc",
            "--kill-child",
            "sh",
        ]);
        Self::hosted_by(unshare, world, id, &world.repo)
    }

    fn hosted_by(mut shell: Command, world: &'a World, id: &str, cwd: &Path) -> Self {
        let host = shell
            .current_dir(cwd)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let scratch = tempfile::tempdir_in(&world.dir).unwrap();
        Self {
            id: id.to_owned(),
            cwd: cwd.to_owned(),
            world,
            host: host.into(),
            scratch,
            calls: Cell::new(0),
            subagent: RefCell::default(),
        }
    }

    pub fn transcript(&self) -> PathBuf {
        let name = self.scratch.path().file_name().unwrap();
        let projects = self.world.home.join(".claude/projects");
        projects.join(name).join("transcript.jsonl")
    }

    /// Runs `command` as a child of the host, with no hook around it.
    pub fn spawn(&self, command: &str, input: &[u8]) -> Outcome {
        let [stdin, stdout, stderr] =
            ["in", "out", "err"].map(|name| self.scratch.path().join(name));
        self.world.write(&stdin, input);
        let mut host = self.host.borrow_mut();
        let streams = format!(
            "<{} >{} 2>{}",
            quoted(&stdin),
            quoted(&stdout),
            quoted(&stderr)
        );
        writeln!(host.stdin.as_mut().unwrap(), "{command} {streams}; echo $?").unwrap();
        let mut status = String::new();
        BufReader::new(host.stdout.as_mut().unwrap())
            .read_line(&mut status)
            .unwrap();
        let text = |path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
        Outcome {
            status: status.trim().parse().unwrap(),
            stdout: text(stdout),
            stderr: text(stderr),
        }
    }

    /// Runs `agent`'s hook on `payload`, and answers what the hook itself did.
    pub fn hook(&self, agent: &str, payload: &Value) -> Outcome {
        self.spawn(&self.hook_command(agent), payload.to_string().as_bytes())
    }

    /// The command that runs `agent`'s hook, with the variable by which tama knows Copilot CLI's.
    pub fn hook_command(&self, agent: &str) -> String {
        let command = format!("{} hook {agent}", quoted(TAMA));
        match agent {
            "copilot" => format!("COPILOT_PROJECT_DIR={} {command}", quoted(&self.cwd)),
            _ => command,
        }
    }

    pub fn payload(&self, event: &str, fields: &Value) -> Value {
        let mut payload = json!({
            "hook_event_name": event, "session_id": self.id, "cwd": self.cwd, "transcript_path": self.transcript(),
        });
        payload
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        if let Some(subagent) = &*self.subagent.borrow() {
            payload["agent_id"] = subagent.as_str().into();
        }
        payload
    }

    /// Does `work` with every event sent as the sub-agent `id`'s.
    pub fn as_subagent<T>(&self, id: &str, work: impl FnOnce(&Self) -> T) -> T {
        self.subagent.replace(Some(id.to_owned()));
        let result = work(self);
        self.subagent.take();
        result
    }

    /// Sends an event, and answers what the model would read: a note, or a refusal with status 2.
    pub fn event(&self, event: &str, fields: &Value) -> Outcome {
        let raw = self.hook("claude", &self.payload(event, fields));
        if raw.stdout.is_empty() {
            return raw;
        }
        let reply = &raw.json()["hookSpecificOutput"];
        let text = |field: &str| {
            reply[field]
                .as_str()
                .map(|text| format!("{text}\n"))
                .unwrap_or_default()
        };
        let status = if reply["permissionDecision"] == "deny" {
            2
        } else {
            raw.status
        };
        Outcome {
            status,
            stdout: String::new(),
            stderr: text("permissionDecisionReason") + &text("additionalContext"),
        }
    }

    pub fn start(&self, source: &str) -> Outcome {
        self.event("SessionStart", &json!({"source": source}))
    }

    pub fn end(&self, reason: &str) {
        self.event("SessionEnd", &json!({"reason": reason}))
            .succeeds();
    }

    pub fn begin(&self, tool: &str, input: Value) -> Call {
        self.calls.set(self.calls.get() + 1);
        let id = format!("call-{}", self.calls.get());
        let fields = json!({"tool_name": tool, "tool_input": input, "tool_use_id": id});
        Call {
            id,
            admission: self.event("PreToolUse", &fields),
            fields,
        }
    }

    pub fn begin_write(&self, path: &str) -> Call {
        self.begin("Write", json!({"file_path": self.cwd.join(path)}))
    }

    pub fn begin_shell(&self, command: &str) -> Call {
        self.begin("Bash", json!({"command": command}))
    }

    pub fn finish(&self, call: &Call) -> Outcome {
        self.event("PostToolUse", &call.fields)
    }

    /// Does `work` if the call was admitted, and adds the hooks' notes to what it answers.
    fn complete(&self, call: Call, work: impl FnOnce() -> Outcome) -> Outcome {
        if call.admission.status != 0 {
            return call.admission;
        }
        let mut outcome = work();
        outcome.stderr = format!(
            "{}{}{}",
            call.admission.text(),
            outcome.stderr,
            self.finish(&call).succeeds().text()
        );
        outcome
    }

    pub fn read(&self, path: &str) -> Outcome {
        self.complete(
            self.begin("Read", json!({"file_path": self.cwd.join(path)})),
            done,
        )
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) -> Outcome {
        self.rewrite(path, || text)
    }

    /// Replaces the first `old` in the file.
    pub fn edit(&self, path: &str, old: &str, new: &str) -> Outcome {
        self.rewrite(path, || {
            let text = self.world.read(self.cwd.join(path));
            assert!(text.contains(old), "{path} has no {old:?}");
            text.replacen(old, new, 1)
        })
    }

    fn rewrite<T: AsRef<[u8]>>(&self, path: &str, text: impl FnOnce() -> T) -> Outcome {
        self.complete(self.begin_write(path), || {
            self.world.write(self.cwd.join(path), text());
            done()
        })
    }

    /// A shell call, between its hooks.
    pub fn sh(&self, command: &str) -> Outcome {
        self.complete(self.begin_shell(command), || self.unhooked(command))
    }

    /// A command in the session's shell for which no hook fires.
    pub fn unhooked(&self, command: &str) -> Outcome {
        self.spawn(
            &format!(
                "CLAUDECODE=1 CLAUDE_CODE_SESSION_ID={} bash -c {}",
                quoted(&self.id),
                quoted(command)
            ),
            b"",
        )
    }
}

fn done() -> Outcome {
    Outcome {
        status: 0,
        stdout: String::new(),
        stderr: String::new(),
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let host = self.host.get_mut();
        host.kill().unwrap();
        host.wait().unwrap();
    }
}
