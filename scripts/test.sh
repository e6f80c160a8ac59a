#!/usr/bin/env bash
# Installs into .venv if necessary, and runs the tests on TensorFlow, and on JAX and torch as they are marked.
# Arguments go to TensorFlow's pytest. With --install it only installs.
set -euo pipefail
source "$(dirname "$0")/setup.sh" --editable ".[dask,jax,litert,test]" torch==2.13.0
[ "${1:-}" != --install ] || exit 0
export OMP_NUM_THREADS=1  # the processes share the cores, and idle threads would busy-wait
# The backends run in parallel, so that no core is idle during the slowest test.
test_other_backends() {
  KERAS_BACKEND=jax pytest -q -m every_backend -p no:cacheprovider &&
    KERAS_BACKEND=torch pytest -q -m "every_backend or any_backend" -p no:cacheprovider
}
test_other_backends >.venv/other_backends.log 2>&1 &
exit_status=0
KERAS_BACKEND=tensorflow pytest -q -m "not any_backend" -n 2 --dist worksteal "$@" || exit_status=$?
wait $! || exit_status=$?
cat .venv/other_backends.log
exit $exit_status
