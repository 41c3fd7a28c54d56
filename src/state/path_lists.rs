//! Lists of paths that are too long for a printed command, which names the list's file in their place.
//!
//! No working file lies in the Git directory, so a verb can take such a file wherever it takes paths.

use std::fs;
use std::io::Write;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;

use crate::error::{Context, Error, Result};
use crate::git::Checkout;
use crate::messages::commands::PathLists;
use crate::model::RepoPath;
use crate::store;
use crate::text::printable;

fn folder(checkout: &Checkout) -> Utf8PathBuf {
    checkout.state_dir().join("path-lists")
}

impl PathLists for Checkout {
    fn save(&self, list: &[u8]) -> Option<Utf8PathBuf> {
        let name = store::file_name(&String::from_utf8_lossy(list));
        let location = folder(self).join(&name[..16]);
        let mut file = store::temp_file_in(&folder(self)).ok()?;
        file.write_all(list).ok()?;
        file.persist(&location).ok()?;
        Some(location)
    }
}

/// The paths in the list that a verb was given as `typed`; `None` if that is no list.
pub fn read(checkout: &Checkout, typed: &str) -> Result<Option<Vec<RepoPath>>> {
    if Utf8Path::new(typed).parent() != Some(&folder(checkout)) {
        return Ok(None);
    }
    let list = fs::read(typed).cannot("read the list of paths", printable(typed))?;
    // An empty path would mean the whole checkout, and so would no path at all.
    let paths = list
        .split(|byte| *byte == 0)
        .filter(|path| !path.is_empty());
    let paths: Vec<RepoPath> = paths.map(RepoPath::from_any_bytes).collect();
    if paths.is_empty() {
        return Err(Error::failed(format!(
            "the list of paths {} is empty",
            printable(typed)
        )));
    }
    Ok(Some(paths))
}

/// Removes the lists that were last printed before `cutoff`.
pub fn prune(checkout: &Checkout, cutoff: Timestamp) -> Result<()> {
    for file in store::files_in(&folder(checkout))? {
        if store::stamp(&file).is_some_and(|stamp| stamp.changed() < cutoff) {
            store::remove(&file)?;
        }
    }
    Ok(())
}
