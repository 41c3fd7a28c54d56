//! Runs `git commit`, and the commands that go with it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use gix::hash::Prefix;

use super::{Checkout, Git};
use crate::env::utf8;
use crate::error::{Context, Error, Result};
use crate::model::Oid;
use crate::store::{self, Durability};

/// The `reference-transaction` hook that [`Checkout::run_commit`] uses while Git's hooks are off.
const STAND_IN_HOOK: &str = include_str!("../../hooks/git/tama-commit.sh");

/// The arguments of a `git commit`.
pub struct GitCommit<'a> {
    pub index: &'a Utf8Path,
    pub message: CommitMessage<'a>,
    pub amend: bool,
    pub authorship: &'a Authorship,
    /// Whether `pre-commit` and `commit-msg` run.
    pub verify: bool,
}

/// The values of `--author` and `--date`.
#[derive(Debug, Clone, Default)]
pub struct Authorship {
    pub author: Option<String>,
    pub date: Option<String>,
}

pub enum CommitMessage<'a> {
    /// Without a `text`, an amend keeps the old message.
    New {
        text: Option<&'a [u8]>,
        trailers: &'a [String],
    },
    /// Exactly the message and the author of a commit that has already been through the hooks.
    AsIn(Oid),
}

pub struct CommitOutput {
    /// `None` if Git failed.
    pub commit: Option<Oid>,
    pub stdout: String,
    pub stderr: String,
}

impl Checkout {
    /// Runs `git commit`. Only one process at a time may call this in a worktree.
    pub fn run_commit(&self, commit: &GitCommit<'_>) -> Result<CommitOutput> {
        let output = self.commit_command(commit)?.output()?;
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let commit = if output.status.success() {
            Some(self.commit_in_summary(&stdout)?)
        } else {
            None
        };
        Ok(CommitOutput {
            commit,
            stdout,
            stderr,
        })
    }

    /// The user's hooks inherit each `-c`, so none is passed that is not needed.
    fn commit_command(&self, commit: &GitCommit<'_>) -> Result<Git> {
        let mut settings = Vec::new();
        let mut variables = Vec::new();
        let mut options = Vec::new();
        let mut input: &[u8] = &[];
        if self.hooks_folder_is_off()? {
            settings.push(format!("core.hooksPath={}", self.write_stand_in_hook()?));
            let program = std::env::current_exe().cannot("find", "tama's own program")?;
            variables.push(("TAMA_PROGRAM", utf8(program)?.into_string()));
        }
        if commit.amend {
            options.push("--amend".to_owned());
        }
        if let Some(author) = &commit.authorship.author {
            options.push(format!("--author={author}"));
        }
        if let Some(date) = &commit.authorship.date {
            options.push(format!("--date={date}"));
        }
        if !commit.verify {
            options.push("--no-verify".to_owned());
        }
        match commit.message {
            CommitMessage::New { text, trailers } => {
                input = text.unwrap_or_default();
                let source = if text.is_some() {
                    "--file=-"
                } else {
                    "--no-edit"
                };
                options.push(source.to_owned());
                options.extend(trailer_options(trailers).map(str::to_owned));
                if !trailers.is_empty() {
                    settings.push("trailer.ifexists=addIfDifferent".to_owned());
                }
            }
            CommitMessage::AsIn(id) => {
                options.push(format!("--reedit-message={id}"));
                options.push("--cleanup=verbatim".to_owned());
                // No option skips `prepare-commit-msg`, but the editor runs later and undoes its work.
                let show = "git show -s --no-show-signature --encoding=none --pretty=format:%B";
                variables.push(("GIT_EDITOR", format!("{show} {id} >")));
            }
        }

        let mut arguments = Vec::new();
        for setting in &settings {
            arguments.extend(["-c", setting]);
        }
        arguments.push("commit");
        arguments.extend(options.iter().map(String::as_str));
        let mut command = self.git(arguments).index(commit.index).stdin(input);
        for (name, value) in variables {
            command = command.env(name, value);
        }
        Ok(command)
    }

    /// Returns a hooks folder that runs tama, and nothing of the user's, while HEAD is locked.
    fn write_stand_in_hook(&self) -> Result<Utf8PathBuf> {
        let folder = self
            .installed_dir()
            .join("tama-commit")
            .join(store::file_name(self.worktree.as_str()));
        let script = folder.join("reference-transaction");
        store::replace(&script, STAND_IN_HOOK.as_bytes(), Durability::Written)?;
        store::writing(
            &script,
            fs::set_permissions(&script, Permissions::from_mode(0o755)),
        )?;
        Ok(folder)
    }

    /// HEAD may already have moved on, so the id is read from Git's summary, `[branch id] subject`.
    fn commit_in_summary(&self, summary: &str) -> Result<Oid> {
        let unreadable = || Error::failed(format!("cannot find the commit in {summary:?}"));
        let short_id = summary
            .split(' ')
            .find_map(|word| Prefix::from_hex(word.strip_suffix(']')?).ok())
            .ok_or_else(unreadable)?;
        let found = self
            .repository()?
            .objects
            .lookup_prefix(short_id, None)
            .cannot("find the commit", short_id)?;
        match found {
            Some(Ok(id)) => Ok(Oid(id)),
            _ => Err(unreadable()),
        }
    }

    /// Adds each trailer that the message in `file` does not have yet.
    pub fn add_trailers(&self, file: &Utf8Path, trailers: &[String]) -> Result<()> {
        let mut arguments = vec![
            "interpret-trailers",
            "--in-place",
            "--no-divider",
            "--if-exists=addIfDifferent",
        ];
        arguments.extend(trailer_options(trailers));
        arguments.push(file.as_str());
        self.git(arguments).run()
    }

    /// Moves the ref `name` to `new`, or deletes it, but only if it still points to `old`.
    pub fn update_ref(
        &self,
        name: &str,
        old: Oid,
        new: Option<Oid>,
        reflog_message: &str,
    ) -> Result<()> {
        let old = old.to_string();
        match new {
            Some(new) => self
                .git([
                    "update-ref",
                    "-m",
                    reflog_message,
                    name,
                    &new.to_string(),
                    &old,
                ])
                .run(),
            None => self.git(["update-ref", "-d", name, &old]).run(),
        }
    }
}

fn trailer_options(trailers: &[String]) -> impl Iterator<Item = &str> {
    trailers.iter().flat_map(|trailer| ["--trailer", trailer])
}
