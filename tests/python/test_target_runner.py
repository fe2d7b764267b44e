"""The static runners of `ingot build`, and profiling on other targets."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from helpers import DIGITS, DRAWINGS, output_of, require
from tflite_builder import Builder

SEVEN = DRAWINGS / "7.npy"


@pytest.mark.full
@pytest.mark.parametrize(
    ("target", "emulator"), [("aarch64", ["qemu-aarch64"]), ("armv7", ["qemu-arm"]), ("host", [])]
)
def test_a_runner_takes_runs_flags_and_needs_nothing(ingot, tmp_path, target, emulator):
    if emulator:
        require(target)
    ingot("build", DIGITS, "--target", target, "-o", tmp_path / "runner")
    assert "INTERP" not in output_of("readelf", "--program-headers", tmp_path / "runner")

    def runner(*words, status=0):
        command = [*map(shutil.which, emulator), "./runner", *map(str, words)]
        result = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True, check=False)
        assert result.returncode == status, result.stderr
        return result.stdout if status == 0 else result.stderr

    runner("-c", "CpuAcc,CpuRef", "-m", DIGITS, "-d", SEVEN, "-w", "y.npy", "-N")
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), np.load(DRAWINGS / "7.expected.npy"))

    Image.fromarray((np.load(SEVEN)[0, ..., 0] * 255).astype(np.uint8)).save(tmp_path / "7.jpg", quality=100)
    assert runner("-d", "7.jpg", "--top-k", 1).split()[-1] == "7"
    assert "No layer differs" in runner("-d", SEVEN, "-B", "CpuRef")
    assert runner("-d", SEVEN, "-p", "-c", "CpuRef,CpuAcc") == runner(
        "-d", SEVEN, "-p", "-c", "GpuAcc,CpuAcc"
    )

    profile = runner(
        "-N", "-I", 4, "-P", 2, "-e", "-v", "-a", "-g", "--timeline-profiling", "-j", "capture.bin"
    )
    assert len(json.loads(profile)["ArmNN"]["inference_measurements_#1"]["Wall clock time_#1"]["raw"]) == 4
    assert ingot("timeline", tmp_path / "capture.bin").stdout.count("\n   execution: Entity") > 40
    assert (tmp_path / "digits.dot").read_text().startswith("digraph Optimized {")

    assert "built from another file" in runner("-m", SEVEN, status=1)
    assert "made it for -c CpuAcc,CpuRef, -c CpuRef" in runner("--pin", "conv1=CpuRef", status=1)
    assert "was built with input 'image'" in runner("-s", "2,8,8,1", status=1)
    assert "is not supported" in runner("-A", status=2)


def test_a_runner_that_could_not_run_is_not_written(ingot, tmp_path):
    require("aarch64")
    b = Builder()
    model = b.write(tmp_path, b.operator("CUMSUM", [b.input([2]), b.constant(0, "int32")], [b.tensor([])]))
    words = ["build", model, "-o", tmp_path / "runner", "--target"]
    assert "(CumSum): no backend takes it; CpuAcc" in ingot.refusal(*words, "aarch64", "-c", "CpuAcc")
    assert "needs Linux" in ingot.refusal(*words, "cortex-m4", status=2)
    assert not (tmp_path / "runner").exists()


@pytest.mark.parametrize("target", ["cortex-m4", pytest.param("armv7", marks=pytest.mark.full)])
def test_run_profiles_and_iterates_under_qemu(ingot, tmp_path, target):
    require(target)
    capture = tmp_path / "capture.bin"
    words = ["run", DIGITS, "-d", SEVEN, "-I", 2]
    result = ingot(*words, "--target", target, "-a", "-g", "--timeline-profiling", "-j", capture)
    assert result.stdout == ingot(*words).stdout
    assert "QEMU's" in result.stderr
    report = json.loads(ingot("timeline", capture, "--format", "json").stdout)["ArmNN"]
    times = next(layer["raw"] for name, layer in report.items() if name.startswith("conv1"))
    assert len(times) == 2
    assert min(times) > 0
