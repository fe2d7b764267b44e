#!/usr/bin/env bash
# Builds the command, and has it classify a drawn digit: scripts/demo.sh [2|4|7]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

drawing=examples/digits/drawings/${1:-7}
[[ -f $drawing.npy ]] || { echo "usage: scripts/demo.sh [2|4|7]" >&2 && exit 2; }
build_command

echo "\$ ingot run examples/digits/digits.tflite -d $drawing.npy"
result=$("$build/ingot" run examples/digits/digits.tflite -d "$drawing.npy")
printf '%s\n\n' "$result"
cat "$drawing.txt"
awk '{ best = 2; for (i = 3; i <= NF; i++) if ($i > $best) best = i
       printf "\nThis is a %d (probability %.3f).\n", best - 2, $best }' <<<"$result"
