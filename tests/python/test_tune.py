"""`ingot tune` writes a file of kernels, and the other subcommands take it."""

import json

import numpy as np
import pytest

from helpers import DIGITS, compile_cpp, output_of, report_of
from tflite_builder import Builder

LAYER = "Conv2d<{.padding = same}> of float[1,12,12,16] and float[32,3,3,16]"


def write_model(folder, seed):
    b = Builder()
    inputs = [b.input([1, 12, 12, 16]), b.constant(np.random.default_rng(seed).normal(size=(32, 3, 3, 16)))]
    options = {"padding": 0, "stride_x": 1, "stride_y": 1}
    return b.write(
        folder, b.operator("CONV_2D", inputs, [b.tensor([1, 12, 12, 32])], "Convolution", **options)
    )


@pytest.fixture(scope="module")
def tuned(ingot, tmp_path_factory):
    """A model, the text of its file, and what `tune` printed."""
    folder = tmp_path_factory.mktemp("tune")
    model = write_model(folder, 0)
    printed = ingot("tune", model, "-o", folder / "t.json", "--candidates", 1, "--seconds", 0.005).stdout
    return model, (folder / "t.json").read_text(), printed


def edited(tuned, path, choice=("direct", 3, 1), encoding="utf-8", **fields):
    """Times vary, so the tests put a choice of their own into the file."""
    entry = dict(zip(("method", "rows", "vectors"), choice, strict=True))
    content = json.loads(tuned[1]) | {"layers": {LAYER: entry}} | fields
    path.write_text(json.dumps(content, indent=2), encoding=encoding, newline="\r\n")
    return path


def kernel_of(ingot, model, *words):
    return report_of(ingot, "inspect", model, *words)["steps"][0]["kernel"]


def test_the_file_has_what_was_printed(ingot, tuned, tmp_path):
    model, text, printed = tuned
    (tmp_path / "t.json").write_text(text)
    kernel = kernel_of(ingot, model, "--tuned", tmp_path / "t.json")
    if "The usual kernels are the fastest" in printed:
        assert json.loads(text)["layers"] == {}
        assert kernel == kernel_of(ingot, model)
    else:
        assert list(json.loads(text)["layers"]) == [LAYER]
        assert f"us as {kernel}\n" in printed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_retrained_model_takes_the_file(ingot, tuned, tmp_path, encoding):
    file = edited(tuned, tmp_path / "t.json", encoding=encoding)
    assert kernel_of(ingot, write_model(tmp_path, 1), "--tuned", file).startswith("conv f32 3x")


def test_a_tuned_run_gives_the_same_results_from_the_same_weight_file(ingot, tuned, tmp_path):
    model, file = tuned[0], edited(tuned, tmp_path / "t.json")
    ingot("weights", model, "-o", tmp_path / "usual.weights")
    ingot("weights", model, "-o", tmp_path / "tuned.weights", "--tuned", file)
    assert (tmp_path / "usual.weights").read_bytes() == (tmp_path / "tuned.weights").read_bytes()
    np.save(tmp_path / "x.npy", np.random.default_rng(2).normal(size=(1, 12, 12, 16)))
    for name, words in [("usual", []), ("tuned", ["--tuned", file])]:
        ingot("run", model, "-N", "-d", tmp_path / "x.npy", "-w", tmp_path / f"{name}.npy", *words)
    np.testing.assert_allclose(np.load(tmp_path / "tuned.npy"), np.load(tmp_path / "usual.npy"), atol=1e-3)


def test_a_header_holds_the_choice(ingot, tuned, tmp_path):
    ingot("compile", tuned[0], "-o", tmp_path / "net.hpp", "--tuned", edited(tuned, tmp_path / "t.json"))
    (tmp_path / "main.cpp").write_text("""
#include <cstdio>
#include <ingot/ingot.hpp>
#include "net.hpp"
using Net = ingot::Network<net::Model, ingot::Backends<ingot::CpuAcc>, ingot::Loadable>;
int main() { std::puts(Net::steps()[0].kernel); }
""")
    compile_cpp(tmp_path / "main.cpp", "-march=native")
    assert output_of(tmp_path / "main").startswith("conv f32 3x")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"choice": ("direct", 12, 8)}, "has no such kernel for conv0"),
        ({"choice": ("depthwise", 2, 1)}, "has no such kernel for conv0"),
        ({"choice": ("fast", 2, 1)}, "there is no method 'fast'"),
        ({"choice": ("direct", 2.5, 1)}, "'rows' must be a small whole number, not 2.5"),
        ({"instruction_set": "helium"}, "'helium' is no instruction set of x86 or NEON"),
        ({"instruction_set": "neon_v7"}, "the file was measured on neon_v7, and this build is for"),
        ({"ingot_tuning": 2}, "a later release"),
        ({"layers": []}, "it is not a file of `ingot tune`"),
    ],
)
def test_a_wrong_file_is_refused(ingot, tuned, tmp_path, changes, cause):
    assert cause in ingot.refusal(
        "inspect", tuned[0], "--tuned", edited(tuned, tmp_path / "t.json", **changes)
    )


def test_a_file_serves_one_model_and_one_processor(ingot, tuned, tmp_path):
    model, file = tuned[0], edited(tuned, tmp_path / "t.json")
    assert "measured on another model" in ingot.refusal("inspect", DIGITS, "--tuned", file)
    for command in ("compile", "export", "weights"):
        words = [command, model, "--tuned", file, "--target", "cortex-m4", "-o", tmp_path / "out"]
        assert "this build is for dsp" in ingot.refusal(*words)
    ingot.refusal("compile", model, "--tuned", file, "-o", file)
    assert LAYER in file.read_text()
