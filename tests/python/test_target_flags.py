"""The small cores' kernels under the flags that firmware is built with."""

import numpy as np
import pytest

from helpers import DIGITS, DRAWINGS, ROOT, model_in, report_of, require, run_on_board

# A convolution runs while SysTick interrupts it, and must give CpuRef's result.
FIRMWARE = """
#include <algorithm>
#include <array>
#include <ingot/ingot.hpp>
#include "memory.hpp"
using namespace ingot;

template <std::size_t Count>
constexpr auto noise = [] {
  std::array<std::int8_t, Count> values{};
  for (unsigned seed = 1; auto& value : values)
    value = static_cast<std::int8_t>((seed = seed * 1103515245 + 12345) >> 16);
  return values;
}();
using Layer = Conv2d<{.filters = 16, .kernel = {3, 3}, .padding = same}>;
struct Model : Sequential<Tensor<QAsymmS8, 1, 8, 8, 16>, Layer> {
  static constexpr std::int32_t bias[16] = {};
  static constexpr Numbers numbers[] = {{"input", {1, 3}}, {"layer0", {4000, 0}}, {"layer0.bias", bias},
                                        {"layer0.weights", Values{noise<2304>.data(), 2304}, {1, 0}}};
};
constinit Network<Model, Backends<CpuAcc>> tuned;
constinit Network<Model, Backends<CpuRef>> reference;

constexpr unsigned base = 0x12345678;
volatile unsigned ticks, wrong;
void tick() {
  ticks = ticks + 1;
#if defined(RESERVES_R9)
  unsigned seen;
  asm volatile("mov %0, r9" : "=r"(seen));
  if (seen != base) wrong = wrong + 1;
#endif
}
alignas(256) void (*vectors[16])();

int main() {
  std::ranges::copy(noise<1024>, tuned.input<0>().begin());
  std::ranges::copy(noise<1024>, reference.input<0>().begin());
  reference.run();
#if defined(RESERVES_R9)
  asm volatile("mov r9, %0" : : "r"(base));
#endif
  std::ranges::fill(vectors, tick);
  board::system_register(0xe000ed08) = reinterpret_cast<std::uintptr_t>(vectors);
  board::system_register(0xe000e014) = 2000;
  board::system_register(0xe000e010) = 7;
  while (ticks < 500) tuned.run();
  board::system_register(0xe000e010) = 0;
  return wrong == 0 && std::ranges::equal(tuned.output<0>(), reference.output<0>()) ? 0 : 1;
}
"""
R9 = "-ffixed-r9 -DRESERVES_R9"
MORE = [
    f"{R9} -Os",
    f"{R9} -O0",
    f"{R9} -fno-omit-frame-pointer",
    "-Ofast",
    "-O0",
    "-Og",
    "-fno-omit-frame-pointer",
]


@pytest.mark.parametrize(
    "cpu", ["cortex-m4", pytest.param("cortex-m7", marks=pytest.mark.full), "cortex-m55"]
)
@pytest.mark.parametrize("flags", [R9, *(pytest.param(flags, marks=pytest.mark.full) for flags in MORE)])
def test_an_interrupt_finds_a_reserved_r9_untouched(tmp_path, cpu, flags):
    require(cpu)
    (tmp_path / "main.cpp").write_text(FIRMWARE)
    paths = [f"-I{ROOT}/include", f"-I{ROOT}/kernels"]
    result = run_on_board(tmp_path, [tmp_path / "main.cpp"], cpu, *paths, *flags.split())
    assert result.returncode == 0, result.stderr


@pytest.mark.full
@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize("compiler", ["arm-none-eabi-g++", "clang++-19"])
@pytest.mark.parametrize("flags", ["-ffixed-r9", "-O3 -ffast-math"])
def test_a_whole_model_keeps_its_bits(ingot, tmp_path, target, compiler, flags):
    require(target, compiler)
    files = ["-d", DRAWINGS / "7.npy", "-w", tmp_path / "y.npy"]
    ingot("run", DIGITS, "--target", target, *files, INGOT_TARGET_CXX=compiler, INGOT_TARGET_CXXFLAGS=flags)
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), np.load(DRAWINGS / "7.expected.npy"))


@pytest.mark.full
@pytest.mark.parametrize("name", ["kws_int8", "keyword_svdf_int8", "mnist_lstm_f32"])
def test_a_freestanding_build_is_as_fast(ingot, shared, name):
    require("cortex-m4")
    words = ["bench", model_in(shared / "models" / name), "--target", "cortex-m4"]
    freestanding = report_of(ingot, *words, INGOT_TARGET_CXXFLAGS="-ffreestanding")
    assert freestanding["instructions"] <= 1.005 * report_of(ingot, *words)["instructions"]
