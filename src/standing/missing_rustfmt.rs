//! Says once in each repository that rustfmt is not installed, instead of at every commit.

use std::fs;
use std::io::ErrorKind;

use camino::Utf8PathBuf;

use crate::git::Checkout;

pub(super) const MESSAGE: &str = "rustfmt is not installed, so commits that change Rust files are not \
    formatted or scored. The operator can install it with: rustup component add rustfmt";

fn marker(checkout: &Checkout) -> Utf8PathBuf {
    checkout.state_dir().join("reported-missing-rustfmt")
}

/// Records that a commit reports it, and returns whether an earlier one did.
pub(super) fn mark_reported(checkout: &Checkout) -> bool {
    fs::File::create_new(marker(checkout))
        .is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
}

/// rustfmt has run, so it is news again if it goes missing.
pub(super) fn clear_reported(checkout: &Checkout) {
    let _ = fs::remove_file(marker(checkout));
}
