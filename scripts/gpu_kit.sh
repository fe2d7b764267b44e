#!/usr/bin/env bash
# Makes build/gpu-kit, a folder to copy to a machine with a GPU. Its run.sh then checks and times GpuAcc there.
#
#   scripts/gpu_kit.sh [FOLDER...]    each holds a model and its cases, as those of the corpus do
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

corpus=${INGOT_SHARED:-../shared}
(($# > 0)) || set -- "$corpus"/models/{{kws,vww,resnet8,ad,mobilenet_v2}_{int8,f32},kws_{int16x8,hybrid}} \
  "$corpus"/models/{deeplabv3_uint8,movenet_lightning_int8,yunet_onnx} "$corpus"/cases/modern/{llama_tiny_op23,vit_tiny_q4}
scripts/setup.sh gpu
build_command

kit=${INGOT_GPU_KIT:-$build/gpu-kit}
[[ ! -e $kit || -f $kit/run.sh ]] || { echo "$kit exists, and is no kit." >&2 && exit 1; }
rm -rf "$kit"
mkdir -p "$kit"/{include,third_party,loader,clblast,models}
cp bench/gpu_kit/{run.sh,model.cpp} bench/gpu.cpp "$kit"
cp -r include/ingot kernels/ingot "$kit/include"
header() { g++ -M -x c++ -include "$1" /dev/null | grep -o "[^ ]*/$1"; }
cp -rL "$(dirname "$(header CL/opencl.hpp)")" "$(header clblast.h)" "$kit/third_party"
cp -L "$(g++ -print-file-name=libOpenCL.so.1)" "$kit/loader"
cp -L "$(g++ -print-file-name=libclblast.so.1)" "$kit/clblast"

for folder in "$@"; do
  own=$kit/models/$(basename "$folder")
  mkdir "$own"
  cp -rL --no-preserve=mode "$folder"/case* "$own"
  "$build/ingot" compile "$folder"/model.*[xe] -o "$own/model.hpp"
  # Hybrid and blockwise layers have the wider bound.
  if grep -qE 'QuantizeDynamically|BlockwiseMatMul' "$own/model.hpp"; then echo 0.02; else echo 1e-4; fi >"$own/bound"
  gzip "$own/model.hpp"
done
echo "Copy $kit ($(du -sh "$kit" | cut -f 1)) to the machine, and run its run.sh."
