"""Weights that the command packs, and that a program links as data."""

import platform
import re

import numpy as np
import pytest

from helpers import compile_cpp, in_parallel, output_of
from onnx_builder import OnnxBuilder

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="it builds for x86")
PROGRAM = """
#include <cstdio>
#include <ingot/ingot.hpp>
#include "m.hpp"
ingot::Network<m::Model, ingot::Backends<LIST>> net;
int main() {
  for (int i = 0; float& value : net.input<0>()) value = float(i++ % 5);
  if (!net.run().ok()) return 1;
  for (const float value : net.output<0>()) std::printf("%g ", value);
}
"""
BOTH = "ingot::CpuAcc, ingot::CpuRef"


def dense(folder, depth, seed=0):
    weights = np.random.default_rng(seed).integers(-3, 4, (depth, 37)).astype(np.float32)
    b = OnnxBuilder()
    return b.write(folder, b("MatMul", b.input([1, depth]), weights)), np.arange(depth) % 5 @ weights


@pytest.mark.parametrize("depth", [50, 8000], ids=["small", "large"])
def test_every_build_is_right_and_only_the_intended_one_takes_the_packed_data(ingot, tmp_path, depth):
    model, expected = dense(tmp_path, depth)
    ingot("compile", model, "-o", tmp_path / "m.hpp", "--target", "sse2")
    assert (tmp_path / "m.hpp").stat().st_size < 30_000
    for source in tmp_path.glob("m_*.cpp"):
        output_of("g++", "-c", source, cwd=tmp_path)
    output_of("ar", "rc", "data.a", "m_packed.o", "m_numbers.o", cwd=tmp_path)
    assert ".rodata.ingot_weights." in output_of("objdump", "-h", tmp_path / "m_packed.o")
    builds = {"meant": ("x86-64", BOTH), "processor": ("native", BOTH), "list": ("x86-64", "ingot::CpuRef")}

    def linked_data(name):
        march, backends = builds[name]
        (tmp_path / f"{name}.cpp").write_text(PROGRAM.replace("LIST", backends))
        flags = [f"-march={march}", "-O1", "-Wall", "-Wextra", "-Werror"]
        compile_cpp(tmp_path / f"{name}.cpp", *flags, tmp_path / "data.a")
        np.testing.assert_array_equal(np.array(output_of(tmp_path / name).split(), float), expected)
        return set(re.findall(r"ingot_(packed|numbers)_", output_of("nm", tmp_path / name)))

    otherwise = {"numbers"} if depth > 50 else set()
    assert in_parallel(linked_data, builds) == [{"packed"}, otherwise, otherwise]


def test_a_header_never_links_the_data_of_other_weights(ingot, tmp_path):
    ingot("compile", dense(tmp_path, 50)[0], "-o", tmp_path / "m.hpp", "--target", "sse2")
    output_of("g++", "-c", "m_packed.cpp", cwd=tmp_path)
    ingot("compile", dense(tmp_path, 50, seed=1)[0], "-o", tmp_path / "m.hpp", "--target", "sse2")
    (tmp_path / "main.cpp").write_text(PROGRAM.replace("LIST", BOTH))
    errors = compile_cpp(tmp_path / "main.cpp", "-march=x86-64", tmp_path / "m_packed.o", check=False).stderr
    assert re.search("undefined .*ingot_packed_", errors)


def test_the_data_replaces_no_file_of_the_users(ingot, tmp_path):
    model, _ = dense(tmp_path, 50)
    for name in ("m.bin", "m_packed.cpp"):
        (tmp_path / name).write_text("mine")
        assert name in ingot.refusal("compile", model, "-o", tmp_path / "m.hpp", "--target", "host")
        assert (tmp_path / name).read_text() == "mine"
        (tmp_path / name).unlink()
    assert "--target" in ingot.refusal(
        "compile", model, "-o", tmp_path / "m.hpp", "--target", "z80", status=2
    )
