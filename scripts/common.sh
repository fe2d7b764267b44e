# shellcheck shell=bash
# What the scripts share. They run from the checkout's root.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1

build=${INGOT_BUILD:-$PWD/build}
jobs=$(getconf _NPROCESSORS_ONLN)
((jobs <= 8)) || jobs=8

# Builds only the command, and leaves an existing build's options as they are.
build_command() {
  scripts/setup.sh command
  [[ -f $build/CMakeCache.txt ]] || cmake -S . -B "$build" -DBUILD_TESTING=OFF >&2
  cmake --build "$build" -j "$jobs" --target ingot_command >&2
}

# Installs Python packages into $build/venv.
python_packages() {
  if [[ ! -x $build/venv/bin/pip ]]; then
    python3 -m venv "$build/venv"
  fi
  "$build/venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}
