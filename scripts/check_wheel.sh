#!/usr/bin/env bash
# Builds the wheel, installs it outside the checkout with no compiler and the newest setuptools, and runs every command.
# Needs uv in .venv. Arguments name the checks of scripts/check_commands.py to run; the default is all of them.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
uv="$checkout/.venv/bin/uv"
temporary_directory="$(mktemp -d)"
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"
unset PYTHONPATH KERAS_BACKEND
unset PYTHONDONTWRITEBYTECODE  # uv compiles no bytecode, so every command would compile TensorFlow's sources again
export CC=false CXX=false OMP_NUM_THREADS=1

"$uv" build --quiet --wheel --out-dir dist "$checkout"
"$uv" venv --quiet --python "$checkout/.venv/bin/python" venv
# uv's cache may hold wheels that an earlier install compiled, so only the pure-Python sdists may be built.
"$uv" pip install --quiet --python venv --only-binary :all: --no-binary sed-eval --no-binary dcase-util \
  --upgrade-package setuptools dist/*.whl setuptools

mkdir work
cd work
../venv/bin/python -P "$checkout/scripts/check_commands.py" "$@"
