//! A generated repository in a scratch home, with this process as every agent's.

use std::ffi::OsStr;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::payloads::{self, Tool};
use crate::timing::{Run, run};

pub const SESSION: &str = "bench";

pub struct Stage {
    pub repo: PathBuf,
    pub home: PathBuf,
    pub tama: PathBuf,
    _scratch: tempfile::TempDir,
}

/// The path of generated file `number`; there are 50 to a folder.
pub fn file(number: usize) -> String {
    format!(
        "src/m{}/d{}/f{}.rs",
        number / 2500,
        number / 50 % 50,
        number % 50
    )
}

/// About 1 KB of formatted Rust, which differs with `salt`.
pub fn source(salt: usize) -> String {
    let function = |index| {
        format!(
            "pub fn sum_{index}(left: u64, right: u64) -> u64 {{\n    left + right + {salt}\n}}\n"
        )
    };
    (0..14).map(function).collect::<Vec<_>>().join("\n")
}

impl Stage {
    pub fn bare(tama: &Path, files: usize) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().canonicalize().unwrap();
        let stage = Self {
            repo: folder.join("repo"),
            home: folder.join("home"),
            tama: tama.to_owned(),
            _scratch: scratch,
        };
        fs::create_dir(&stage.repo).unwrap();
        stage.write(
            "../home/.gitconfig",
            "[user]\nname = Bench\nemail = bench@example.invalid\n[maintenance]\nauto = false\n",
        );
        let manifest = (
            "Cargo.toml".to_owned(),
            "[package]\nname = \"sums\"\nversion = \"0.1.0\"\nedition = \"2021\"\n".to_owned(),
        );
        let mut import =
            "commit refs/heads/main\ncommitter Bench <bench@example.invalid> 1700000000 +0000\ndata 5\nBegin\n"
                .to_owned();
        for (path, text) in (0..files)
            .map(|number| (file(number), source(number)))
            .chain([manifest, ("src/lib.rs".into(), "\n".into())])
        {
            writeln!(
                import,
                "M 100644 inline {path}\ndata {}\n{text}",
                text.len()
            )
            .unwrap();
        }
        stage.sh("git init -q -b main");
        run(
            stage.command("git").args(["fast-import", "--quiet"]),
            &import,
        )
        .saying("");
        // Git rereads files that are as new as its index, which would slow the floor.
        stage.sh("git reset -q --hard && sleep 1 && git update-index --force-write-index --refresh && sync");
        stage
    }

    pub fn installed(tama: &Path, files: usize) -> Self {
        let stage = Self::bare(tama, files);
        stage.sh(
            "tama install --agent claude --agent codex --agent omp --agent gemini --agent opencode \
             --agent copilot --agent pi",
        );
        stage.call("claude", SESSION, 0, &Tool::Read, || {});
        stage
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let path = format!(
            "{}:{}",
            self.tama.parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        // A program found here, before the clock starts, is spawned the same way as `/bin/true`.
        let found = std::env::split_paths(&path)
            .map(|folder| folder.join(program.as_ref()))
            .find(|file| file.is_file());
        let rustup = std::env::var_os("RUSTUP_HOME").map_or_else(
            || std::env::home_dir().unwrap().join(".rustup"),
            PathBuf::from,
        );
        let mut command = Command::new(
            found.unwrap_or_else(|| panic!("{:?} is not installed", program.as_ref())),
        );
        command
            .env_clear()
            .current_dir(&self.repo)
            .env("PATH", path)
            .env("HOME", &self.home)
            .env("RUSTUP_HOME", rustup);
        command
            .env("CLAUDE_CODE_SESSION_ID", SESSION)
            .env("CLAUDE_PROJECT_DIR", &self.repo);
        command
    }

    /// Times a program, given as words.
    pub fn time(&self, words: &str) -> Run {
        let mut words = words.split(' ');
        run(self.command(words.next().unwrap()).args(words), "")
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let done = run(self.command("bash").args(["-c", script]), "");
        assert_eq!(done.status, Some(0), "{script}: {}", done.output);
        done.output
    }

    pub fn write(&self, path: impl AsRef<Path>, text: &str) {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap()
    }

    /// The hook as `agent` starts it, by what `tama install` registered.
    pub fn hook_command(&self, agent: &str, event: &str) -> Command {
        let handler = |file: &str| {
            serde_json::from_str::<Value>(&self.read(file)).unwrap()["hooks"][event][0]["hooks"][0]
                .clone()
        };
        let through_bash = |file| {
            ["bash", "-c", handler(file)["command"].as_str().unwrap()]
                .map(str::to_owned)
                .to_vec()
        };
        let words = match agent {
            "codex" => through_bash(".codex/hooks.json"),
            "gemini" => through_bash(".gemini/settings.json"),
            "copilot" => {
                let hooks: Value =
                    serde_json::from_str(&self.read(".github/hooks/tama.json")).unwrap();
                [
                    "bash",
                    "-c",
                    hooks["hooks"][event][0]["bash"].as_str().unwrap(),
                ]
                .map(str::to_owned)
                .to_vec()
            }
            "claude" => {
                let handler = handler(".claude/settings.local.json");
                let words = [&handler["command"]]
                    .into_iter()
                    .chain(handler["args"].as_array().unwrap());
                words
                    .map(|word| word.as_str().unwrap().to_owned())
                    .collect()
            }
            _ => vec![self.tama.display().to_string(), "hook".into(), agent.into()],
        };
        let mut command = self.command(&words[0]);
        command.args(&words[1..]);
        if agent == "copilot" {
            command.env("COPILOT_PROJECT_DIR", &self.repo);
        }
        command
    }

    pub fn hook(&self, agent: &str, payload: &Value) -> Run {
        run(
            &mut self.hook_command(
                agent,
                payload["hook_event_name"].as_str().unwrap_or_default(),
            ),
            &payload.to_string(),
        )
    }

    /// The times of the hooks that `agent` runs for one call, which does its `work` after the first.
    #[track_caller]
    pub fn call(
        &self,
        agent: &str,
        session: &str,
        number: usize,
        tool: &Tool<'_>,
        work: impl FnOnce(),
    ) -> Vec<f64> {
        let payloads = payloads::of(agent, session, &self.repo, &format!("call-{number}"), tool);
        let mut times = vec![self.hook(agent, &payloads[0]).admitting()];
        work();
        for payload in &payloads[1..] {
            times.push(self.hook(agent, payload).admitting());
        }
        times
    }

    /// A whole edit of generated file `number`.
    pub fn edit(&self, agent: &str, session: &str, number: usize, salt: usize) -> Vec<f64> {
        self.call(agent, session, salt, &Tool::Write(&file(number)), || {
            self.write(file(number), &source(1_000_000 + salt))
        })
    }

    /// The before-hook of a call that takes a new lease on generated file `number`, and then fails.
    pub fn pre_write(&self, agent: &str, session: &str, number: usize) -> f64 {
        let is_leased = || self.holder(&file(number)).is_some();
        assert!(!is_leased());
        self.call(agent, session, number, &Tool::Write(&file(number)), || {
            assert!(is_leased())
        })[0]
    }

    pub fn holder(&self, path: &str) -> Option<String> {
        let register = fs::read_to_string(self.repo.join(".git/tama-edit-leases.json")).ok()?;
        let (_, lease) = register.split_once(&format!("\"{path}\":{{\"session\":\""))?;
        lease.split('"').next().map(str::to_owned)
    }

    pub fn floor(&self) -> f64 {
        run(&mut self.command("/bin/true"), "{}").saying("")
    }

    /// What an editor's or an agent's `git status` costs.
    pub fn git_status(&self) -> f64 {
        self.time("git status").saying("On branch main")
    }

    /// The peak resident memory of `command`, in MB, by GNU time.
    pub fn memory(&self, command: &Command, input: &str) -> f64 {
        let mut timed = self.command("/usr/bin/time");
        let done = run(
            timed
                .args(["-f", "\n%M"])
                .arg(command.get_program())
                .args(command.get_args()),
            input,
        );
        done.output.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
    }
}
