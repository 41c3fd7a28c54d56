//! Merges, rebases, cherry-picks and reverts: which one is in progress, and which paths it changes.

use std::collections::BTreeSet;

use super::{Checkout, Git};
use crate::error::Result;
use crate::model::{Commit, Entry, Incoming, Oid, RepoPath};

/// Makes `git diff` and `git log` print only the changed paths, relative to the root.
const NAMES_ONLY: [&str; 4] = ["--name-only", "-z", "--no-renames", "--no-relative"];

impl Checkout {
    /// The name of the operation that is in progress in this worktree, such as a conflicted merge.
    pub fn operation_in_progress(&self) -> Result<Option<&'static str>> {
        if self.rebase_folder().is_some() {
            return Ok(Some("rebase"));
        }
        if self.is_am_in_progress() {
            return Ok(Some("am"));
        }
        for (head, name) in [
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ] {
            if self.git_dir.join(head).exists()
                || (self.has_reftable() && self.resolve(head)?.is_some())
            {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// The paths that `incoming` changes. Empty for a revision that Git does not know.
    pub fn paths_changed_by(&self, incoming: &Incoming) -> Result<BTreeSet<RepoPath>> {
        let command = match incoming {
            Incoming::Merge(revision) => {
                let range = format!("HEAD...{revision}");
                let mut arguments = vec!["diff"];
                arguments.extend(NAMES_ONLY);
                arguments.extend(["--end-of-options", &range, "--"]);
                self.git(arguments)
            }
            Incoming::Picks(revisions) => {
                let mut arguments =
                    vec!["log", "--no-walk", "--no-show-signature", "-m", "--format="];
                arguments.extend(NAMES_ONLY);
                arguments.push("--end-of-options");
                arguments.extend(revisions.iter().map(String::as_str));
                arguments.push("--");
                self.git(arguments)
            }
            Incoming::Paths(folder, pathspecs) => {
                let mut arguments = vec!["diff", "--cached"];
                arguments.extend(NAMES_ONLY);
                arguments.push("--");
                arguments.extend(pathspecs.iter().map(String::as_str));
                Git::new(&self.file(folder), arguments)
            }
            Incoming::Stopped => return self.paths_of_operation_in_progress(),
        };
        printed_paths(&command)
    }

    fn paths_of_operation_in_progress(&self) -> Result<BTreeSet<RepoPath>> {
        let incoming = match self.operation_in_progress()? {
            None => return Ok(BTreeSet::new()),
            Some("am") => return self.paths_in_stopped_patch(),
            Some("merge") => Incoming::Merge("MERGE_HEAD".into()),
            Some(name) => {
                // REBASE_HEAD, CHERRY_PICK_HEAD or REVERT_HEAD.
                let head = format!("{}_HEAD", name.to_uppercase().replace('-', "_"));
                Incoming::Picks(vec![head])
            }
        };
        let mut paths = self.paths_changed_by(&incoming)?;
        // A file that our side renamed conflicts under a name that the incoming side never had.
        paths.extend(self.conflicted_paths()?);
        Ok(paths)
    }

    pub fn conflicted_paths(&self) -> Result<BTreeSet<RepoPath>> {
        let mut paths = BTreeSet::new();
        let unmerged = self.git(["ls-files", "-z", "--unmerged"]).text_if_found()?;
        for record in unmerged.unwrap_or_default().split('\0') {
            if let Some((_, path)) = record.split_once('\t') {
                paths.insert(RepoPath::new(path));
            }
        }
        Ok(paths)
    }

    /// A stash's own tree holds the tracked files, and that of its third parent the untracked ones.
    pub fn entry_in_stash(&self, stash: &Commit, path: &RepoPath) -> Result<Option<Entry>> {
        match (self.entry(stash.tree, path)?, stash.parents.get(2)) {
            (None, Some(untracked)) => self.entry(self.commit(*untracked)?.tree, path),
            (tracked, _) => Ok(tracked),
        }
    }

    /// The paths that applying `stash` would write.
    pub fn paths_in_stash(&self, stash: &str) -> Result<BTreeSet<RepoPath>> {
        let command = self.git([
            "stash",
            "show",
            "--include-untracked",
            "--name-only",
            "-z",
            "--no-renames",
            stash,
        ]);
        printed_paths(&command)
    }

    /// Every stash, newest first.
    pub fn stashes(&self) -> Result<Vec<Oid>> {
        self.git(["stash", "list", "--format=%H"]).oids()
    }

    /// The commits that `tip` has and `base` lacks, newest first, up to `limit`.
    pub fn commits_between(
        &self,
        base: Option<Oid>,
        tip: Oid,
        limit: usize,
    ) -> Result<Vec<Commit>> {
        let mut arguments = vec![
            "rev-list".to_owned(),
            format!("--max-count={limit}"),
            tip.to_string(),
        ];
        if let Some(base) = base {
            arguments.push(format!("^{base}"));
        }
        let ids = self.git(arguments).oids()?;
        ids.into_iter().map(|id| self.commit(id)).collect()
    }

    /// The commits from `tip` down to `base`, along first parents and up to `limit`, that no other local
    /// branch has.
    pub fn commits_only_on_this_branch(
        &self,
        base: Oid,
        tip: Oid,
        limit: usize,
    ) -> Result<Vec<Oid>> {
        let mut arguments = vec![
            "rev-list".to_owned(),
            "--first-parent".to_owned(),
            format!("--max-count={limit}"),
            tip.to_string(),
            "--not".to_owned(),
            base.to_string(),
        ];
        if let Some(branch) = self.branch()? {
            arguments.push(format!(
                "--exclude={}",
                branch.trim_start_matches("refs/heads/")
            ));
        }
        arguments.push("--branches".to_owned());
        self.git(arguments).oids()
    }

    /// The commits of a revision range such as `main~5..main`, oldest first, without merges.
    pub fn non_merge_commit_ids(&self, range: &str) -> Result<Vec<Oid>> {
        self.git([
            "rev-list",
            "--reverse",
            "--no-merges",
            "--end-of-options",
            range,
            "--",
        ])
        .oids()
    }

    pub fn is_ancestor(&self, older: Oid, newer: Oid) -> Result<bool> {
        let (older, newer) = (older.to_string(), newer.to_string());
        let command = self.git(["merge-base", "--is-ancestor", &older, &newer]);
        Ok(command.text_if_found()?.is_some())
    }

    /// The tree that Git's own merge of two commits makes, including any conflict markers.
    pub fn merged_tree(&self, ours: Oid, theirs: Oid) -> Result<Option<Oid>> {
        let merge = [
            "merge-tree",
            "--write-tree",
            "--allow-unrelated-histories",
            &ours.to_string(),
            &theirs.to_string(),
        ];
        // A merge with conflicts exits with a failure, but still prints its tree first.
        let stdout = self.git(merge).text_allowing_status_1()?;
        stdout.lines().next().map(str::parse).transpose()
    }

    /// The commits that `git commit` or plumbing moved HEAD to, among the last `limit` entries of its
    /// reflog, newest first.
    pub fn recently_committed(&self, limit: usize) -> Result<Vec<Oid>> {
        let command = self.git([
            "log",
            "-g",
            "--no-show-signature",
            "--format=%H %gs",
            &format!("-{limit}"),
            "HEAD",
            "--",
        ]);
        let reflog = command.text_if_found()?.unwrap_or_default();
        let mut commits = Vec::new();
        for line in reflog.lines() {
            // Plumbing such as `git update-ref` leaves the reason empty.
            if let Some((id, reason)) = line.split_once(' ')
                && (reason.is_empty() || reason.starts_with("commit"))
            {
                commits.push(id.parse()?);
            }
        }
        Ok(commits)
    }
}

/// The NUL-separated paths that `command` prints; empty if Git rejects its revisions.
fn printed_paths(command: &Git) -> Result<BTreeSet<RepoPath>> {
    let output = command.text_if_found()?.unwrap_or_default();
    Ok(output
        .split('\0')
        .filter(|path| !path.is_empty())
        .map(RepoPath::new)
        .collect())
}
