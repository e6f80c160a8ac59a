#!/usr/bin/env bash
# The paper's four experiments with its baseline, the same network without the feedback.
exec "$(dirname "$0")/tut_sedlm.sh" --baseline "$@"
