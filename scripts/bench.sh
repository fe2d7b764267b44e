#!/usr/bin/env bash
# Installs LiteRT, and compares whole models with it. Arguments go to bench/compare.py.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

scripts/setup.sh bench
build_command
python_packages ai-edge-litert
"$build/venv/bin/pip" freeze | grep ai-edge-litert >&2
"$build/venv/bin/python" bench/compare.py --ingot "$build/ingot" --models "${INGOT_SHARED:-../shared}/models" "$@"
