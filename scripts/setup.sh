#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing. On other systems it says what to install.
#
#   scripts/setup.sh GROUP...    with groups among: command tests bench gpu lint targets riscv peers browser
set -euo pipefail

# The newest releases that the importers were checked against, which the system does not have.
install_peers() {
  local folder=${BASH_SOURCE[0]%/*}/../build/peers
  [[ -x $folder/bin/pip ]] || python3 -m venv "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check 'onnx==1.24.*' 'onnxruntime==1.32.*' \
    'ai-edge-litert==2.4.*' tflite-micro >&2
}

packages=()
for group in "$@"; do
  case $group in
    command) packages+=(g++ make cmake libxsimd-dev libflatbuffers-dev flatbuffers-compiler libcli11-dev
      nlohmann-json3-dev libstb-dev libprotozero-dev libeigen3-dev rapidjson-dev libxxhash-dev libzip-dev
      libturbojpeg0-dev libexif-dev libsndfile1-dev) ;;
    tests) packages+=(doctest-dev python3-numpy python3-pytest python3-pil graphviz python3-onnx
      pkg-config dpkg-dev file git) ;;
    bench) packages+=(libbenchmark-dev python3-venv) ;;
    gpu) packages+=(opencl-clhpp-headers ocl-icd-opencl-dev pocl-opencl-icd oclgrind libclblast-dev clang-19) ;;
    lint) packages+=(git clang-19 clang-format-19 clang-tidy-22 shellcheck python3-venv
      gcc-arm-none-eabi libstdc++-arm-none-eabi-newlib) ;;
    targets) packages+=(arduino-builder clang-19 libclang-rt-19-dev libsimde-dev llvm-19 qemu-user qemu-system-arm
      g++-aarch64-linux-gnu g++-arm-linux-gnueabihf gcc-arm-none-eabi libstdc++-arm-none-eabi-newlib) ;;
    riscv) packages+=(gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf qemu-system-misc g++-riscv64-linux-gnu) ;;
    browser) packages+=(chromium chromium-driver python3-selenium) ;;
    peers) packages+=(python3-venv) && trap install_peers EXIT ;;
    *) echo "unknown group: $group" >&2 && exit 2 ;;
  esac
done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian or Ubuntu. If the build fails, install your system's equivalents of:" >&2
  echo "  ${packages[*]}" >&2
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

echo "Installing ${missing[*]}" >&2
as_root=()
if ((EUID != 0)); then
  command -v sudo >/dev/null || { echo "As root, run: apt-get install ${missing[*]}" >&2 && exit 1; }
  as_root=(sudo)
fi
"${as_root[@]}" apt-get update -qq >&2
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
