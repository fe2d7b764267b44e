"""A build that does not optimize runs its models at full speed, or is told why not."""

import subprocess

import pytest

from helpers import BOARDS, BUILD, CXX_COMMAND, DIGITS, ROOT, output_of, report_of, require, run_on_board

# It prints the instructions of one inference.
COUNTER = """
#include "semihosting.hpp"
extern "C" volatile std::uint32_t fpga_io[];
int count(auto run) {
  const std::uint32_t start = fpga_io[6];
  if (!run()) return 1;
  char digits[11] = {};
  for (std::uint32_t i = 10, left = (fpga_io[6] - start) * 10 / 32; i-- > 0; left /= 10)
    digits[i] = '0' + left % 10;
  board::log(digits);
  return 0;
}
"""
NETWORKS = """
#include <ingot/ingot.hpp>
#include "digits.hpp"
using List = ingot::Backends<ingot::CpuAcc, ingot::CpuRef>;
#if defined(LOADS)
ingot::Weights<digits::Model, List> weights;
ingot::Network<digits::Model, List, ingot::Loadable, ingot::ReuseInputs> net(weights);
int main() { return weights.load(digits::Model::numbers).ok() ? count([] { return net.run().ok(); }) : 1; }
#else
ingot::Network<digits::Model, List> net;
int main() { return count([] { return net.run().ok(); }); }
#endif
"""
PROJECT = f"""
cmake_minimum_required(VERSION 3.22)
project(user CXX)
add_subdirectory("{ROOT}" ingot)
add_executable(image main.cpp ${{BOARDS}}/common/startup.cpp)
ingot_add_model(image digits "{DIGITS}")
target_include_directories(image PRIVATE ${{BOARDS}}/common)
target_compile_options(image PRIVATE ${{CPU_FLAGS}} -fno-exceptions -Wall -Wextra -Werror ${{OWN}})
target_link_options(image PRIVATE ${{CPU_FLAGS}} --specs=nano.specs -nostartfiles -L${{BOARDS}}/common
  -T${{BOARDS}}/cortex-m4/memory.ld)
"""


def count_of(image):
    quiet = ["-display", "none", "-monitor", "none", "-serial", "none", "-semihosting"]
    words = [
        "qemu-system-arm",
        "-M",
        BOARDS["cortex-m4"]["qemu"],
        *quiet,
        "-icount",
        "shift=7",
        "-kernel",
        image,
    ]
    return int(
        subprocess.run(words, capture_output=True, text=True, timeout=60, check=True).stderr.split()[-1]
    )


@pytest.fixture(scope="module")
def optimized(ingot):
    require("cortex-m4")
    return report_of(ingot, "bench", DIGITS, "--target", "cortex-m4")["instructions"]


@pytest.mark.parametrize(
    "flags",
    ["-Og", *(pytest.param(flags, marks=pytest.mark.full) for flags in ("-O0", "-O0;-DLOADS", "-Os"))],
)
def test_a_model_of_ingot_add_model_runs_at_full_speed(optimized, tmp_path, flags):
    (tmp_path / "main.cpp").write_text(COUNTER + NETWORKS)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    toolchain = ["--toolchain", ROOT / "examples/firmware/cortex-m.cmake", f"-DINGOT_COMMAND={BUILD}/ingot"]
    output_of("cmake", "-S", tmp_path, "-B", tmp_path / "build", *toolchain, f"-DOWN={flags}")
    build = subprocess.run(
        ["cmake", "--build", tmp_path / "build"], capture_output=True, text=True, check=False
    )
    assert (build.returncode, build.stderr) == (0, "")
    is_for_size = flags == "-Os"
    assert ("ingot_steps_" in output_of("arm-none-eabi-nm", tmp_path / "build/image")) != is_for_size
    assert optimized / 2 < count_of(tmp_path / "build/image") < optimized * (1.3 if is_for_size else 1.05)


@pytest.mark.parametrize("level", ["-O0", pytest.param("-Og", marks=pytest.mark.full)])
def test_an_export_runs_at_full_speed(ingot, optimized, tmp_path, level):
    ingot("export", DIGITS, "-o", tmp_path / "m", "--target", "cortex-m4", "--no-self-test")
    main = '#include "m/m.h"\nint main() { return m_init() != 0 ? 1 : count([] { return m_run() == 0; }); }\n'
    (tmp_path / "main.cpp").write_text(COUNTER + main)
    assert (
        run_on_board(tmp_path, [tmp_path / "main.cpp", tmp_path / "m/m.cpp"], "cortex-m4", level).returncode
        == 0
    )
    assert optimized / 2 < count_of(tmp_path / "image.elf") < optimized * 1.02


def diagnostics(*command, status=0):
    source = "#include <ingot/ingot.hpp>\n#include <ingot/backends/cpu_acc.hpp>\n"
    words = [*command, "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-x", "c++", "-"]
    result = subprocess.run(words, input=source, capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stderr
    return [line for line in result.stderr.splitlines() if "|" not in line and " from " not in line]


def test_a_build_that_cannot_be_fast_is_told_once():
    require("cortex-m55")
    m55 = ["arm-none-eabi-g++", *CXX_COMMAND[1:], "-mcpu=cortex-m55"]
    told = "\n".join(diagnostics(*m55, "-mfloat-abi=soft"))
    assert (told.count("without optimization"), told.count("turns Helium off")) == (1, 1)
    assert diagnostics(*m55, "-mfloat-abi=softfp", "-Os") == []
    assert diagnostics(*m55, "-mfloat-abi=soft", "-DINGOT_QUIET") == []


@pytest.mark.full
def test_clang_is_told_without_failing(clang):
    assert "\n".join(diagnostics(clang, *CXX_COMMAND[1:])).count("without optimization") == 1


@pytest.mark.parametrize("standard", ["c++11", "c++17"])
def test_an_older_standard_gets_one_error(standard):
    lines = diagnostics(*CXX_COMMAND, f"-std={standard}", status=1)
    assert len(lines) < 12
    assert len([line for line in lines if '"ingot needs C++20: compile with -std=c++20"' in line]) == 1
