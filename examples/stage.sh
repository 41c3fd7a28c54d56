# shellcheck shell=bash
# What the examples share: a scratch checkout with tama installed, and sessions that act in it.
# It plays Claude Code's part, and calls the hooks that `tama install` really registers.
# It builds tama first, unless TAMA names a binary.
set -euo pipefail

if [ -z "${TAMA:-}" ]; then
    cd "$(dirname "$0")/.."
    cargo build --locked
    TAMA=$(cd "${CARGO_TARGET_DIR:-target}/debug" && pwd)/tama
fi
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT
# Nothing of the real home, and nothing of an agent that may be running this script.
unset "${!GIT_@}" "${!XDG_@}" "${!TAMA_@}" "${!CLAUDE@}" "${!CODEX_@}" "${!COPILOT_@}" "${!PI_@}" OMPCODE GEMINI_CLI OPENCODE
export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
export HOME=$scratch PATH=${TAMA%/*}:$PATH
mkdir -p "$scratch/sums/src"
cd "$scratch/sums"

heading() { printf '\n# %s\n' "$*"; }

# Sends SESSION's EVENT about a write of FILE. Prints the refusal, if there is one, and then fails.
hook() {
    "$registered" hook claude >"$scratch/reply" <<END
{"session_id": "$1", "hook_event_name": "$2", "cwd": "$PWD", "tool_use_id": "call-$calls",
 "tool_name": "Write", "tool_input": {"file_path": "$3"}}
END
    ! sed -n 's/.*"permissionDecisionReason":"\([^"]*\)".*/\1/p' "$scratch/reply" | grep .
}

# SESSION adds LINE to FILE with its edit tool.
write() {
    calls=$((calls + 1))
    echo "[$1] writes $2"
    hook "$1" PreToolUse "$2" || return
    echo "$3" >>"$2"
    hook "$1" PostToolUse "$2"
}

# SESSION runs COMMAND in its shell.
shell() {
    echo "[$1] \$ $2"
    CLAUDE_CODE_SESSION_ID=$1 bash -c "$2" 2>&1
}

refused() { if "$@"; then echo "that should have been refused" && exit 1; fi; }

git config --global user.name Operator
git config --global user.email operator@example.invalid
git init -q -b main
echo 'fn main() {}' >src/main.rs
git add -A
git commit -qm Begin

heading "The operator installs tama, once"
tama install --agent claude
registered=$(sed -n 's/.*"command": *"\([^"]*\)".*/\1/p' .claude/settings.local.json | sed -n 1p)
calls=0
