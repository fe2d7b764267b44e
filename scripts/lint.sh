#!/usr/bin/env bash
# The formatters, linters and type checkers. clang-tidy needs the build that scripts/test.sh makes.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

scripts/setup.sh bench gpu lint
use_huge_pages
sources() { git ls-files --cached --others --exclude-standard "$@"; }

quick_linters() {
  python_packages 'ruff==0.17.*' 'mypy==2.5.*' numpy
  sources '*.hpp' '*.cpp' '*.js' | xargs clang-format-19 --dry-run --Werror
  sources '*.sh' .ci | xargs shellcheck
  "$build/venv/bin/ruff" format --check
  "$build/venv/bin/ruff" check
  "$build/venv/bin/mypy"
}
quick_linters &
quick=$!

# clang cannot read the headers that g++ precompiled, and without them it also finds missing includes.
mkdir -p "$build/lint"
sed -E 's/ (-Winvalid-pch|-x c\+\+-header|-include [^ ]*cmake_pch.hxx)//g' "$build/compile_commands.json" \
  >"$build/lint/compile_commands.json"

# Each line of standard input is a file, and flags for it.
tidy() { xargs -P "$jobs" -L 1 clang-tidy-22 --quiet --config-file=.clang-tidy "$@" 2> >(grep -v 'warnings generated' >&2); }
with() { while read -r file; do echo "$file" "$@"; done; }

# Most of clang-tidy's time goes to headers, so files are joined into units, and few see the vector kernels.
# joined UNIT PATHSPEC...
joined() { sources "${@:2}" | sed "s|.*|#include \"$PWD/&\"|" >"$build/$1" && echo "$build/$1"; }
bare_metal=({boards,examples/{firmware,keywords}}/'*.cpp' tests/support/bare_metal.cpp tools/runner/harness.cpp)
on_vectors=(bench/{audio,kernels}.cpp tests/unit/state_test.cpp tests/kernels/fusion_test.cpp)
plain_tests=(tests/{unit,profiling,tool}/'*.cpp' tests/gpu/{memory,session}_test.cpp tests/support/compare.cpp)
gpu_sweeps=(tests/gpu/{layers,paths}_test.cpp)
apart=(tests/unit/{allocation,eigen}_test.cpp tools/{io/stb,session/standalone,session/standalone_decoders,runner/{devices,library,main,measure,serve}}.cpp)
# The joined units check the library, and clang-tidy skips what it takes for a system header.
seen_elsewhere=--extra-arg=--system-header-prefix=ingot/ingot.hpp
{
  joined tools/lint.cpp 'tools/*.cpp' ':!tools/runner' "${apart[@]/#/:!}"
  joined tests/lint.cpp "${plain_tests[@]}" "${on_vectors[@]/#/:!}" "${apart[@]/#/:!}" |
    with --extra-arg={-DINGOT_NO_SIMD,"-I$PWD/tools"}
  sources "${on_vectors[@]}" ':!bench'
  sources "${on_vectors[@]}" ':!tests' | with "$seen_elsewhere"
  joined tests/lint_kernels.cpp 'tests/kernels/*.cpp' "${on_vectors[@]/#/:!}" |
    with --extra-arg={-DINGOT_TEST_LINT,-Wno-unused,-Wno-unneeded-internal-declaration}
  joined tests/lint_gpu.cpp "${gpu_sweeps[@]}" |
    with --extra-arg={-DINGOT_TEST_{LINT,GPU},-DINGOT_NO_SIMD,-Wno-unused,-Wno-unneeded-internal-declaration} "$seen_elsewhere"
  {
    sources '*.cpp' ':!tools' ':!tests/kernels' ':!cmake' "${gpu_sweeps[@]/#/:!}" "${bare_metal[@]/#/:!}" "${plain_tests[@]/#/:!}" "${on_vectors[@]/#/:!}"
    sources "${apart[@]}"
  } | with --extra-arg=-DINGOT_NO_SIMD "$seen_elsewhere"
} | tidy -p "$build/lint" --extra-arg={-Wno-unknown-warning-option,-Wno-deprecated-declarations,-DINGOT_QUIET,-UINGOT_SWEEP_SEEDS,-DINGOT_SWEEP_SEEDS=2}

# The build does not compile these, so its database has no flags for them.
printf '%s\n' tools/runner/count_plugin.cpp cmake/ingotProbe.cpp | with -- -std=c++20 -DPLUGIN_API=1 -Iinclude | tidy
# The keyword spotter's models are not in the repository, so a small graph with its output stands in.
echo 'namespace spotter { using Model = ingot::Sequential<ingot::Tensor<std::int8_t, 4>, ingot::Reshape<4>>; }' >"$build/lint/spotter.hpp"
cpu=(-mcpu=cortex-m4 -mfloat-abi=hard)
mapfile -t libraries < <(arm-none-eabi-g++ "${cpu[@]}" -E -v -x c++ /dev/null 2>&1 |
  sed -nE 's|^ (/[^ ]*/c\+\+[^ ]*)$|-isystem\1|p; s|^ (/[^ ]*)$|-idirafter\1|p')
sources "${bare_metal[@]}" | with -- --target=arm-none-eabi "${cpu[@]}" -std=c++20 -fno-exceptions -DINGOT_QUIET -nostdlibinc "${libraries[@]}" \
  -Iinclude -Ikernels -Iboards/common -isystem"$build/lint" -DCLASSIFIER_PERIOD=5 -I"$build/examples/ingot_models/digits" | tidy
wait $quick
echo "The linters found nothing."
