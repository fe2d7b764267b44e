#!/usr/bin/env bash
# The formatters, linters and type checkers. clang-tidy needs the build that scripts/test.sh makes.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

scripts/setup.sh lint
python_packages 'ruff==0.17.*' 'mypy==2.5.*' numpy
sources() { git ls-files --cached --others --exclude-standard "$@"; }

sources '*.hpp' '*.cpp' | xargs clang-format-19 --dry-run --Werror
sources '*.sh' .ci | xargs shellcheck
"$build/venv/bin/ruff" format --check
"$build/venv/bin/ruff" check
"$build/venv/bin/mypy"
sources '*.cpp' | xargs -P "$jobs" -n 1 clang-tidy-19 -p "$build" --quiet --extra-arg=-Wno-unknown-warning-option \
  2> >(grep -v 'warnings generated' >&2)
echo "The linters found nothing."
