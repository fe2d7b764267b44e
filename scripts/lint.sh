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

# tidy ARGUMENT...    checks the files on standard input
tidy() { xargs -P "$jobs" -I {} clang-tidy-19 --quiet --config-file=.clang-tidy {} "$@" 2> >(grep -v 'warnings generated' >&2); }

# The build does not compile these, so its database has no flags for them.
bare_metal=('examples/firmware/*.cpp' tests/support/bare_metal.cpp tools/runner/harness.cpp)
plugin=tools/runner/count_plugin.cpp
# More seeds would only instantiate the same templates again.
{
  sources '*.cpp' "${bare_metal[@]/#/:!}" ':!tools/*/*'
  sources tools/io/stb.cpp tools/run/standalone.cpp tools/runner/devices.cpp
  find "$build/tools" -name 'unity_*.cxx'
} | tidy -p "$build" --extra-arg=-Wno-unknown-warning-option --extra-arg=-DINGOT_SWEEP_SEEDS=2
echo $plugin | tidy -- -std=c++20 -DPLUGIN_API=1

cpu=(-mcpu=cortex-m4 -mfloat-abi=hard)
mapfile -t libraries < <(arm-none-eabi-g++ "${cpu[@]}" -E -v -x c++ /dev/null 2>&1 |
  sed -nE 's|^ (/[^ ]*/c\+\+[^ ]*)$|-isystem\1|p; s|^ (/[^ ]*)$|-idirafter\1|p')
sources "${bare_metal[@]}" | tidy -- --target=arm-none-eabi "${cpu[@]}" -std=c++20 -nostdlibinc "${libraries[@]}" \
  -Iinclude -Ikernels -Iexamples/firmware/board -I"$build/examples"
echo "The linters found nothing."
