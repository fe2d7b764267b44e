"""A hand-written graph takes a state_dict as PyTorch saved it, and gives PyTorch's results."""

import subprocess

import numpy as np
import pytest

from helpers import ROOT, assert_matches, compile_cpp, output_of, skip_or_fail

pytestmark = pytest.mark.full

NORMS = '{"features.0", "features.1"}, {"features.3", "features.4", 1e-2}'
SAME_NAMES = ["Filter", "Planes", "Sound", "BothWays", "Projected", "Step", "Upwards", "Volume"]
# A graph, the options of its load, and the model that PyTorch has for it.
FITTING = [
    *((name, "", name) for name in SAME_NAMES),
    ("Classifier", f".folded_norms = {{{NORMS}}}", "Classifier"),
    ("Pixels", "", "Planes"),
    ("FilterByItsNames", ".layout = ArrayLayout::pytorch", "Filter"),
]
REFUSED = {
    ("Classifier", "", "Classifier"): "features.1.bias: the graph has no use for this array",
    ("FilterByItsNames", "", "Filter"): "conv.weight: its shape fits both PyTorch's layout and ingot's",
    (
        "WiderFilter",
        "",
        "Filter",
    ): "conv.weight: the file has float32[3,3,3,3], but the graph needs float32[3,3,1,3]",
    ("Rows", "", "Planes"): "head.weight: the layer's input mixes an image's channels with other features",
    ("Unfolded", "", "Filter"): "conv.weight: PyTorch reshapes a layer's result to an image",
    ("Filter", '.folded_norms = {{"conv", "bn"}}', "Filter"): "bn.running_mean: the file has no array",
    ("Filter", '.folded_norms = {{"input", "bn"}}', "Filter"): "input: a batch normalization needs a float",
}
CASES = [*FITTING, *REFUSED]
PROGRAM = """
#include <cstdio>
#include <ingot/array_file.hpp>
#include <ingot/backends/cpu_ref.hpp>
#include <ingot/runtime/network.hpp>
#include "support/pytorch_graphs.hpp"
using namespace ingot;
template <class Model>
int run(const char* path, const ArrayOptions& options) {
  Weights<Model, Backends<CpuRef>> weights;
  Network<Model, Backends<CpuRef>, Loadable> net(weights);
  ArrayFile file;
  Status status = file.open(path);
  if (status.ok()) status = file.load_into(weights, options);
  if (!status.ok()) return std::fprintf(stderr, "%s: %s", status.subject(), status.reason()) > 0;
  const auto input = net.template input<0>();
  if (std::fread(input.data(), input.size_bytes(), 1, stdin) != 1 || !net.run().ok()) return 2;
  std::fwrite(net.template output<0>().data(), net.template output<0>().size_bytes(), 1, stdout);
  return 0;
}
int main(int, char** argv) {
CASES
}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    python = ROOT / "build-pytorch/bin/python"
    if not python.exists():
        skip_or_fail("needs PyTorch: run .ci/full python")
    folder = tmp_path_factory.mktemp("pytorch")
    output_of(python, ROOT / "tests/python/pytorch_models.py", folder)
    lines = (
        f"if (std::atoi(argv[1]) == {index}) return run<test::pytorch::{graph}>(argv[2], {{{options}}});"
        for index, (graph, options, _) in enumerate(CASES)
    )
    (folder / "main.cpp").write_text(PROGRAM.replace("CASES", "\n".join(lines)))
    flags = ["-Wall", "-Wextra", "-Werror", "-fno-exceptions", "-fsanitize=address", "-D_GLIBCXX_ASSERTIONS"]
    compile_cpp(folder / "main.cpp", f"-I{ROOT}/tests", *flags)

    def finished(case):
        golden = np.load(folder / f"{case[2]}.npz")
        words = [folder / "main", str(CASES.index(case)), folder / f"{case[2]}.safetensors"]
        return subprocess.run(words, input=golden["x"].tobytes(), capture_output=True, check=False), golden[
            "y"
        ]

    return finished


@pytest.mark.parametrize("case", FITTING, ids=str)
def test_a_state_dict_gives_pytorchs_results(run, case):
    result, expected = run(case)
    assert result.returncode == 0, result.stderr
    assert_matches(np.frombuffer(result.stdout, np.float32), expected.ravel(), case, 1e-5)


@pytest.mark.parametrize("case", REFUSED, ids=str)
def test_what_is_ambiguous_or_does_not_fit_is_refused(run, case):
    assert run(case)[0].stderr.decode().startswith(REFUSED[case])
