//! Turns what a shell command would do into evidence of the files that it writes.

use camino::Utf8Path;

use super::intent::{GitCommand, Intent, Intents};
use super::{case_renames, guard};
use crate::error::Result;
use crate::git::{Checkout, IN_MEMORY_LIMIT, Untracked, resolve_folders, resolve_links};
use crate::model::{
    BranchWatch, FileScope, Incoming, RepoPath, SessionId, ShellEffect, Worker, WriteEvidence,
};
use crate::process::PidVisibility;
use crate::shell::{Action, FileSet, GitOp, Integration, Plan};
use crate::state::{FileRecord, Snapshot, history};
use crate::store;

/// `homes` are the checkouts that the session works in. An unknown program is watched in those.
pub fn from_plan(plan: &Plan, homes: &[Checkout]) -> Result<Intents> {
    let mut intents = Intents::default();
    for action in &plan.actions {
        add_action(&mut intents, action, homes)?;
    }
    case_renames::note_in_intents(plan, &mut intents)?;
    let mut background = Intents::default();
    for action in &plan.background_actions {
        add_action(&mut background, action, homes)?;
    }
    for intent in intents.iter_mut() {
        let start = intent.checkout.head_position()?;
        intent.watch().head = start.as_ref().map(|start| start.commit);
        intent.watch().branch = start.map(BranchWatch::starting_at);
        intent.watch().programs = plan.unknown_programs.clone();
        if plan.has_background_job {
            intent.add_effect(ShellEffect::Detaches);
            let evidence = &background.for_checkout(intent.checkout.clone()).evidence;
            intent.watch().background = Some(evidence.clone());
        }
    }
    Ok(intents)
}

/// The intents of a command that writes nothing, and must be recorded as open all the same.
pub fn watch_only(homes: &[Checkout]) -> Result<Intents> {
    let mut intents = Intents::default();
    for home in homes {
        intents.for_checkout(home.clone()).watch().head = home.head()?;
    }
    Ok(intents)
}

/// A path that cannot be resolved is skipped, since the command cannot write it either.
fn add_action(intents: &mut Intents, action: &Action, homes: &[Checkout]) -> Result<()> {
    match action {
        Action::Writes(path) => {
            if let Ok(real) = resolve_links(path) {
                add_direct_write(intents, &real, false)?;
            }
        }
        Action::Replaces(path) => {
            if let Ok(real) = resolve_folders(path) {
                add_direct_write(intents, &real, true)?;
            }
        }
        Action::MayWrite(path) => {
            if let Ok(real) = resolve_links(path) {
                add_possible_write(intents, &real, WriteEvidence::Named)?;
            }
        }
        Action::SyncsLockFile { path, manifest } => {
            if let Ok(real) = resolve_links(path)
                && let Some((intent, path)) = intents.for_path(&real)?
            {
                intent.evidence.add(path.clone(), WriteEvidence::Named);
                intent.synced_lock_files.push((path, manifest));
            }
        }
        Action::BulkEdits(sources) => add_scope(intents, sources, WriteEvidence::KnownTool, homes)?,
        Action::Fixes(sources) => add_scope(intents, sources, WriteEvidence::Fixer, homes)?,
        Action::RunsRustfmt(sources) => add_scope(intents, sources, WriteEvidence::Rustfmt, homes)?,
        Action::Git { directory, op } if directory.is_dir() => {
            add_git_command(intents, directory, op.clone())?;
            add_submodule_pointer(intents, &resolve_links(directory)?)?;
        }
        // `tama commit` reviews itself, so to the guard it is like a commit with hooks on.
        Action::TamaCommit { directory } => {
            let commit = GitOp::Commit {
                all: false,
                pathspecs: Vec::new(),
                amend: false,
                hooks_off: false,
            };
            add_git_command(intents, directory, commit)?;
        }
        Action::Claims { directory, claim } => {
            if let Some((intent, folder)) = intents.for_path(&resolve_links(directory)?)? {
                intent.claims.add(&intent.checkout, folder, claim.clone());
            }
        }
        Action::UpdatesSnapshots => {
            for home in homes {
                intents
                    .for_checkout(home.clone())
                    .add_effect(ShellEffect::UpdatesSnapshots);
            }
        }
        // Git in a folder that does not exist yet most likely works on a new repository.
        Action::Git { .. } | Action::UnknownEffect => {
            for home in homes {
                intents
                    .for_checkout(home.clone())
                    .add_effect(ShellEffect::RunsUnknownProgram);
            }
        }
    }
    Ok(())
}

fn add_direct_write(intents: &mut Intents, real: &Utf8Path, removes: bool) -> Result<()> {
    let Some((intent, path)) = intents.for_path(real)? else {
        return Ok(());
    };
    if real.is_symlink() || !real.is_dir() {
        intent.evidence.add(path, WriteEvidence::DirectWrite);
    } else if path.as_str().is_empty() || !intent.checkout.attributes_of(&path)?.ignored {
        if removes {
            intent.removed_folders.push(path.clone());
        }
        intent.evidence.scopes.push(FileScope {
            under: path,
            names: Vec::new(),
            evidence: WriteEvidence::KnownTool,
        });
    }
    Ok(())
}

fn add_possible_write(
    intents: &mut Intents,
    real: &Utf8Path,
    evidence: WriteEvidence,
) -> Result<()> {
    let Some((intent, path)) = intents.for_path(real)? else {
        return Ok(());
    };
    // A large file that is passed to a program is its input, and hashing it would delay every hook.
    let is_large = store::stamp(real).is_some_and(|stamp| stamp.size() > IN_MEMORY_LIMIT);
    if !real.is_dir() && (!is_large || FileRecord::exists(&intent.checkout, &path)) {
        intent.evidence.add(path, evidence);
    }
    Ok(())
}

fn add_scope(
    intents: &mut Intents,
    sources: &FileSet,
    evidence: WriteEvidence,
    homes: &[Checkout],
) -> Result<()> {
    let Ok(real) = resolve_links(&sources.root) else {
        return Ok(());
    };
    let may_become_folder = !real.exists() && evidence.can_create_file();
    if !real.is_dir() && !may_become_folder {
        return add_possible_write(intents, &real, evidence);
    }
    let mut folders: Vec<&Utf8Path> = homes
        .iter()
        .map(|home| home.root.as_path())
        .filter(|root| root.starts_with(&real) && *root != real)
        .collect();
    folders.push(&real);
    for folder in folders {
        if let Some((intent, under)) = intents.for_path(folder)? {
            intent.evidence.scopes.push(FileScope {
                under,
                names: sources.patterns.clone(),
                evidence,
            });
        }
    }
    Ok(())
}

fn add_git_command(intents: &mut Intents, directory: &Utf8Path, op: GitOp) -> Result<()> {
    let directory = resolve_links(directory)?;
    if let Some((intent, _)) = intents.for_path(&directory)? {
        intent.git_commands.push(GitCommand { directory, op });
    }
    Ok(())
}

/// A Git command in a submodule may move the commit that its superproject points to.
fn add_submodule_pointer(intents: &mut Intents, directory: &Utf8Path) -> Result<()> {
    if let Some(inner) = Checkout::containing_resolved(directory)?
        && inner.worktree.is_main()
        && let Some(parent) = inner.root.parent()
        && let Some(outer) = Checkout::containing_resolved(parent)?
        && outer.is_protected()
        && let Some(path) = outer.relative_path(&inner.root)?
        && outer.entry(outer.head_tree()?, &path)?.is_some()
    {
        intents
            .for_checkout(outer)
            .evidence
            .add(path, WriteEvidence::Named);
    }
    Ok(())
}

/// Puts each of the call's Git commands to the guard, and adds the evidence of what it writes.
pub fn check_git_commands(intent: &mut Intent, session: &SessionId, worker: &Worker) -> Result<()> {
    // They are put back one by one, so that each sees only the commands before it.
    for GitCommand { directory, op } in std::mem::take(&mut intent.git_commands) {
        let command = GitCommand {
            directory,
            op: guard::resolve_checkout(&intent.checkout, op)?,
        };
        for path in guard::check(intent, session, worker, &command)? {
            intent.evidence.add(path, WriteEvidence::Named);
        }
        add_git_evidence(intent, session, &command)?;
        intent.git_commands.push(command);
    }
    Ok(())
}

/// The changes that files in the call's scopes have now must not be taken for its work. Its backup says
/// what they are. If that failed, the files are listed by name, and so are read before the call.
pub fn add_modified_files_in_scope(intent: &mut Intent) -> Result<()> {
    if intent.evidence.scopes.is_empty() {
        return Ok(());
    }
    intent.writes_unnamed_files = true;
    if intent.watch().backup.is_some() {
        return Ok(());
    }
    let checkout = &intent.checkout;
    for dirty in checkout.scan(checkout.everything(), Untracked::All)? {
        if let Some(strength) = intent.evidence.for_path(&dirty.path) {
            intent.evidence.add(dirty.path, strength);
        }
    }
    Ok(())
}

fn add_git_evidence(
    intent: &mut Intent,
    session: &SessionId,
    GitCommand { directory, op }: &GitCommand,
) -> Result<()> {
    let folder = intent
        .checkout
        .relative_path(directory)?
        .unwrap_or_default();
    match op {
        GitOp::Unstash { stash } => add_unstash_evidence(intent, session, stash)?,
        GitOp::Discard { pathspecs } if !pathspecs.is_empty() => {
            intent
                .watch()
                .incoming
                .push(Incoming::Paths(folder, pathspecs.clone()));
            for path in literal_paths(&intent.checkout, directory, pathspecs)? {
                if !intent.checkout.file(&path).is_dir() {
                    intent.evidence.add(path, WriteEvidence::Named);
                }
            }
        }
        GitOp::Restage { pathspecs } => {
            let checkout = &intent.checkout;
            let staged =
                checkout.staged_results(&checkout.shared_index(), checkout.head_tree()?)?;
            let watch = intent.watch();
            watch.staged = staged
                .into_iter()
                .flatten()
                .map(|change| (change.path, change.after))
                .collect();
            watch
                .restaging
                .push(Incoming::Paths(folder, pathspecs.clone()));
        }
        GitOp::Integrate { how, revisions, .. } => {
            add_integration_evidence(intent, *how, revisions)?
        }
        GitOp::Reset { .. } => {
            // `reset --hard` is read as a discard and then a reset. It leaves nothing of the commits
            // that it drops, so they do not become edits again.
            let previous = intent.git_commands.last().map(|command| &command.op);
            if !matches!(previous, Some(GitOp::Discard { pathspecs }) if pathspecs.is_empty()) {
                intent.add_effect(ShellEffect::Resets);
            }
        }
        GitOp::Add { pathspecs, .. } => add_named_to_git(intent, directory, pathspecs)?,
        GitOp::Commit { pathspecs, .. } => {
            add_named_to_git(intent, directory, pathspecs)?;
            intent.add_effect(ShellEffect::Commits);
        }
        _ => {}
    }
    Ok(())
}

fn add_named_to_git(intent: &mut Intent, directory: &Utf8Path, pathspecs: &[String]) -> Result<()> {
    let paths = literal_paths(&intent.checkout, directory, pathspecs)?;
    intent.watch().named_to_git.extend(paths);
    Ok(())
}

/// The paths that `pathspecs` are if none is a pattern.
pub fn literal_paths(
    checkout: &Checkout,
    directory: &Utf8Path,
    pathspecs: &[String],
) -> Result<Vec<RepoPath>> {
    let mut paths = Vec::new();
    for pathspec in pathspecs {
        if let Ok(file) = resolve_folders(&directory.join(pathspec)) {
            paths.extend(checkout.relative_path(&file)?);
        }
    }
    Ok(paths)
}

/// Applying a stash writes only what the session itself had written. The rest returns as it would if the
/// operator applied it: to the session that misses it, or else to nobody.
fn add_unstash_evidence(intent: &mut Intent, session: &SessionId, stash: &str) -> Result<()> {
    // If the call stashes first, it pops its own stash, and today's newest one says nothing about it.
    let stashes_first = intent
        .git_commands
        .iter()
        .any(|earlier| matches!(earlier.op, GitOp::Stash { .. }));
    if stash == "stash@{0}" && stashes_first {
        return Ok(());
    }
    intent.add_effect(ShellEffect::Unstashes);
    let checkout = &intent.checkout;
    let Some(id) = checkout.resolve(stash)? else {
        return Ok(());
    };
    let stash = checkout.commit(id)?;
    let state = Snapshot::read(checkout, PidVisibility::Host)?;
    let mut written = history::newest_first(checkout)?;
    written.retain(|version| version.by.session() == Some(session));
    for path in checkout.paths_in_stash(&id.to_string())? {
        let stashed = checkout.entry_in_stash(&stash, &path)?;
        let was_written = written
            .iter()
            .any(|version| version.path == path && Some(version.after.entry) == stashed);
        // History has no entry for a removal.
        let is_missed = state
            .file(&path)?
            .lost_by(session)
            .is_some_and(|lost| lost.journal.last() == stashed);
        if was_written || is_missed {
            // Where case is ignored, Git stashes a renamed file under its old name too, not as removed.
            if let Some(old) = checkout.other_spelling_in(state.head()?.tree, &path)? {
                intent.evidence.add(old, WriteEvidence::DirectWrite);
            }
            intent.evidence.add(path, WriteEvidence::DirectWrite);
        }
    }
    Ok(())
}

fn add_integration_evidence(
    intent: &mut Intent,
    how: Integration,
    revisions: &[String],
) -> Result<()> {
    let incoming = &mut intent.watch().incoming;
    incoming.push(Incoming::Stopped);
    match how {
        Integration::Merge => incoming.extend(revisions.iter().cloned().map(Incoming::Merge)),
        Integration::Pull { .. } => incoming.push(Incoming::Merge("FETCH_HEAD".into())),
        Integration::Pick => incoming.push(Incoming::Picks(revisions.to_vec())),
        Integration::Rebase { .. } | Integration::Resume | Integration::Abort => {}
    }
    intent.writes_unnamed_files = true;
    // Continuing or aborting an operation rewrites the files that it stopped on.
    for path in intent.checkout.paths_changed_by(&Incoming::Stopped)? {
        intent.evidence.add(path, WriteEvidence::KnownTool);
    }
    Ok(())
}
