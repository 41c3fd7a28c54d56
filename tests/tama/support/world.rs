use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::{Outcome, Session};

pub const TAMA: &str = env!("CARGO_BIN_EXE_tama");

pub fn quoted(word: impl AsRef<OsStr>) -> String {
    shlex::try_quote(word.as_ref().to_str().unwrap())
        .unwrap()
        .into_owned()
}

/// A scratch home and a scratch repository. Commands run in it as the operator, with a cleared
/// environment. `TAMA_TEST_GIT` names a folder whose `git` is used in place of the one on `PATH`.
pub struct World {
    /// Holds the home and the repository, and whatever else a test needs.
    pub dir: PathBuf,
    pub home: PathBuf,
    pub repo: PathBuf,
    /// The link on `PATH`, which hooks call. They would get a copy of a program in Cargo's build folder.
    pub tama: PathBuf,
    _scratch: TempDir,
}

impl World {
    /// A home and an empty folder for the repository.
    pub fn empty() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path().canonicalize().unwrap();
        let world = Self {
            home: dir.join("home"),
            repo: dir.join("repo"),
            tama: dir.join("installed/tama"),
            dir,
            _scratch: scratch,
        };
        fs::create_dir(&world.repo).unwrap();
        fs::create_dir(world.dir.join("installed")).unwrap();
        std::os::unix::fs::symlink(TAMA, &world.tama).unwrap();
        let identity = "[user]\nname = Operator\nemail = operator@example.invalid\n";
        let settings = "[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n";
        world.write(
            world.home.join(".gitconfig"),
            format!("{identity}{settings}"),
        );
        world
    }

    /// A repository whose one commit holds `files`, without tama.
    pub fn unprotected(files: &[(&str, &str)]) -> Self {
        let world = Self::empty();
        for (path, text) in files {
            world.write(path, text);
        }
        world
            .sh("git init -q && git add -A && git commit -q --allow-empty -m Begin")
            .succeeds();
        world
    }

    /// A repository whose one commit holds `files`, with tama installed.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let world = Self::unprotected(files);
        world.sh("tama install --agent claude").succeeds();
        world
    }

    /// Starts a session in the repository.
    pub fn session(&self, id: &str) -> Session<'_> {
        let session = Session::new(self, id, &self.repo);
        session.start("startup").succeeds();
        session
    }

    /// `program`, to be run in the repository with this world's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let ours = self.tama.parent().map(Path::to_owned);
        let git = std::env::var_os("TAMA_TEST_GIT").map(PathBuf::from);
        let inherited = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths(
            ours.into_iter()
                .chain(git)
                .chain(std::env::split_paths(&inherited)),
        )
        .unwrap();
        let rustup = std::env::var_os("RUSTUP_HOME").map(PathBuf::from);
        let mut command = Command::new(program);
        command
            .env_clear()
            .current_dir(&self.repo)
            .stdin(Stdio::null());
        command
            .env("PATH", path)
            .env("HOME", &self.home)
            .env("LC_ALL", "C")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GIT_EDITOR", "true");
        command.env(
            "RUSTUP_HOME",
            rustup.unwrap_or_else(|| std::env::home_dir().unwrap().join(".rustup")),
        );
        command
    }

    /// The operator runs `script` in the repository.
    pub fn sh(&self, script: &str) -> Outcome {
        self.command("bash")
            .args(["-c", script])
            .output()
            .unwrap()
            .into()
    }

    /// What the operator's `git` prints for `arguments`.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        self.sh(&format!("git {arguments}"))
            .succeeds()
            .stdout
            .clone()
    }

    /// The operator saves a file; `path` is relative to the repository, or absolute.
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Writes an executable shell script.
    pub fn script(&self, path: impl AsRef<Path>, body: &str) {
        self.write(&path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.repo.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap()
    }

    /// The text that HEAD holds at `path`.
    #[track_caller]
    pub fn committed(&self, path: &str) -> String {
        self.git(&format!("show {}", quoted(format!("HEAD:{path}"))))
    }

    /// The paths that the newest commit changed.
    pub fn last_commit(&self) -> Vec<String> {
        let paths = self.git("diff-tree --root -r -z --no-commit-id --name-only HEAD");
        paths.split_terminator('\0').map(str::to_owned).collect()
    }

    /// The paths that `session` leases.
    pub fn held_by(&self, session: &str) -> Vec<String> {
        let register = self.sh("tama session leases --json").succeeds().json();
        let leases = register["leases"].as_object().unwrap().iter();
        leases
            .filter(|(_, lease)| lease["session"] == session)
            .map(|(path, _)| path.clone())
            .collect()
    }

    /// The disk space of the version store.
    pub fn kilobytes_kept(&self) -> usize {
        let usage = self.sh("du -sk .git/tama/versions | cut -f1").stdout;
        usage.trim().parse().unwrap()
    }

    pub fn status(&self) -> String {
        self.git("status --porcelain -uall")
    }
}
