#!/usr/bin/env bash
# Installs the peers, and compares whole models with them. Arguments go to bench/compare.py.
# A first argument of --transformers fetches the models of bench/transformer_models.py, and compares on those.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

scripts/setup.sh bench
build_command
python_packages ai-edge-litert onnxruntime onnx matplotlib packaging
python_packages --no-deps openvino # without its telemetry
models=${INGOT_SHARED:-../shared}/models
if [[ ${1:-} == --transformers ]]; then
  shift
  python_packages huggingface_hub safetensors onnx_ir sympy
  "$build/venv/bin/python" bench/transformer_models.py "$build/transformers" --shared "$models/.."
  models=$build/transformers
fi
"$build/venv/bin/pip" freeze | grep -E 'litert|onnxruntime|openvino' >&2
"${CXX:-c++}" -std=c++20 -O2 -march=native bench/peak.cpp -o "$build/peak"
"$build/venv/bin/python" bench/compare.py --ingot "$build/ingot" --peak "$build/peak" --models "$models" "$@"
