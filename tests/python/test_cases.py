"""The corpus's `cases`: models and files that once gave wrong numbers."""

import subprocess

import numpy as np
import pytest

from batches import Batch, in_batches
from helpers import (
    CXX_COMMAND,
    assert_matches,
    cases_in,
    in_parallel,
    model_in,
    numbered,
    output_of,
    run_case,
    share_for_modern,
)

REFUSED = {"tfl_quantize_int4": "int4"}


def steps_of(case, stem):
    arrays = [np.load(path) for path in numbered(case, stem)]
    return arrays if case.name.startswith("sequence") else [array[None] for array in arrays]


def test_each_wrong_model_is_right_or_names_its_cause(ingot, shared, tmp_path):
    folders = [folder for folder in cases_in(shared / "cases/wrong") if folder.name not in REFUSED]
    for name, cause in REFUSED.items():
        assert cause in ingot.refusal("run", model_in(shared / "cases/wrong" / name)).lower()

    def check(some):
        for folder in some:
            ingot("compile", model_in(folder), "-o", tmp_path / f"{folder.name}.hpp")
        batch = Batch(tmp_path, [folder.name for folder in some], "-O0", ["CpuAcc"])
        for folder in some:
            for case in cases_in(folder):
                goldens = steps_of(case, "output")
                results = batch.run(folder.name, "CpuAcc", steps_of(case, "input"), goldens)
                for actual, golden in zip(results, goldens, strict=True):
                    assert_matches(actual, golden, case, 0.02 if "fp16" in folder.name else 1e-4)

    assert len(folders) >= 21
    in_parallel(check, in_batches(folders, 11))


@pytest.mark.parametrize("pattern", ["llama*", pytest.param("[ctv]*", marks=pytest.mark.full)])
def test_the_models_of_current_exporters_match(ingot, shared, tmp_path, pattern):
    folders = sorted((shared / "cases/modern").glob(pattern))
    assert folders
    for folder in folders:
        for actual, golden in run_case(ingot, folder / "case0", tmp_path):
            assert_matches(actual, golden, folder.name, share_for_modern(folder.name))


@pytest.mark.parametrize(
    ("model", "file", "cause"),
    [
        (None, "eu.csv", "a decimal comma"),
        (None, "pd.csv", "an index column"),
        (None, "ts.csv", "a timestamp"),
        ("i6.onnx", "idx6.csv", "an index column"),
        ("i6.onnx", "holes.csv", "an empty cell"),
        ("f43.onnx", "tr.csv", "rows and columns may have changed places"),
        ("f43.onnx", "idx.csv", "an index column"),
        ("f43.onnx", "pandas.csv", "an index column"),
    ],
)
def test_rows_that_do_not_fit_are_refused(ingot, shared, model, file, cause):
    folder = shared / "cases/files/sequence_text"
    path = folder / model if model else model_in(shared / "models/hello_world_f32")
    steps = [] if model == "f43.onnx" else ["--sequence"]
    assert cause in ingot.refusal("run", path, *steps, "-d", folder / file)


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("g++", "-ffast-math"),
        pytest.param("clang++-19", "-ffast-math", marks=pytest.mark.full),
        pytest.param("g++", "-Ofast -DINGOT_NO_SIMD", marks=pytest.mark.full),
        pytest.param("clang++-19", "-O3 -ffast-math -DINGOT_NO_SIMD", marks=pytest.mark.full),
    ],
)
@pytest.mark.usefixtures("clang")
def test_fast_math_keeps_results_within_their_bounds(ingot, shared, tmp_path, monkeypatch, compiler, flags):
    monkeypatch.setenv("CXX", compiler)
    monkeypatch.setenv("CXXFLAGS", flags)
    for index, (actual, golden) in enumerate(
        run_case(ingot, shared / "cases/files/fast_math/case0", tmp_path)
    ):
        if index == 12:  # the golden is from a float convolution, which ingot runs on integers
            assert np.abs(actual.astype(int) - golden).max() <= 1
        else:
            assert_matches(actual, golden, index)


@pytest.mark.usefixtures("gpu")
def test_a_static_network_on_a_device_exits_cleanly(ingot, shared, tmp_path):
    folder = shared / "cases/files/gpu_static_network"
    ingot("compile", folder / "model.onnx", "-o", tmp_path / "net.hpp")
    output_of(*CXX_COMMAND, f"-I{tmp_path}", folder / "main.cpp", "-lOpenCL", "-o", tmp_path / "main")
    for lifetime in ("global", "function", "local"):
        result = subprocess.run(
            ["oclgrind", tmp_path / "main", lifetime], capture_output=True, text=True, check=False
        )
        assert (result.returncode, result.stderr, result.stdout[:4]) == (0, "", "ok=1")
