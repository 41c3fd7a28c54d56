//! Rebases without touching the checkout, and then moves the checkout to the result.

use camino::Utf8Path;

use super::{Checkout, Git};
use crate::error::{Absent, Result};
use crate::model::{Oid, RepoPath};
use crate::store::{self, Durability};

/// The user's hooks are for the user's worktrees, and only conflicted files need to be written out.
/// Git rewrites the whole index for each commit, and a checksum of that is wasted on one that is thrown away.
const SCRATCH_SETTINGS: [&str; 8] = [
    "-c",
    "index.skipHash=true",
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "core.sparseCheckout=true",
    "-c",
    "core.sparseCheckoutCone=false",
];

/// Names the commit that HEAD had before tama last moved the checkout. Its reflog has the earlier ones.
const REPLACED: &str = "refs/tama/replaced";

/// A sequence editor that removes the lines that `$TAMA_DROPPED` lists. Git rejects an empty list.
const DROP_COMMITS: &str = r#"drop() {
    { echo noop; grep -v -F -f "$TAMA_DROPPED" "$1"; } >"$1.kept"
    mv "$1.kept" "$1"
}; drop"#;

/// `git rebase --onto ONTO UPSTREAM HEAD`, without the `dropped` commits.
#[derive(Clone, Copy)]
pub struct Rebase<'a> {
    pub onto: Oid,
    pub upstream: Oid,
    pub head: Oid,
    pub dropped: &'a [Oid],
}

/// A commit that does not apply.
pub struct Conflict {
    pub commit: Oid,
    /// The commit on which it does not.
    pub onto: Oid,
    pub paths: Vec<RepoPath>,
}

impl Checkout {
    /// Rebases in a temporary worktree at `scratch`, and returns the new tip. No ref moves. The caller
    /// makes sure that nobody else uses that folder, so anything in it is left from a killed run.
    pub fn rebase_in_scratch_worktree(
        &self,
        scratch: &Utf8Path,
        rebase: &Rebase<'_>,
    ) -> Result<Result<Oid, Conflict>> {
        self.remove_worktree(scratch)?;
        let result = self
            .add_empty_worktree(scratch, rebase.head)
            .and_then(|()| rebase.run_in(scratch));
        self.remove_worktree(scratch)?;
        result
    }

    fn add_empty_worktree(&self, folder: &Utf8Path, head: Oid) -> Result<()> {
        scratch_git(
            &self.root,
            &[
                "worktree",
                "add",
                "--quiet",
                "--detach",
                "--no-checkout",
                folder.as_str(),
                &head.to_string(),
            ],
        )
        .run()?;
        let patterns = Checkout::find(folder)?.git_dir.join("info/sparse-checkout");
        store::replace(&patterns, b"/.gitattributes\n", Durability::Written)?;
        scratch_git(folder, &["reset", "--quiet", "--hard"]).run()
    }

    fn remove_worktree(&self, folder: &Utf8Path) -> Result<()> {
        // This fails if there is no such worktree, which is fine.
        self.git(["worktree", "remove", "--force", "--force", folder.as_str()])
            .output()?;
        store::writing(folder, std::fs::remove_dir_all(folder).or_absent())?;
        Ok(())
    }

    /// Updates the index and the working files from tree `from` to `to`, as a change of branch does.
    pub fn switch_files(&self, from: Oid, to: Oid) -> Result<()> {
        // Git takes a file whose times it does not know for modified, and refuses to replace it.
        let changes = self.changes(from, to)?;
        let replaced = changes.iter().filter(|change| change.before.is_some());
        let replaced: Vec<&RepoPath> = replaced.map(|change| &change.path).collect();
        let entries = self.index_entries(&replaced)?;
        let checked_out = entries.iter().filter(|(_, entry)| !entry.skip_worktree);
        let checked_out: Vec<&RepoPath> = checked_out.map(|(path, _)| path).collect();
        if let Some(refresh) = self.refresh_command(&checked_out) {
            self.run_retrying_index_lock(&refresh)?;
        }
        let (from, to) = (from.to_string(), to.to_string());
        self.run_retrying_index_lock(&self.git(["read-tree", "-m", "-u", &from, &to]))
    }

    /// Keeps `head` reachable after the branch has left it.
    pub fn keep_replaced(&self, head: Oid, reason: &str) -> Result<()> {
        let head = head.to_string();
        self.git([
            "update-ref",
            "--create-reflog",
            "-m",
            reason,
            REPLACED,
            &head,
        ])
        .run()?;
        self.git(["update-ref", "ORIG_HEAD", &head]).run()
    }
}

fn scratch_git(directory: &Utf8Path, arguments: &[&str]) -> Git {
    Git::new(directory, SCRATCH_SETTINGS.iter().chain(arguments))
}

impl Rebase<'_> {
    fn run_in(&self, scratch: &Utf8Path) -> Result<Result<Oid, Conflict>> {
        let worktree = Checkout::find(scratch)?;
        let rebased = self.command(&worktree)?.run();
        let tip: Oid = scratch_git(scratch, &["rev-parse", "HEAD"])
            .text()?
            .parse()?;
        let Err(failure) = rebased else {
            return Ok(Ok(tip));
        };
        let conflicted =
            scratch_git(scratch, &["diff", "--name-only", "-z", "--diff-filter=U"]).text()?;
        let paths: Vec<RepoPath> = conflicted
            .split_terminator('\0')
            .map(RepoPath::new)
            .collect();
        match worktree.resolve("REBASE_HEAD")? {
            Some(commit) if !paths.is_empty() => Ok(Err(Conflict {
                commit,
                onto: tip,
                paths,
            })),
            _ => Err(failure),
        }
    }

    fn command(&self, worktree: &Checkout) -> Result<Git> {
        let (onto, upstream) = (self.onto.to_string(), self.upstream.to_string());
        let mut arguments = vec![
            "-c",
            "core.abbrev=no",
            "-c",
            "rebase.abbreviateCommands=false",
            "-c",
            "rebase.missingCommitsCheck=ignore",
            "rebase",
            "--quiet",
            "--no-autostash",
            "--no-autosquash",
            "--no-update-refs",
            "--onto",
            &onto,
            &upstream,
        ];
        if self.dropped.is_empty() {
            return Ok(scratch_git(&worktree.root, &arguments));
        }
        let list = worktree.git_dir.join("tama-dropped");
        let lines: Vec<String> = self
            .dropped
            .iter()
            .map(|id| format!("pick {id}\n"))
            .collect();
        store::replace(&list, lines.concat().as_bytes(), Durability::Written)?;
        arguments.extend(["--interactive", "--empty=drop"]);
        Ok(scratch_git(&worktree.root, &arguments)
            .env("GIT_SEQUENCE_EDITOR", DROP_COMMITS)
            .env("TAMA_DROPPED", &list))
    }
}
