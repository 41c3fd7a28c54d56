//! What a call is about to do in each protected checkout that it touches.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::claims::Claims;
use crate::error::{Error, Result};
use crate::git::{Checkout, resolve_folders, resolve_links};
use crate::model::{Evidence, RepoPath, ShellEffect, ShellWatch, WriteEvidence};
use crate::shell::GitOp;

const MAX_FILES_PER_CALL: usize = 10_000;

#[derive(Debug)]
pub struct Intent {
    pub checkout: Checkout,
    pub evidence: Evidence,
    /// `None` for an edit tool.
    pub shell: Option<ShellWatch>,
    /// The folders that the call removes or moves, with every file in them.
    pub removed_folders: Vec<RepoPath>,
    /// The lock files that the call may bring up to date, each with the name of its manifests.
    pub synced_lock_files: Vec<(RepoPath, &'static str)>,
    pub git_commands: Vec<GitCommand>,
    pub claims: Claims,
    /// The call may write files that it does not name, so their records must be up to date first.
    pub writes_unnamed_files: bool,
    /// Every path that `git status` could list, if the call's backup has just found that out.
    pub possibly_dirty: Option<Vec<RepoPath>>,
}

#[derive(Debug, Clone)]
pub struct GitCommand {
    pub directory: Utf8PathBuf,
    pub op: GitOp,
}

impl Intent {
    pub fn watch(&mut self) -> &mut ShellWatch {
        self.shell.get_or_insert_default()
    }

    pub fn add_effect(&mut self, effect: ShellEffect) {
        self.watch().effects.insert(effect);
    }
}

/// One [`Intent`] per checkout.
#[derive(Debug, Default)]
pub struct Intents(Vec<Intent>);

impl Intents {
    /// The intents of an edit tool that writes `files`.
    pub fn of_edits(files: &[Utf8PathBuf]) -> Result<Self> {
        if files.len() > MAX_FILES_PER_CALL {
            return Err(Error::failed(format!(
                "the call writes more than {MAX_FILES_PER_CALL} files"
            )));
        }
        let mut intents = Self::default();
        for file in BTreeSet::from_iter(files) {
            if let Some((intent, path)) = intents.for_path(&resolve_links(file)?)? {
                intent.evidence.add(path, WriteEvidence::DirectWrite);
            }
            // A patch may remove or replace the link itself.
            if file.is_symlink()
                && let Some((intent, path)) = intents.for_path(&resolve_folders(file)?)?
            {
                intent.evidence.add(path, WriteEvidence::Named);
            }
        }
        Ok(intents)
    }

    /// The intent for the checkout that holds `real`, and its path there. `None` outside every
    /// protected checkout. The folders of `real` must be free of symlinks.
    pub fn for_path(&mut self, real: &Utf8Path) -> Result<Option<(&mut Intent, RepoPath)>> {
        let inside = if real.is_symlink() {
            real.parent().unwrap_or(real)
        } else {
            real
        };
        let Some(checkout) = Checkout::containing_resolved(inside)?.filter(Checkout::is_protected)
        else {
            return Ok(None);
        };
        if checkout.relative_path_as_typed(real).is_none() {
            return Ok(None);
        }
        // The intent's own checkout has its repository open already.
        let intent = self.for_checkout(checkout);
        Ok(intent
            .checkout
            .relative_path(real)?
            .map(|path| (intent, path)))
    }

    pub fn for_checkout(&mut self, checkout: Checkout) -> &mut Intent {
        if let Some(index) = self
            .0
            .iter()
            .position(|intent| intent.checkout.is_root(&checkout.root))
        {
            return &mut self.0[index];
        }
        self.0.push(Intent {
            checkout,
            evidence: Evidence::default(),
            shell: None,
            removed_folders: Vec::new(),
            synced_lock_files: Vec::new(),
            git_commands: Vec::new(),
            claims: Claims::default(),
            writes_unnamed_files: false,
            possibly_dirty: None,
        });
        self.0.last_mut().expect("one was just added")
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Intent> {
        self.0.iter_mut()
    }

    pub fn into_vec(self) -> Vec<Intent> {
        self.0
    }
}
