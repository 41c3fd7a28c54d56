//! Keeps the reformatting of lines that a session did not touch out of its commit.
//!
//! A file must be formatted as a whole to earn a point. If HEAD has it out of form, a one-line edit
//! would come with a large diff. So `tama commit` first commits HEAD's version, formatted.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{NewCommit, SessionEdits, UserHooks};
use crate::context::CommandContext;
use crate::error::Result;
use crate::git::Authorship;
use crate::lines::{self, FileContent};
use crate::model::{Entry, Oid, RepoPath, SessionId};
use crate::standing::{self, FormatCheck, FormatVerdict, Formatters, reformat_commit};

/// A commit that only reformatted files.
#[derive(Debug, Clone, Serialize)]
pub struct Reformatting {
    pub commit: Oid,
    pub subject: String,
    pub paths: Vec<RepoPath>,
    /// What failed after the commit was made.
    #[serde(skip)]
    pub messages: Vec<String>,
}

impl Reformatting {
    /// Commits the `edits` that [`Self::plan`] returned. `None` if another commit came first.
    ///
    /// It is made with `--no-verify`. A hook that stages the working files would put the session's change
    /// into this commit, and every hook runs for the session's own commit next.
    pub fn commit(
        context: &CommandContext<'_>,
        session: &SessionId,
        edits: &SessionEdits,
    ) -> Result<Option<Self>> {
        let mut state = context.begin()?;
        for (path, content) in &edits.files {
            state.update_journal(path, |journal| {
                journal.reformatting = content.entry().map(|entry| (session.clone(), entry));
                Ok(())
            })?;
        }
        state.save()?;
        let paths = edits.paths();
        let message = reformat_commit::message(&paths);
        let new_commit = NewCommit {
            context,
            session,
            scored: false,
            edits,
            tree: edits.write_tree(&context.checkout)?,
            message: Some(message.as_bytes()),
            amend: false,
            authorship: &Authorship::default(),
            user_hooks: UserHooks {
                pre_commit: false,
                // `prepare-commit-msg` cannot be skipped.
                message: true,
            },
        };
        Ok(new_commit.create()?.map(|created| Self {
            commit: created.commit.id,
            subject: created.commit.subject().to_owned(),
            paths,
            messages: created.messages,
        }))
    }

    /// The edits that format HEAD's version of the files in `edits`, which make `tree`. `None` if no such
    /// commit is needed, or if it would leave nothing for the session's own.
    pub fn plan(
        context: &CommandContext<'_>,
        edits: &SessionEdits,
        tree: Oid,
    ) -> Result<Option<SessionEdits>> {
        let CommandContext { env, checkout, .. } = context;
        let suspects = possibly_unformatted_at_head(context, edits, tree)?;
        if suspects.is_empty() {
            return Ok(None);
        }
        // HEAD's files are checked with the new tree's settings, which the session may be changing.
        let old_entries: Vec<_> = suspects
            .iter()
            .map(|file| (file.path.clone(), Some(file.old)))
            .collect();
        let formatters = Formatters::of(env, checkout, checkout.tree_with(tree, &old_entries)?);
        let paths: Vec<RepoPath> = suspects.iter().map(|file| file.path.clone()).collect();

        let mut files = Vec::new();
        for (file, check) in suspects.into_iter().zip(formatters.check_files(&paths)) {
            let FormatCheck::Unformatted(formatted) = check else {
                continue;
            };
            let (old, new) = (checkout.blob(file.old.blob)?, checkout.blob(file.new.blob)?);
            // Nothing is gained if the session has itself rewritten the lines that were out of form.
            if changed_lines(&formatted, &new) < changed_lines(&old, &new) {
                let entry = Entry {
                    blob: checkout.hash_blob(&formatted)?,
                    mode: file.old.mode,
                };
                files.push((file.path, FileContent::Composed(entry, formatted)));
            }
        }
        let reformatting = SessionEdits {
            head: edits.head,
            files,
            problems: Vec::new(),
            common_problems: Default::default(),
            left_out: Vec::new(),
            worker: edits.worker.clone(),
            left_to_others: Vec::new(),
            coauthors: BTreeSet::new(),
        };
        if reformatting.files.is_empty() || reformatting.write_tree(checkout)? == tree {
            return Ok(None);
        }
        Ok(Some(reformatting))
    }
}

struct EditedFile {
    path: RepoPath,
    old: Entry,
    new: Entry,
}

/// The edited files that have a formatter, except those that HEAD is known to have formatted.
fn possibly_unformatted_at_head(
    context: &CommandContext<'_>,
    edits: &SessionEdits,
    tree: Oid,
) -> Result<Vec<EditedFile>> {
    let CommandContext { env, checkout, .. } = context;
    let formatters = Formatters::of(env, checkout, tree);
    let mut files = Vec::new();
    for change in checkout.changes(edits.head.tree, tree)? {
        if let (Some(old), Some(new)) = (change.before, change.after)
            && formatters.has_formatter(&change.path)
            && standing::remembered_verdict(checkout, &change.path, old.blob)
                != Some(FormatVerdict::Formatted)
        {
            files.push(EditedFile {
                path: change.path,
                old,
                new,
            });
        }
    }
    Ok(files)
}

fn changed_lines(before: &[u8], after: &[u8]) -> usize {
    lines::unified(before, after)
        .split(|&byte| byte == b'\n')
        .filter(|line| line.starts_with(b"+") || line.starts_with(b"-"))
        .count()
}
