#!/usr/bin/env bash
# Feeds one of wavediff's own parsers seeded mutants, and fails on any panic or hang.
# Usage: scripts/fuzz-parsers.sh mir|assembly|run_lines SECONDS [FOLDER [FIRST_SEED]]
# FOLDER adds its small .ll, .mir and .s files to the samples of llvm-tests/.
set -euo pipefail

if [[ $# -lt 2 || ! $1 =~ ^(mir|assembly|run_lines)$ ]]; then
    sed -n 's/^# \(Usage\|FOLDER\)/\1/p' "$0" >&2
    exit 2
fi
export WAVEDIFF_MUTATE_SECONDS=$2 WAVEDIFF_MUTATE_SEED=${4:-0}
if [[ -n ${3:-} ]]; then
    WAVEDIFF_MUTATE_FOLDER=$(realpath -e "$3")
    export WAVEDIFF_MUTATE_FOLDER
fi
cd "$(dirname "$0")/.."
cargo test --lib "fuzz::parsers::$1" -- --exact --nocapture
