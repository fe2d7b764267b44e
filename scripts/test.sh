#!/usr/bin/env bash
# Builds everything and runs the tests. Arguments go to cmake.
# INGOT_EXCLUDE_TESTS is a regular expression for the names of tests to leave out.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

scripts/setup.sh command tests
cmake -S . -B "$build" -DBUILD_TESTING=ON -DINGOT_QUICK_BUILD=OFF "$@"
cmake --build "$build" -j "$jobs"
ctest --test-dir "$build" -j "$jobs" --output-on-failure -E "${INGOT_EXCLUDE_TESTS:-^$}"

corpus=${INGOT_SHARED:-../shared}
[[ -d $corpus/models ]] || echo "The tests on real models and operators were skipped: there is no corpus in $corpus."
