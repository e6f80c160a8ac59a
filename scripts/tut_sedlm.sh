#!/usr/bin/env bash
# The paper's four experiments with SEDLM. Run it from the directory that holds data/, as docs/data.md lays it out.
# Arguments go to `sedlm train`.
set -euo pipefail
for experiment in tut_synthetic_2016 tut_2016_home tut_2016_residential_area tut_2017; do
  sedlm train --config-file "$experiment" "$@"
done
