#!/usr/bin/env bash
# Sourced by the other scripts: creates .venv, and runs pip install in it unless these arguments are installed already.
# Usage: source scripts/setup.sh [PIP ARGUMENTS]
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
export PATH="$PWD/.venv/bin:$PATH"
unset PYTHONDONTWRITEBYTECODE  # with --no-compile and no bytecode cache, every start would compile TensorFlow's sources
marker_path=".venv/installed-$(echo "$@" | cat - pyproject.toml | cksum | cut -d ' ' -f 1)"
if [ ! -e "$marker_path" ]; then
  echo "Installing into .venv. The first time takes a few minutes." >&2
  python -m pip install --quiet --no-compile "$@"
  touch "$marker_path"
fi
