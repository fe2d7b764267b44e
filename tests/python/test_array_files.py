"""A hand-written graph takes its weights from .npz and .safetensors."""

import zipfile

import numpy as np
import pytest

from array_files import ARRAYS, npz, safetensors
from helpers import ROOT, compile_cpp, output_of

PROGRAM = """
#include <cstdio>
#include <ingot/array_file.hpp>
#include <ingot/backends/cpu_ref.hpp>
#include <ingot/runtime/network.hpp>
#include "support/array_graph.hpp"
using namespace ingot;
int main(int argc, char** argv) {
  Weights<test::ArrayGraph, Backends<CpuRef>> weights;
  Network<test::ArrayGraph, Backends<CpuRef>, Loadable> net(weights);
  for (int i = 1; i < argc; ++i) {
    ArrayFile file;
    Status status = file.open(argv[i]);
    if (status.ok()) status = file.load_into(weights);
    const float x[] = {1, 1};
    float y[2] = {};
    net.run(x, y);
    std::printf("%g %g|%s: %s\\n", y[0], y[1], status.subject(), status.reason());
  }
}
"""
RESULT = "3.5 6.25"


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Gives the verdict on a file that is loaded after a good one, whose result must stand."""
    folder = tmp_path_factory.mktemp("arrays")
    (folder / "main.cpp").write_text(PROGRAM)
    flags = ["-Wall", "-Wextra", "-Werror", "-fno-exceptions"]
    compile_cpp(folder / "main.cpp", f"-I{ROOT}/tests", *flags)
    (folder / "good").write_bytes(npz(ARRAYS))

    def verdict(content):
        (folder / "file").write_bytes(content)
        result, message = (
            output_of(folder / "main", folder / "good", folder / "file").splitlines()[1].split("|")
        )
        assert result == RESULT
        return message

    return verdict


def test_each_format_loads(load):
    odd = ARRAYS | {"first.weights": np.asfortranarray(ARRAYS["first.weights"].astype(">f4"))}
    for content in (npz(odd), npz(ARRAYS, np.savez_compressed), safetensors(ARRAYS)):
        assert load(content) == ": "


def test_zip64_and_escaped_names_load(load, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1)
    assert b"PK\x06\x06" in npz(ARRAYS)
    assert load(npz(ARRAYS)) == ": "
    assert load(safetensors(ARRAYS, lambda text: text.replace("first", r"\u0066irst"))) == ": "


@pytest.mark.parametrize("write", [npz, safetensors])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"first.bias": None}, "first.bias: the file has no array of this name"),
        ({"second.scale": None}, "second.scale: the file has no array of this name"),
        ({"third.bias": np.zeros(2)}, "third.bias: the graph has no use for this array"),
        (
            {"first.weights": np.zeros(4)},
            "first.weights: the file has float64[4], but the graph needs float32[2,2]",
        ),
        ({"second.bias": np.zeros(2)}, "second.bias: the file has float64[2], but the graph needs int32[2]"),
        ({"q.scale": np.array(-1.0)}, "q: needs a scale that is positive and finite"),
        ({"q.zero_point": np.array([1, 2])}, "q.zero_point: it must hold one integer"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(load, write, change, message):
    arrays = {
        name: array
        for name, array in (ARRAYS | {"first.bias": np.ones(2)} | change).items()
        if array is not None
    }
    assert load(write(arrays)) == message


def test_damaged_files_are_refused(load):
    for content in (npz(ARRAYS), npz(ARRAYS, np.savez_compressed), safetensors(ARRAYS)):
        for length in [*range(0, len(content), 23), len(content) - 1]:
            assert load(content[:length]) != ": "
    flipped = npz(ARRAYS).replace(ARRAYS["first.weights"].tobytes(), bytes(16))
    assert load(flipped) == "first.weights: it is damaged: CRC error"
    assert "neither" in load(b"<html></html>")
