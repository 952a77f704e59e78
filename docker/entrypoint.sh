#!/bin/sh
# numba reads its cache only from a folder that it can also write to.
export NUMBA_CACHE_DIR=/tmp/kernels
cp -RT /opt/risorius/kernels "$NUMBA_CACHE_DIR" 2>/dev/null ||
    echo "/tmp is not writable, so kernels are compiled at each start; add --tmpfs /tmp" >&2
exec risorius "$@"
