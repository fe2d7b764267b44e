#!/usr/bin/env bash
# Builds a wheel for other machines, in the folder that is given, or else in dist/.
# auditwheel copies into it the libraries that the command links, such as libsndfile.
set -euo pipefail
destination=$(realpath -m "${1:-dist}")
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

scripts/setup.sh command bench
python_packages auditwheel patchelf
plain=$(mktemp -d)
trap 'rm -rf "$plain"' EXIT
CMAKE_BUILD_PARALLEL_LEVEL=$jobs "$build/venv/bin/pip" wheel --quiet --disable-pip-version-check --no-deps -w "$plain" .
PATH=$build/venv/bin:$PATH auditwheel repair -w "$destination" "$plain"/*.whl
