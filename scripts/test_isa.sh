#!/usr/bin/env bash
# Runs the kernel tests on one instruction set, whether or not this machine has it.
#
#   scripts/test_isa.sh ISA [TEST...]    for example: scripts/test_isa.sh neon depthwise
#
# A TEST is a file of tests/kernels, or `random` or `randomN` for 8 random graphs of their own.
# AVX-512 and VNNI run through SIMDe where the processor lacks them, and Arm under QEMU.
# CXX chooses the x86 compiler, and CXXFLAGS adds flags.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

isa=${1:?usage: scripts/test_isa.sh ISA [TEST...]}
shift
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

expected=$isa
compiler=${CXX:-g++}
support=(tests/support/{main,compare}.cpp)
link_flags=()
runner=()
has() { grep -qw "$1" /proc/cpuinfo; }
emulated=(-O1 -march=haswell -include tests/support/emulate_x86.hpp -Wno-psabi)

board() { python3 -c "import json; print(json.load(open('boards/$isa/board.json'))['$1'])"; }
bare_metal() {
  expected=$(board kernels | sed 's/_with_.*//') compiler=arm-none-eabi-g++
  # doctest's folder alone: the rest of the system's headers are for this machine.
  mkdir "$folder/include"
  ln -s "$(dirname "$(g++ -M -x c++ -include doctest/doctest.h /dev/null | grep -o '[^ ]*/doctest\.h')")" "$folder/include"
  read -ra flags < <(board flags)
  flags+=(-Wno-psabi -Iboards/common -isystem "$folder/include"
    -DDOCTEST_CONFIG_NO_MULTITHREADING -DDOCTEST_CONFIG_NO_POSIX_SIGNALS -DDOCTEST_CONFIG_COLORS_NONE)
  support+=(tests/support/bare_metal.cpp boards/common/startup.cpp)
  link_flags=(-nostartfiles --specs=nosys.specs '-Wl,--gc-sections,--defsym=stack_bytes=256K' -Lboards/common -T"boards/$isa/memory.ld")
  runner=(timeout --foreground --verbose 1200 qemu-system-arm -M "$(board qemu)" -display none -monitor none -serial none -nic none
    -semihosting-config 'enable=on,target=native' -kernel)
}

case $isa in
  scalar) flags=(-DINGOT_NO_SIMD) ;;
  sse2) flags=(-march=x86-64) runner=(qemu-x86_64 -cpu core2duo) ;;
  sse4) flags=(-march=nehalem) runner=(qemu-x86_64 -cpu Nehalem) ;;
  avx2) flags=(-march=haswell) ;;
  avx2_vnni) if has avx_vnni; then flags=(-march=alderlake); else flags=("${emulated[@]}" -DEMULATE_VNNI); fi ;;
  avx512) if has avx512vl; then flags=(-march=skylake-avx512); else flags=("${emulated[@]}" -DEMULATE_AVX512); fi ;;
  avx512_vnni)
    if has avx512_vnni; then flags=(-march=cascadelake); else flags=("${emulated[@]}" -DEMULATE_AVX512 -DEMULATE_VNNI); fi ;;
  neon) compiler=aarch64-linux-gnu-g++ flags=(-mcpu=cortex-a53 -static) runner=(qemu-aarch64 -cpu cortex-a53) ;;
  neon_dotprod) compiler=aarch64-linux-gnu-g++ flags=(-mcpu=cortex-a76 -static) runner=(qemu-aarch64 -cpu cortex-a76) ;;
  neon_i8mm) compiler=aarch64-linux-gnu-g++ flags=(-march=armv8.6-a -static) runner=(qemu-aarch64 -cpu max) ;;
  neon_v7)
    compiler=arm-linux-gnueabihf-g++ runner=(qemu-arm -cpu cortex-a7)
    flags=(-mcpu=cortex-a7 -mfpu=neon-vfpv4 -mfloat-abi=hard -static -Wno-psabi) ;;
  # The Cortex-M4's kernels under Linux, where a stray read meets an unreadable page.
  dsp) compiler=arm-linux-gnueabihf-g++ flags=(-march=armv7-a+fp -mthumb -static -Wno-psabi) runner=(qemu-arm) ;;
  # The kernels of rv32imc under Linux, since its compiler has no C++ library for doctest.
  riscv) expected=scalar compiler=riscv64-linux-gnu-g++ flags=(-static) runner=(qemu-riscv64) ;;
  *) [[ -f boards/$isa/board.json ]] || { echo "unknown instruction set: $isa" >&2 && exit 2; }
    ! grep -q 'gcc_flags\|riscv' "boards/$isa/board.json" || { echo "arm-none-eabi-g++ does not know $isa" >&2 && exit 2; }
    bare_metal ;;
esac

sources=()
if (($# == 0)); then
  sources=(tests/kernels/*_test.cpp)
  set -- random
fi
for name in "$@"; do
  if [[ $name == random* ]]; then
    sources+=("$folder/$name.cpp")
    python3 tests/kernels/random_graphs.py "$isa-$name" 8 "$folder/$name.cpp"
  else
    sources+=("tests/kernels/${name}_test.cpp")
  fi
done
read -ra extra <<<"${CXXFLAGS:-}"
compile=("$compiler" -std=c++20 -O2 -Wall -Wextra -Werror -Iinclude -Ikernels -Itests "${flags[@]}" "${extra[@]}")

echo "Kernel tests on $isa: $compiler ${flags[*]} ${extra[*]}"
for source in "${sources[@]}" "${support[@]}"; do mkdir -p "$folder/${source%/*}"; done
printf '%s\n' "${sources[@]}" "${support[@]}" |
  xargs -P "$jobs" -I {} "${compile[@]}" "-DINGOT_EXPECTED_ISA=\"$expected\"" -c {} -o "$folder/{}.o"

# One program for each source: together they may not fit a board's flash.
objects=("${support[@]/#/$folder/}")
status=0
for source in "${sources[@]}"; do
  echo "$source"
  "${compile[@]}" "${link_flags[@]}" "$folder/$source.o" "${objects[@]/%/.o}" -o "$folder/run"
  "${runner[@]}" "$folder/run" || status=1
done
exit $status
