//! Finds the state files that cannot be read, for `tama doctor`.

use camino::Utf8PathBuf;
use serde::de::DeserializeOwned;

use super::history::{self, SavedVersion};
use super::lease_register::StoredHandover;
use super::{Activity, BranchRegister, FileRecord, Host, LeaseRegister, Review, Session};
use super::{FileVersions, losses, reviews};
use crate::error::{Error, Result};
use crate::git::Checkout;
use crate::model::{Loss, RepoPath};
use crate::store;
use crate::store::{Durability, document, log};

/// Every state file of the checkout that cannot be read, with the cause.
pub fn damaged(checkout: &Checkout) -> Vec<(Utf8PathBuf, Error)> {
    let mut found = DamagedFiles::default();
    found.check_with_pages(LeaseRegister::path(checkout), |register: LeaseRegister| {
        register.pages.check(checkout)
    });
    for path in store::files_in(&Activity::folder(checkout)).unwrap_or_default() {
        if path.extension() == Some("jsonl") {
            found.check_log::<Activity>(path);
        }
    }
    found.check_document::<BranchRegister>(BranchRegister::path(checkout));
    for path in found.documents_in(Session::folder(checkout)) {
        found.check_with_pages(path, |session: Session| session.pages.check(checkout));
    }
    found.check_folder::<Host>(Host::folder(checkout));
    found.check_folder::<FileRecord>(FileRecord::folder(checkout));
    found.check_log::<StoredHandover>(LeaseRegister::older_handovers_path(checkout));
    found.check_log::<super::contention::LoggedRequest>(super::contention::location(checkout));
    found.check_log::<Review>(reviews::location(checkout));
    found.check_log::<SavedVersion>(history::location(checkout));
    found.check_log::<Loss>(losses::location(checkout));
    found.0
}

/// The files of this worktree whose authors cannot be told apart, each with a version that has no copy.
pub fn missing_versions(checkout: &Checkout) -> Vec<(RepoPath, String)> {
    let mut missing = Vec::new();
    // What cannot be read here is among the [`damaged`] files.
    let records = document::read_folder::<FileRecord>(&FileRecord::folder(checkout));
    for record in records.unwrap_or_default() {
        let path = &record.path;
        if record.worktree == checkout.worktree
            && let Some(journal) = &record.journal
            && let Ok(Some(sha256)) = (FileVersions { checkout, path }).first_missing(journal)
        {
            missing.push((path.clone(), sha256.to_owned()));
        }
    }
    missing
}

/// Takes the pages that cannot be read out of their documents, which keep everything else. The file
/// records then give the lost entries back. Returns those documents. The caller holds the lock.
pub fn drop_damaged_pages(checkout: &Checkout) -> Result<Vec<Utf8PathBuf>> {
    let mut changed = Vec::new();
    if let Ok(mut register) = LeaseRegister::read(checkout)
        && register.pages.drop_damaged(checkout)
    {
        register.write(checkout, Durability::Synced)?;
        changed.push(LeaseRegister::path(checkout));
    }
    for path in document::paths_in(&Session::folder(checkout)).unwrap_or_default() {
        if let Ok(Some(mut session)) = document::read::<Session>(&path)
            && session.pages.drop_damaged(checkout)
        {
            session.write(checkout)?;
            changed.push(path);
        }
    }
    Ok(changed)
}

#[derive(Default)]
struct DamagedFiles(Vec<(Utf8PathBuf, Error)>);

impl DamagedFiles {
    fn check_document<T: DeserializeOwned>(&mut self, path: Utf8PathBuf) {
        if let Err(error) = document::read::<T>(&path) {
            self.0.push((path, error));
        }
    }

    /// A damaged page counts as damage to its document.
    fn check_with_pages<T: DeserializeOwned>(
        &mut self,
        path: Utf8PathBuf,
        check_pages: impl FnOnce(T) -> Result<()>,
    ) {
        let checked = document::read(&path).and_then(|found| found.map_or(Ok(()), check_pages));
        if let Err(error) = checked {
            self.0.push((path, error));
        }
    }

    fn check_folder<T: DeserializeOwned>(&mut self, folder: Utf8PathBuf) {
        for path in self.documents_in(folder) {
            self.check_document::<T>(path);
        }
    }

    fn documents_in(&mut self, folder: Utf8PathBuf) -> Vec<Utf8PathBuf> {
        document::paths_in(&folder).unwrap_or_else(|error| {
            self.0.push((folder, error));
            Vec::new()
        })
    }

    fn check_log<T: DeserializeOwned>(&mut self, path: Utf8PathBuf) {
        let error = match log::newest_first::<T>(&path) {
            Ok(mut entries) => entries.find_map(Result::err),
            Err(error) => Some(error),
        };
        if let Some(error) = error {
            self.0.push((path, error));
        }
    }
}
