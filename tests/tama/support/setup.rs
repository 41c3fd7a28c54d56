//! What the tests of installation share.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::{TAMA, World, quoted};

pub const EVERY_AGENT: &str = "--agent claude --agent codex --agent omp --agent gemini --agent opencode --agent copilot --agent pi";

impl World {
    /// The mode and bytes of everything in the world but Git's own moving parts.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, String> {
        let mut found = BTreeMap::new();
        let mut waiting = vec![self.repo.clone(), self.home.clone()];
        while let Some(path) = waiting.pop() {
            let name = path.file_name().unwrap().to_str().unwrap();
            if [
                "objects",
                "refs",
                "logs",
                "index",
                "COMMIT_EDITMSG",
                "ORIG_HEAD",
                ".cache",
            ].contains(&name)
// A lock's file holds the id of the last process that took it.
|| name.ends_with(".queue")
            {
                continue;
            }
            let metadata = path.symlink_metadata().unwrap();
            let content = if metadata.is_dir() {
                waiting.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
                "folder".to_owned()
            } else if metadata.is_symlink() {
                format!("link to {:?}", path.read_link().unwrap())
            } else {
                fs::read(&path).unwrap().escape_ascii().to_string()
            };
            found.insert(
                path,
                format!("{:o} {content}", metadata.permissions().mode()),
            );
        }
        found
    }

    #[track_caller]
    pub fn is_as(&self, before: &BTreeMap<PathBuf, String>) {
        let now = self.snapshot();
        let paths = before
            .keys()
            .chain(now.keys().filter(|path| !before.contains_key(*path)));
        let changed: Vec<_> = paths
            .filter(|path| before.get(*path) != now.get(*path))
            .map(|path| (path, now.get(path)))
            .collect();
        assert!(changed.is_empty(), "{changed:#?}");
    }

    /// Installs from a copy of tama, and answers the copy's path.
    pub fn install_copy(&self, arguments: &str) -> PathBuf {
        let copy = self.dir.join("tools's bin/tama");
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        self.sh(&format!(
            "cp {} {1} && {1} install {arguments}",
            quoted(TAMA),
            quoted(&copy)
        ))
        .succeeds();
        copy
    }

    /// Installs a tama that notes each `hook git` call in the trail before it does its work.
    pub fn install_noting(&self) {
        let copy = self.install_copy("--agent claude");
        let note = format!(
            "[ \"$2\" != git ] || echo \"tama $3\" >> {}",
            quoted(self.trail_file())
        );
        self.script(copy, &format!("{note}\nexec {} \"$@\"", quoted(TAMA)));
    }

    /// Shell that notes `word` in the trail, and fails while the world holds a file named `veto`.
    pub fn noting(&self, word: &str) -> String {
        format!(
            "echo {word} >> {} && test ! -e {}",
            quoted(self.trail_file()),
            quoted(self.dir.join("veto"))
        )
    }

    /// The notes made since the last look.
    pub fn trail(&self) -> Vec<String> {
        let notes = fs::read_to_string(self.trail_file()).unwrap_or_default();
        self.write(self.trail_file(), "");
        notes.lines().map(str::to_owned).collect()
    }

    fn trail_file(&self) -> PathBuf {
        self.dir.join("trail")
    }

    /// A commit runs the pre-commit hook that notes `own` once, and each of tama's once; the former
    /// can still refuse.
    #[track_caller]
    pub fn runs_every_hook_once(&self) {
        let commit = "echo $$ >> a.txt && git add a.txt && git commit -qm More";
        self.trail();
        self.sh(commit).succeeds();
        let mut trail = self.trail();
        assert_eq!(trail[0], "tama pre-commit", "{trail:?}");
        trail.sort();
        trail.dedup_by(|a, b| a == b && a == "tama reference-transaction");
        assert_eq!(
            trail,
            [
                "own",
                "tama pre-commit",
                "tama prepare-commit-msg",
                "tama reference-transaction"
            ]
        );

        let (head, veto) = (self.git("rev-parse HEAD"), self.dir.join("veto"));
        self.write(&veto, "");
        assert_ne!(self.sh(commit).status, 0);
        assert_eq!(self.git("rev-parse HEAD"), head);
        fs::remove_file(veto).unwrap();
        self.trail();
    }

    /// Whether the Git under test runs hooks declared in configuration.
    pub fn git_declares_hooks(&self) -> bool {
        self.sh("git hook -h").text().contains("hook list")
    }
}

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}
