[ ! -x "$own" ] || "$own" "$@" || exit
