#!/bin/sh
# Builds the binary for this machine and prints its path. Takes a Cargo profile, by default `release`.
#
# On Linux it is linked statically, because loading shared libraries would be about a third of what
# a hook costs. That also makes it independent of the glibc where it runs. A crate cannot ask for
# that itself, so `cargo install` links dynamically.
set -eu

sources=$(cd "$(dirname "$0")/.." && pwd)
target=${CARGO_TARGET_DIR:-$sources/target}
profile=${1:-release}

set --
if [ "$(uname -s)" = Linux ]; then
    set -- -C target-feature=+crt-static
fi
cargo rustc --locked --manifest-path "$sources/Cargo.toml" --target-dir "$target" --profile "$profile" --bin tama -- "$@"
case $profile in
dev) echo "$target/debug/tama" ;;
*) echo "$target/$profile/tama" ;;
esac
