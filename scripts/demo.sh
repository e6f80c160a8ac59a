#!/usr/bin/env bash
# Installs into .venv if necessary, and runs the demo. Arguments go to `sedlm demo`.
set -euo pipefail
source "$(dirname "$0")/setup.sh" --editable .
[ $# -gt 0 ] || set -- --overwrite
sedlm demo "$@"
echo "Run 'source .venv/bin/activate' to put those commands on PATH." >&2
