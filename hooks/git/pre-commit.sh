# tama comes first: pre-commit and prek hide everyone's unstaged edits while they run.
[ ! -x "$tama" ] || "$tama" hook git pre-commit || exit
[ ! -x "$own" ] || "$own" "$@" || exit
