# shellcheck shell=bash
# What the scripts share. They run from the checkout's root.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1

build=${INGOT_BUILD:-$PWD/build}
jobs=$(getconf _NPROCESSORS_ONLN)
((jobs <= 8)) || jobs=8

# For what mostly compiles: compilers and clang-tidy take an eighth less time on huge pages.
use_huge_pages() { export GLIBC_TUNABLES=glibc.malloc.hugetlb=1; }

# Builds only the command, and leaves an existing build's options as they are.
build_command() {
  scripts/setup.sh command
  [[ -f $build/CMakeCache.txt ]] || cmake -S . -B "$build" -DBUILD_TESTING=OFF >&2
  cmake --build "$build" -j "$jobs" --target ingot_command >&2
}

# build_with_sanitizers TARGET...    in build-sanitize, with ASan and UBSan
build_with_sanitizers() {
  scripts/setup.sh command tests gpu targets
  cmake -S . -B build-sanitize -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=None -DINGOT_FUZZ=ON \
    -DCMAKE_CXX_FLAGS='-O1 -fsanitize=address,undefined -fno-sanitize-recover=all'
  cmake --build build-sanitize -j "$jobs" --target "$@"
}

# Installs Python packages into $build/venv.
python_packages() {
  if [[ ! -x $build/venv/bin/pip ]]; then
    python3 -m venv "$build/venv"
  fi
  "$build/venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}

# side_by_side FUNCTION...    keeps every core busy while one of them waits, and shows each one's output whole
side_by_side() {
  local logs name pids=() status=0
  logs=$(mktemp -d)
  for name in "$@"; do
    "$name" >"$logs/$name" 2>&1 &
    pids+=($!)
  done
  for name in "$@"; do
    wait "${pids[0]}" || { status=1 && echo "$name failed." >>"$logs/$name"; }
    pids=("${pids[@]:1}")
    cat "$logs/$name"
  done
  rm -r "$logs"
  echo "$* ended after $SECONDS s."
  return $status
}
