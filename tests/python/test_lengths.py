"""`--bound`, `-s NAME=N`, and caches that grow."""

import json

import numpy as np
import pytest

from beside_onnx_runtime import compare_all
from helpers import CXX, output_of, report_of
from onnx_builder import OnnxBuilder
from varying_graphs import OTHERS, QUICK


@pytest.mark.parametrize("makers", [QUICK, pytest.param(OTHERS, marks=pytest.mark.full)])
def test_the_real_entries_are_those_of_onnx_runtime(ingot, peers, tmp_path, makers):
    compare_all(ingot, peers, tmp_path, makers)


@pytest.fixture
def centered(tmp_path):
    b = OnnxBuilder()
    x = b.input(["batch", "n", 2], name="x")
    return b.write(tmp_path, b("Sub", x, b("ReduceMean", x, axes=[1]), outputs=["y"]))


@pytest.fixture
def running_sum(tmp_path):
    b = OnnxBuilder()
    x, past = b.input([1, 1], name="x"), b.input([1, "kept"], name="past")
    present = b("Concat", past, x, axis=1, outputs=["present"])
    return [b.write(tmp_path, b("ReduceSum", present, outputs=["y"]), present), "--tie", "present=past"]


def test_files_give_their_own_lengths_and_take_the_real_entries(ingot, centered, tmp_path):
    x = np.arange(6, dtype=np.float32).reshape(1, 3, 2)
    np.save(tmp_path / "x.npy", x)
    (tmp_path / "x.txt").write_text("0 1\n2 3\n4 5\n")
    for file in ("x.npy", "x.txt"):
        ingot("run", centered, "--bound", "n=8", "-d", tmp_path / file, "-w", tmp_path / "y.npy")
        np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), x - x.mean(1))
    np.save(tmp_path / "x.npy", np.zeros((1, 9, 2), np.float32))
    result = ingot("run", centered, "--bound", "n=8", "-d", tmp_path / "x.npy", status=1)
    assert "'n' the length 9, but --bound allows 1 to 8" in result.stderr


def test_a_size_can_be_given_by_name(ingot, centered):
    report = report_of(ingot, "inspect", centered, "-s", "n=5", "-s", "batch=3")
    assert "float[3,5,2]" in json.dumps(report["steps"])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--bound", "length=8"], "no open dimension 'length'; it has 'batch', 'n'"),
        (["--bound", "n=8", "-s", "n=4"], "two sizes"),
        (["--bound", "n=8..3"], "above the least"),
        (["--bound", "n=many"], "NAME=N"),
        ([], "--bound also take its name, 'n'"),
    ],
)
def test_a_mistake_in_the_flags_is_named(ingot, centered, words, cause):
    result = ingot("inspect", centered, *words, status=None)
    assert result.returncode != 0
    assert cause in result.stderr


def test_a_layer_that_cannot_follow_a_length_is_named(ingot, tmp_path):
    b = OnnxBuilder()
    model = b.write(tmp_path, b("Reshape", b.input([2, "n"]), [-1]))
    assert "Reshape: it joins or cuts an axis" in ingot.refusal("inspect", model, "--bound", "n=4")


def test_a_cache_grows_until_it_is_full(ingot, running_sum, tmp_path):
    assert "needs a --bound" in ingot.refusal("inspect", *running_sum, "-s", "kept=3")
    words = [*running_sum, "--bound", "kept=3"]
    (tmp_path / "x.txt").write_text("1\n2\n3\n4\n")
    ingot("run", *words, "--sequence", "-d", tmp_path / "x.txt", "-w", tmp_path / "y.npy")
    assert np.load(tmp_path / "y.npy").ravel().tolist() == [1, 3, 6, 10]
    (tmp_path / "x.txt").write_text("1\n2\n3\n4\n5\n")
    assert "past its bound" in ingot("run", *words, "--sequence", "-d", tmp_path / "x.txt", status=1).stderr
    assert report_of(ingot, "bench", *words, "--seconds", "0.01")["runs"] > 4


@pytest.mark.full
def test_the_c_interface_takes_and_gives_lengths(ingot, centered, tmp_path):
    ingot("export", centered, "--bound", "n=8", "-o", tmp_path / "net")
    (tmp_path / "main.cpp").write_text(r"""
        #include <cstdio>
        #include "net/net.h"
        int main() {
          std::printf("%d ", net_self_test());
          net_input0()[0] = 1, net_input0()[2] = 5, net_input1()[0] = 2;
          std::printf("%d ", net_run());
          std::printf("%g %d ", net_output0()[2], int(net_output1()[0]));
          net_input1()[0] = 9;
          std::printf("%d ", net_run());
          std::puts(net_error());
        }
    """)
    output_of(CXX, "-std=c++20", "main.cpp", *tmp_path.glob("net/*.cpp"), cwd=tmp_path)
    printed = output_of(tmp_path / "a.out")
    assert printed.startswith("0 0 2 2 1 ")
    assert "past its bound" in printed
