//! Works out which recorded steps were only a formatter's output.
//!
//! Formatting takes no lines from anyone, so it must be told from an edit. An agent's hook may not run
//! a formatter, so it records such steps as unchecked. Here the formatter is run on the file as it was
//! before each of them: if the output is the file after the step, the step was formatting.

use std::collections::BTreeSet;

use log::debug;

use super::session_edits::write_tree;

use crate::attribution;
use crate::context::CommandContext;
use crate::error::Result;
use crate::lines::{self, FileContent};
use crate::model::{
    Author, Entry, Journal, Notice, NoticeKind, Oid, RepoPath, Step, StepKind, Version,
};
use crate::standing::{FormatCheck, Formatters};
use crate::state::{Overlay, Transaction};

/// Checks the unchecked steps at `paths`. Formatters may be slow, so the lock is released while they
/// run, and a new transaction is returned.
pub fn identify_formatter_steps<'c>(
    context: &'c CommandContext<'_>,
    mut state: Transaction<'c>,
    paths: &[RepoPath],
) -> Result<Transaction<'c>> {
    let Some(pending) = PendingSteps::find(&mut state, paths)? else {
        return Ok(state);
    };
    state.save()?;
    let results = pending.run_formatters(context);
    let mut state = context.begin()?;
    record_results(&mut state, results)?;
    Ok(state)
}

pub fn identify_in_preview(
    context: &CommandContext<'_>,
    state: &mut Overlay<'_>,
    paths: &[RepoPath],
) -> Result<()> {
    match PendingSteps::find(state, paths)? {
        Some(pending) => record_results(state, pending.run_formatters(context)),
        None => Ok(()),
    }
}

/// A step that may be nothing but a formatter's output.
struct UncheckedStep {
    path: RepoPath,
    before: Version,
    after: Entry,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum StepCheck {
    Formatting,
    NotFormatting,
    /// No formatter is for the file, or it failed.
    Unknown,
}

struct PendingSteps {
    steps: Vec<UncheckedStep>,
    head_tree: Oid,
    /// The formatter that ran saw the working files, and one of them may be its configuration.
    working_files: Vec<(RepoPath, FileContent)>,
}

impl PendingSteps {
    fn find(state: &mut Overlay<'_>, paths: &[RepoPath]) -> Result<Option<Self>> {
        let mut steps = Vec::new();
        let mut working_files = Vec::new();
        for path in paths {
            attribution::make_way(state, path)?;
            attribution::observe(state, path)?;
            if let Some(journal) = &state.file(path)?.journal {
                for (_, before, after) in steps_to_check(journal) {
                    steps.push(UncheckedStep {
                        path: path.clone(),
                        before: before.clone(),
                        after,
                    });
                }
                working_files.push((path.clone(), FileContent::from(journal.current().cloned())));
            }
        }
        if steps.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            steps,
            head_tree: state.head()?.tree,
            working_files,
        }))
    }

    /// A sandbox may forbid writing the trees that formatters need. The steps then stay unchecked.
    fn run_formatters(mut self, context: &CommandContext<'_>) -> Vec<(UncheckedStep, StepCheck)> {
        let Ok(tree) = write_tree(&context.checkout, self.head_tree, &self.working_files) else {
            return Vec::new();
        };
        let mut results = Vec::new();
        // A tree holds one version of a file, so each round checks one step of every file.
        while !self.steps.is_empty() {
            let mut in_round = BTreeSet::new();
            let round: Vec<UncheckedStep> = self
                .steps
                .extract_if(.., |step| in_round.insert(step.path.clone()))
                .collect();
            if let Ok(checks) = check_round(context, tree, &round) {
                results.extend(round.into_iter().zip(checks));
            }
        }
        results
    }
}

/// The steps for which the answer matters: those in a file with several authors, and those whose only
/// evidence is that the session ran rustfmt. Each comes with its index, and the file before and after.
fn steps_to_check(journal: &Journal) -> impl Iterator<Item = (usize, &Version, Entry)> {
    let has_several_authors = journal.authors().len() > 1 || journal.has_several_workers();
    let matters = move |step: &Step| {
        step.form == StepKind::PresumedFormatting
            || (step.form == StepKind::Unchecked && has_several_authors)
    };
    journal
        .steps
        .iter()
        .enumerate()
        .filter(move |(_, step)| step.is_open() && matters(step))
        .filter_map(|(index, step)| Some((index, journal.before(index)?, step.entry()?)))
}

fn check_round(
    context: &CommandContext<'_>,
    tree: Oid,
    steps: &[UncheckedStep],
) -> Result<Vec<StepCheck>> {
    let checkout = &context.checkout;
    let before: Vec<_> = steps
        .iter()
        .map(|step| {
            (
                step.path.clone(),
                FileContent::Recorded(step.before.clone()),
            )
        })
        .collect();
    let paths: Vec<RepoPath> = steps.iter().map(|step| step.path.clone()).collect();
    let formatters = Formatters::of(context.env, checkout, write_tree(checkout, tree, &before)?);
    let mut checks = Vec::new();
    for (step, check) in steps.iter().zip(formatters.check_files(&paths)) {
        checks.push(match check {
            FormatCheck::Unformatted(output) if checkout.hash_blob(&output)? == step.after.blob => {
                StepCheck::Formatting
            }
            FormatCheck::Unformatted(_) | FormatCheck::Formatted => StepCheck::NotFormatting,
            FormatCheck::NotChecked | FormatCheck::Failed(_) => StepCheck::Unknown,
        });
    }
    Ok(checks)
}

fn record_results(state: &mut Overlay<'_>, results: Vec<(UncheckedStep, StepCheck)>) -> Result<()> {
    let paths: BTreeSet<RepoPath> = results.iter().map(|(step, _)| step.path.clone()).collect();
    for (checked, result) in results {
        let path = &checked.path;
        debug!("{path}: the step to {} is {result:?}", checked.after.blob);
        attribution::make_way(state, path)?;
        attribution::observe(state, path)?;
        let mut former_author = None;
        state.update_journal(path, |journal| {
            // The journal may have changed while the formatters ran, so the step is found by its content.
            let same = steps_to_check(journal).find(|(_, before, after)| {
                before.entry == checked.before.entry && *after == checked.after
            });
            let Some((index, ..)) = same else {
                return Ok(());
            };
            let step = &mut journal.steps[index];
            if result == StepCheck::NotFormatting && step.form == StepKind::PresumedFormatting {
                former_author = Some(std::mem::replace(&mut step.by, Author::Unowned));
            }
            step.form = if result == StepCheck::Formatting {
                StepKind::Formatting
            } else {
                StepKind::Edit
            };
            Ok(())
        })?;
        if let Some(Author::Session(session)) = former_author {
            state.notify(&session, Notice::File(NoticeKind::Unowned, path.clone()))?;
        }
    }
    for path in &paths {
        attribution::separate_ahead(state, path)?;
        let versions = state.versions(path);
        state.update_journal(path, |journal| lines::close_idle(journal, versions))?;
        attribution::observe(state, path)?;
    }
    Ok(())
}
