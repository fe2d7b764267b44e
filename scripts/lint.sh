#!/usr/bin/env bash
# The formatters, linters and type checkers. clang-tidy needs the build that scripts/test.sh makes.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

scripts/setup.sh bench gpu lint
python_packages 'ruff==0.17.*' 'mypy==2.5.*' numpy
sources() { git ls-files --cached --others --exclude-standard "$@"; }

sources '*.hpp' '*.cpp' | xargs clang-format-19 --dry-run --Werror
sources '*.sh' .ci | xargs shellcheck
"$build/venv/bin/ruff" format --check
"$build/venv/bin/ruff" check
"$build/venv/bin/mypy"

# Each line of standard input is a file, and flags for it.
tidy() { xargs -P "$jobs" -L 1 clang-tidy-19 --quiet --config-file=.clang-tidy "$@" 2> >(grep -v 'warnings generated' >&2); }
with() { while read -r file; do echo "$file" "$@"; done; }

# Most of clang-tidy's time goes to headers, so the command is one unit, and few files see the vector kernels.
sources tools/main.cpp 'tools/*/*.cpp' ':!tools/runner' ':!tools/io/stb.cpp' ':!tools/run/standalone.cpp' |
  sed 's|tools/\(.*\)|#include "\1"|' >"$build/tools/lint.cpp"
bare_metal=('examples/firmware/*.cpp' tests/support/bare_metal.cpp tools/runner/harness.cpp)
on_vectors=(bench/{audio,kernels}.cpp tests/unit/state_test.cpp)
{
  echo "$build/tools/lint.cpp"
  sources tests/kernels/fusion_test.cpp "${on_vectors[@]}"
  sources 'tests/kernels/*.cpp' ':!*/fusion_test.cpp' | with --extra-arg={-DINGOT_TEST_LINT,-Wno-unused,-Wno-unneeded-internal-declaration}
  {
    sources '*.cpp' "${bare_metal[@]/#/:!}" ':!tools' ':!tests/kernels' "${on_vectors[@]/#/:!}"
    sources tools/io/stb.cpp tools/run/standalone.cpp tools/runner/devices.cpp
  } | with --extra-arg=-DINGOT_NO_SIMD
} | tidy -p "$build" --extra-arg={-Wno-unknown-warning-option,-DINGOT_SWEEP_SEEDS=2}

# The build does not compile these, so its database has no flags for them.
echo tools/runner/count_plugin.cpp -- -std=c++20 -DPLUGIN_API=1 | tidy
cpu=(-mcpu=cortex-m4 -mfloat-abi=hard)
mapfile -t libraries < <(arm-none-eabi-g++ "${cpu[@]}" -E -v -x c++ /dev/null 2>&1 |
  sed -nE 's|^ (/[^ ]*/c\+\+[^ ]*)$|-isystem\1|p; s|^ (/[^ ]*)$|-idirafter\1|p')
sources "${bare_metal[@]}" | with -- --target=arm-none-eabi "${cpu[@]}" -std=c++20 -nostdlibinc "${libraries[@]}" \
  -Iinclude -Ikernels -Iexamples/firmware/board -I"$build/examples/ingot_models/digits" | tidy
echo "The linters found nothing."
