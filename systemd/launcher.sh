#!/bin/sh
# Installed as /usr/local/bin/lidwatch.
#
# numba will not read a cache that it cannot write to, so each user gets a copy of the kernels
# that were compiled at installation. The service's copy is in memory.
set -eu

release=/opt/lidwatch/current
NUMBA_CACHE_DIR=${RUNTIME_DIRECTORY:-${HOME:-}/.cache/lidwatch}/kernels
if ! mkdir -p "$NUMBA_CACHE_DIR" 2>/dev/null || [ ! -w "$NUMBA_CACHE_DIR" ]; then
    NUMBA_CACHE_DIR=$(mktemp -d)
fi
cp -Ru "$release/kernels/." "$NUMBA_CACHE_DIR"
export NUMBA_CACHE_DIR

# So that `sudo -u lidwatch lidwatch doctor` looks at the service's own journal.
if [ "$(id -un)" = lidwatch ]; then
    export STATE_DIRECTORY=/var/lib/lidwatch
fi
exec "$release/bin/lidwatch" "$@"
