# Only a new worktree has no previous HEAD.
case $1 in *[!0]*) ;; *)
    [ ! -x "$tama" ] || "$tama" worktree-added
    # Git looks a relative core.hooksPath up where the command ran, not in the new worktree.
    [ -x "$own" ] || own=${0%/.git/*}/$own
    ;;
esac
[ ! -x "$own" ] || "$own" "$@" || exit
