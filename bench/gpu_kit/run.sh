#!/usr/bin/env bash
# Checks and times GpuAcc on this machine. It needs g++ and the device's OpenCL driver, and no network.
# scripts/gpu_kit.sh makes the folder that it runs in.
#
#   run.sh [MODEL...]    all the kit's models, unless some are named
#
# DEVICE chooses among the OpenCL devices (default: 0), and TUNING_LEVEL is from 0 to 3 (default: 1).
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The system's loader comes first. The kit's serves where a driver was installed without one.
libraries=$(PATH=$PATH:/sbin ldconfig -p || true)
grep -q 'libOpenCL\.so\.1 ' <<<"$libraries" || export LD_LIBRARY_PATH=$PWD/loader${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# Containers often have a GPU's driver without the file that names it.
if [[ -z ${OCL_ICD_VENDORS:-} ]]; then
  export OCL_ICD_VENDORS=$work/vendors/ # some loaders need the slash
  mkdir "$OCL_ICD_VENDORS"
  cp /etc/OpenCL/vendors/*.icd "$OCL_ICD_VENDORS" 2>/dev/null || true
  for driver in libnvidia-opencl.so.1 libamdocl64.so libigdrcl.so libmali.so; do
    grep -rqF $driver "$OCL_ICD_VENDORS" || echo $driver >"$OCL_ICD_VENDORS/$driver.icd"
  done
fi

(($# > 0)) || mapfile -t models < <(ls models)
(($# == 0)) || models=("$@")
compile() { "${CXX:-g++}" -std=c++20 -O1 -DINGOT_NO_SIMD -Iinclude -isystem third_party "$@"; }
# shellcheck disable=SC2317 # xargs calls it
build_model() {
  cp -r "models/$1" "$work/" && gunzip "$work/$1/model.hpp.gz" && compile -I"$work/$1" model.cpp -ldl -o "$work/$1/run"
}
export -f compile build_model
export work
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\n' "${models[@]}" | xargs -P "$(nproc)" -n 1 bash -c 'build_model "$1"' build

status=0
printf '%-28s %-8s %8s %10s %10s %8s %10s %9s %10s  %s\n' \
  model goldens 'load, ms' 'run, us' 'tuned, us' 'of peak' 'half, us' 'its error' 'peak GMAC/s' device
for model in "${models[@]}"; do
  "$work/$model/run" "$work/$model" "$(cat "models/$model/bound")" "${DEVICE:-0}" "${TUNING_LEVEL:-1}" || status=1
done

if compile gpu.cpp -Lclblast -l:libclblast.so.1 -Lloader -l:libOpenCL.so.1 -Wl,-rpath,"$PWD/clblast" -o "$work/beside_clblast" 2>"$work/log"; then
  "$work/beside_clblast" "${DEVICE:-0}" || status=1
else
  echo "The kit's CLBlast does not link here, so there is no comparison with it: $(head -n 1 "$work/log")" >&2
fi
exit $status
