//! The result of reading a command. Every path is absolute, with symlinks not yet resolved.

use camino::Utf8PathBuf;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Plan {
    /// In the order in which they would happen. Empty if the command is known only to read.
    pub actions: Vec<Action>,
    /// Part of the command keeps running after the call returns, as with `&`.
    pub has_background_job: bool,
    /// Those of the actions that such a part does.
    pub background_actions: Vec<Action>,
    /// The first words of the commands that have an unknown effect, for messages: `make gen`.
    pub unknown_programs: Vec<String>,
    /// The files and folders whose present contents the command throws away, as `rm` and `>` do.
    pub discarded: Vec<Utf8PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Writes to this file, or into this folder, as `>` and `cp` do. A final symlink is followed.
    Writes(Utf8PathBuf),
    /// Removes, moves or replaces this path and everything below it, as `rm` and `sed -i` do. A
    /// final symlink is not followed.
    Replaces(Utf8PathBuf),
    /// May write this file: an unknown program or an inline script names it, or it is a package
    /// manager's manifest or lock file.
    MayWrite(Utf8PathBuf),
    /// May bring this lock file up to date with the manifests of that name below it, as a build does.
    SyncsLockFile {
        path: Utf8PathBuf,
        manifest: &'static str,
    },
    /// May write or remove any of these files, as `find … -exec sed -i` or a generator does.
    BulkEdits(FileSet),
    /// A formatter, or a linter that fixes, may rewrite those of these files that exist.
    Fixes(FileSet),
    /// rustfmt may format these files as the project configures it, and changes nothing else.
    RunsRustfmt(FileSet),
    /// Runs Git in `directory`.
    Git { directory: Utf8PathBuf, op: GitOp },
    /// Runs `tama commit` in `directory`.
    TamaCommit { directory: Utf8PathBuf },
    /// Runs a verb of `tama session` in `directory`, on which the actions after it may rely.
    Claims {
        directory: Utf8PathBuf,
        claim: Claim,
    },
    /// Runs tests, and asks them to rewrite the results that they expect.
    UpdatesSnapshots,
    /// Runs something that may write any file.
    UnknownEffect,
}

/// Changes that a verb of `tama session` gets out of the session's way. Paths and ids are as typed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Claim {
    /// `adopt --path`.
    Unowned(String),
    /// `adopt --commit`.
    Commit(String),
    /// `adopt --from`, or `handover`.
    EditsOf {
        from: String,
        to: Option<String>,
        path: Option<String>,
    },
    /// `wait`. It can time out, so it counts only for what follows it after `&&`.
    OnceFree(String),
}

/// Files described by where they are and what they are called, without listing them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileSet {
    /// A file, or a folder and everything below it.
    pub root: Utf8PathBuf,
    /// Globs, one of which a file's name must match. Empty means every file.
    pub patterns: Vec<String>,
}

impl FileSet {
    pub(super) fn new(root: Utf8PathBuf, patterns: &[&str]) -> Self {
        let patterns = patterns.iter().map(ToString::to_string).collect();
        Self { root, patterns }
    }
}

/// Pathspecs and revisions are as typed, for Git to read in the command's directory. An empty list
/// of pathspecs means the whole checkout.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GitOp {
    /// `stash`, `stash push`, `stash save`.
    Stash {
        pathspecs: Vec<String>,
        untracked: bool,
    },
    /// `stash pop`, `stash apply`.
    Unstash { stash: String },
    /// `stash drop`, or with `None`, `stash clear`.
    DropStash { stash: Option<String> },
    /// `stash --all`, as far as it takes ignored files.
    StashIgnored { pathspecs: Vec<String> },
    /// `clean -x` or `-X`, as far as it removes ignored files.
    CleanIgnored(CleanIgnored),
    /// Discards changes in other checkouts: `submodule update --force`, `worktree remove --force`.
    DiscardNested {
        checkouts: NestedCheckouts,
        files: NestedFiles,
    },
    /// Overwrites working files: `restore`, `checkout -- P`, `checkout -f`, `reset --hard`, `rebase --abort`.
    Discard { pathspecs: Vec<String> },
    /// `clean`, unless it is a dry run or removes only ignored files.
    Clean {
        pathspecs: Vec<String>,
        directories: bool,
    },
    /// Moves HEAD to another branch or commit. `target` is `None` for a new branch or a detached HEAD.
    Switch { target: Option<String> },
    /// `switch -c NAME`, `checkout -b NAME`. A `Switch` follows it.
    CreateBranch { name: String },
    /// `push`, with the revisions that it would publish.
    Push { sources: Vec<String> },
    /// `checkout WORD...` without `--`. It switches or discards, depending on whether the first
    /// word is a revision or a path.
    Checkout { words: Vec<String> },
    /// `reset` with one word that may be a revision to move the branch to.
    Reset { revision: String },
    /// Brings other commits' changes into the checkout. `--continue` and `--skip` name no revisions.
    Integrate {
        how: Integration,
        revisions: Vec<String>,
        autostash: Option<bool>,
    },
    /// `add`; `untracked` is false for `add -u`.
    Add {
        pathspecs: Vec<String>,
        untracked: bool,
    },
    /// Changes the index and not the working files: `rm --cached`, `add -f`, `add --chmod`, `reset REV -- P`.
    Restage { pathspecs: Vec<String> },
    /// `reset` and `restore --staged`, as far as they may make a new file untracked again.
    Unstage,
    /// `--continue`, which commits the index before it goes on. `hooks_off` is as for `Commit`.
    Continue { hooks_off: bool },
    /// `commit`; `hooks_off` when the command line itself sets `core.hooksPath`.
    Commit {
        all: bool,
        pathspecs: Vec<String>,
        amend: bool,
        hooks_off: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Integration {
    Merge,
    /// Starts a rebase. Its upstream is the first revision, or else `@{upstream}`. Unless `always`
    /// is set, it does nothing if the branch already contains the upstream.
    Rebase {
        always: bool,
    },
    /// `rebase` is `None` where the configuration decides.
    Pull {
        rebase: Option<bool>,
    },
    /// `cherry-pick` and `revert`.
    Pick,
    /// `am`, and `--continue` or `--skip` of any of these.
    Resume,
    /// `--abort` of anything but a rebase, which drops what is staged and keeps what is not.
    Abort,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CleanIgnored {
    /// `-X` and not `-x`.
    pub only_ignored: bool,
    pub directories: bool,
    /// How often `--force` is given. Twice also removes nested repositories.
    pub forces: usize,
    pub excludes: Vec<String>,
    pub pathspecs: Vec<String>,
}

impl CleanIgnored {
    /// The words after `git clean`.
    pub fn arguments(&self) -> Vec<String> {
        let ignored = if self.only_ignored { "X" } else { "x" };
        let directories = if self.directories { "d" } else { "" };
        let mut words = vec![format!(
            "-{ignored}{directories}{}",
            "f".repeat(self.forces)
        )];
        for pattern in &self.excludes {
            words.extend(["-e".to_owned(), pattern.clone()]);
        }
        if !self.pathspecs.is_empty() {
            words.push("--".to_owned());
            words.extend_from_slice(&self.pathspecs);
        }
        words
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NestedCheckouts {
    /// The submodules at or below `paths`, or all if there are none.
    Submodules { paths: Vec<String>, recursive: bool },
    /// All submodules, if `submodule.recurse` is set.
    SubmodulesIfConfigured,
    /// A worktree, named as on the command line, and its submodules.
    Worktree(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NestedFiles {
    Tracked,
    Untracked,
    All,
}
