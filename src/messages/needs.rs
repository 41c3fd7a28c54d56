//! `commit-review: BLOCKED` for a commit that cannot stand without someone else's uncommitted changes.

use super::commands::{self, CommitCommandLine};
use super::commit_review::with_findings;
use crate::error::Error;
use crate::model::{RepoPath, SessionId, SessionSummary};
use crate::text::{listed, printable, shell_word};

/// The commit's change of the file `user` needs the uncommitted change of the file `needed`.
pub struct Cause<'a> {
    pub user: &'a RepoPath,
    pub name: &'a str,
    pub needed: &'a RepoPath,
    /// The commit removes `name`, where otherwise it uses it.
    pub is_removal: bool,
}

/// `held` is a file that comes free when `owner` commits.
pub fn would_not_build(
    Cause {
        user,
        name,
        needed,
        is_removal,
    }: &Cause<'_>,
    owner: Option<&SessionSummary>,
    held: Option<&RepoPath>,
    retry: &CommitCommandLine,
) -> Error {
    let name = printable(name);
    let finding = if *is_removal {
        format!("{user} removes {name}, which {needed} uses until those edits are committed")
    } else {
        format!("{user} uses {name}, which only those edits of {needed} define")
    };
    let remedy = match (owner, held) {
        (Some(owner), _) if !owner.running => format!(
            "If the operator wants this session to commit that work too, run: {} && {retry}",
            commands::adopt_from(&owner.id)
        ),
        (Some(_), Some(held)) => format!(
            "Ask that session to commit, wait for it, and then commit, with: tama session wait --path {} && {retry}",
            held.word()
        ),
        (Some(_), None) => "Ask that session to commit first, and then commit again".to_owned(),
        (None, _) => format!(
            "Ask the operator to commit those first. If this session was asked to commit them too, run: {} && {retry}",
            commands::adopt(&[needed])
        ),
    };
    let owner = owner.map_or("the operator".to_owned(), ToString::to_string);
    with_findings(
        &format!(
            "commit-review: BLOCKED: this commit would not build without uncommitted edits of {owner}"
        ),
        &[finding],
        &format!(
            "{remedy}\nIf `tama try -- COMMAND` shows that it does build alone, commit with: {}",
            retry.independent()
        ),
    )
}

/// A generated file that has `name` from the file `source`, of which only one is in the commit.
pub struct MixedOutput {
    pub path: RepoPath,
    pub name: String,
    pub source: RepoPath,
    /// It is the generated lines that the commit has.
    pub is_taken: bool,
    /// What writes the file, if that is known.
    pub command: Option<String>,
    pub runs_beside_file: bool,
}

impl MixedOutput {
    fn finding(&self) -> String {
        let Self { path, source, .. } = self;
        let name = printable(&self.name);
        if self.is_taken {
            format!(
                "{path} was generated from someone else's uncommitted edits too: {name} is from {source}"
            )
        } else {
            format!(
                "{path} was generated from this session's edits, but counts as someone else's: {name} is from {source}"
            )
        }
    }
}

pub fn mixed_output(files: &[MixedOutput], retry: &CommitCommandLine) -> Error {
    let mut steps = Vec::new();
    let mut files_by_command: Vec<&MixedOutput> = files.iter().collect();
    files_by_command.sort_by_key(|file| &file.command);
    for group in files_by_command.chunk_by(|a, b| a.command == b.command && !a.runs_beside_file) {
        let command = group[0].command.as_deref().unwrap_or("COMMAND");
        let path = group[0].path.as_path();
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if group[0].runs_beside_file && folder != "" => {
                steps.push(format!(
                    "(cd ./{} && tama try --keep {name} -- {command})",
                    shell_word(folder.as_str())
                ))
            }
            _ => {
                let kept: Vec<String> = group
                    .iter()
                    .map(|file| commands::path_option("--keep", &file.path))
                    .collect();
                steps.push(format!("tama try {} -- {command}", kept.join(" ")));
            }
        }
    }
    let placeholder = if files.iter().any(|file| file.command.is_none()) {
        ", with the generator in place of COMMAND"
    } else {
        ""
    };
    with_findings(
        "commit-review: BLOCKED: this commit's generated files would not match its sources",
        &files.iter().map(MixedOutput::finding).collect::<Vec<_>>(),
        &format!(
            "Generate them from this session's edits alone{placeholder}, and commit: {} && {retry}\n\
             If they do match, commit with: {}",
            steps.join(" && "),
            retry.independent()
        ),
    )
}

pub fn output_is_stale(path: &RepoPath, name: &str) -> Error {
    Error::refused(format!(
        "nothing is kept: the checkout's {path} has someone else's lines, and lacks this session's {}. Run the \
         generator in the checkout first, without tama try, and then this command again",
        printable(name)
    ))
}

pub fn renamed_in_own_lines(
    path: &RepoPath,
    renamer: &SessionId,
    renames: &[(String, String)],
) -> String {
    let renames = renames
        .iter()
        .map(|(old, new)| format!("{} to {}", printable(old), printable(new)));
    format!(
        "session {} renamed {} across the project, also in this session's uncommitted lines of {path}. Those are \
         still this session's. Read before editing again",
        renamer.short(),
        listed(renames, 3)
    )
}

pub fn builds_on_rename(renamer: &SessionSummary) -> String {
    format!(
        "this session's edits build on an uncommitted rename by {renamer}. Commit again after that session has"
    )
}
