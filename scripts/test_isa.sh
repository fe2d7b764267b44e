#!/usr/bin/env bash
# Runs the kernel tests on one instruction set, whether or not this machine has it.
#
#   scripts/test_isa.sh ISA [TEST...]    for example: scripts/test_isa.sh neon depthwise
#
# AVX-512 and VNNI run through SIMDe where the processor lacks them, and NEON under QEMU.
# CXX chooses the x86 compiler, and CXXFLAGS adds flags.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

isa=${1:?usage: scripts/test_isa.sh ISA [TEST...]}
shift
compiler=${CXX:-g++}
runner=()
has() { grep -qw "$1" /proc/cpuinfo; }
emulated=(-O1 -march=haswell -include tests/support/emulate_x86.hpp -Wno-psabi)

case $isa in
  sse2) flags=(-march=x86-64) runner=(qemu-x86_64 -cpu core2duo) ;;
  sse4) flags=(-march=nehalem) runner=(qemu-x86_64 -cpu Nehalem) ;;
  avx2) flags=(-march=haswell) ;;
  avx2_vnni) if has avx_vnni; then flags=(-march=alderlake); else flags=("${emulated[@]}" -DEMULATE_VNNI); fi ;;
  avx512) if has avx512vl; then flags=(-march=skylake-avx512); else flags=("${emulated[@]}" -DEMULATE_AVX512); fi ;;
  avx512_vnni)
    if has avx512_vnni; then flags=(-march=cascadelake); else flags=("${emulated[@]}" -DEMULATE_AVX512 -DEMULATE_VNNI); fi ;;
  neon) compiler=aarch64-linux-gnu-g++ flags=(-mcpu=cortex-a53 -static) runner=(qemu-aarch64 -cpu cortex-a53) ;;
  neon_dotprod) compiler=aarch64-linux-gnu-g++ flags=(-mcpu=cortex-a76 -static) runner=(qemu-aarch64 -cpu cortex-a76) ;;
  *) echo "unknown instruction set: $isa" >&2 && exit 2 ;;
esac

sources=(tests/kernels/*_test.cpp)
if (($# > 0)); then
  sources=()
  for name in "$@"; do sources+=("tests/kernels/${name}_test.cpp"); done
fi
read -ra extra <<<"${CXXFLAGS:-}"
compile=("$compiler" -std=c++20 -O2 -Wall -Wextra -Werror -Iinclude -Ikernels -Itests "${flags[@]}" "${extra[@]}")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkdir -p "$folder/tests/kernels" "$folder/tests/support"

echo "Kernel tests on $isa: $compiler ${flags[*]} ${extra[*]}"
printf '%s\n' "${sources[@]}" tests/support/{main,compare}.cpp |
  xargs -P "$jobs" -I {} "${compile[@]}" "-DINGOT_EXPECTED_ISA=\"$isa\"" -c {} -o "$folder/{}.o"
"${compile[@]}" "$folder"/tests/*/*.o -o "$folder/tests/run"
"${runner[@]}" "$folder/tests/run"
