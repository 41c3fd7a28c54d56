[ ! -x "$own" ] || exec "$own" "$@"
