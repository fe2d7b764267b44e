#!/usr/bin/env bash
# Fuzzes the parsers under ASan and UBSan. What they find, and their corpora, stay in build-sanitize/fuzz.
#
#   scripts/fuzz.sh SECONDS [PARSER...]    for each parser of tests/fuzz/parsers.cpp, or for those named
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

seconds=${1:?usage: scripts/fuzz.sh SECONDS [PARSER...]}
shift
(($# > 0)) || set -- tflite onnx npy text image capture weights npz safetensors tuning

build_with_sanitizers ingot_command fuzz_parsers
cd build-sanitize
INGOT_BUILD=$PWD "$(sed -n 's/^INGOT_TEST_PYTHON:STRING=//p' CMakeCache.txt)" ../tests/fuzz/seeds.py fuzz

fuzz() {
  INGOT_FUZZ=$2 tests/fuzz_parsers -seed=1 -max_total_time="$1" -timeout=60 -rss_limit_mb=4096 -close_fd_mask=2 \
    -artifact_prefix="fuzz/$2-" "fuzz/$2" >"fuzz/$2.log" 2>&1 || { tail -n 50 "fuzz/$2.log" && return 1; }
  echo "$2: $(grep '^Done' "fuzz/$2.log")"
}
export -f fuzz
printf '%s\n' "$@" | xargs -P "$jobs" -n 1 bash -c 'fuzz "$@"' fuzz "$seconds"
