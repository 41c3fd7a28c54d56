#!/bin/sh
# The `tama` command of the npm package. It finds the package with this platform's binary, and becomes
# that program. A launcher in Node would stay in between, and have to pass signals and exit codes on.

# This runs in a subshell, so that its variables cannot change the caller's environment.
find_binary() {
    case $(uname -sm) in
    "Linux x86_64") package=tama-git-linux-x64 ;;
    "Linux aarch64") package=tama-git-linux-arm64 ;;
    "Darwin arm64") package=tama-git-darwin-arm64 ;;
    *)
        echo "tama: there is no prebuilt binary for $(uname -sm). Build tama from its sources" >&2
        return 1
        ;;
    esac

    # macOS has `readlink -f` only from 12.3 on.
    file=$0
    while [ -L "$file" ]; do
        link=$(readlink "$file")
        case $link in
        /*) file=$link ;;
        *) file=$(dirname "$file")/$link ;;
        esac
    done

    # Like Node, look in the `node_modules` of each folder above this file.
    folder=$(CDPATH='' cd -P "$(dirname "$file")" && pwd)
    while [ -n "$folder" ]; do
        folder=${folder%/*}
        if [ -x "$folder/node_modules/$package/bin/tama" ]; then
            printf '%s\n' "$folder/node_modules/$package/bin/tama"
            return
        fi
    done
    echo "tama: the package $package is missing. Install it too, or install tama-git with its optional dependencies" >&2
    return 1
}

tama_native_binary=$(find_binary) || exit 1
exec "$tama_native_binary" "$@"
