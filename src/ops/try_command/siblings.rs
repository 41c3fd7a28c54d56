//! Puts the folders beside the checkout that its manifests depend on beside the tried tree too.

use std::os::unix::fs::symlink;

use camino::Utf8Path;

use crate::error::Result;
use crate::git::Checkout;
use crate::model::Oid;
use crate::store::writing;

/// The files in which a project names a folder that it depends on.
const MANIFESTS: [&str; 8] = [
    "Cargo.toml",
    "package.json",
    "pnpm-workspace.yaml",
    "tsconfig*.json",
    "pyproject.toml",
    "requirements*.txt",
    "go.mod",
    "go.work",
];

/// Links each `../NAME` that a manifest of `tree` has into `folder`, which holds the tried tree.
pub fn link(checkout: &Checkout, tree: Oid, folder: &Utf8Path) -> Result<()> {
    let Some(parent) = checkout.root.parent() else {
        return Ok(());
    };
    for path in
        checkout.matches_in_tree(tree, r"(\.\./)+[[:alnum:]_][[:alnum:]_.@-]*", &MANIFESTS)?
    {
        let name = path.trim_start_matches("../");
        let (sibling, link) = (parent.join(name), folder.join(name));
        // A link to the checkout itself would lead to everyone's edits.
        if sibling.is_dir() && sibling != checkout.root && link.symlink_metadata().is_err() {
            writing(&link, symlink(&sibling, &link))?;
        }
    }
    Ok(())
}
