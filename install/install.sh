#!/bin/sh
# Builds tama, puts it where `cargo install` puts programs, and protects one repository with it.
set -eu

usage() {
    echo "Usage: install/install.sh REPOSITORY [--agent NAME]..."
    echo "The program goes into bin/ under CARGO_INSTALL_ROOT, CARGO_HOME or ~/.cargo."
}
case ${1-} in
-h | --help) usage && exit ;;
'' | -*) usage >&2 && exit 2 ;;
esac
repository=$1
shift

# Asked before the build, which takes minutes.
git -C "$repository" rev-parse --show-toplevel >/dev/null

root=${CARGO_INSTALL_ROOT:-${CARGO_HOME:-$HOME/.cargo}}
cargo install --locked --path "$(dirname "$0")/.." --root "$root"
exec "$root/bin/tama" install --repository "$repository" "$@"
