"""Runners, exports and the kit, which take GpuAcc to another machine."""

import os
import shutil
import subprocess

import numpy as np
import pytest

from helpers import BUILD, DIGITS, DRAWINGS, ROOT, output_of, require

pytestmark = [pytest.mark.usefixtures("gpu"), pytest.mark.full]
SEVEN = DRAWINGS / "7.npy"
PROGRAM = r"""
    #include <stdio.h>
    #include "digits.h"
    int main(void) {
      const int status = digits_self_test();
      printf("%d %s", status, digits_device() ? digits_device() : "the CPU");
      return status;
    }
"""


def finished(*words, **environment):
    words = [str(word) for word in words]
    return subprocess.run(words, env=os.environ | environment, capture_output=True, text=True, check=False)


def test_a_runner_takes_the_device_or_else_the_processor(ingot, tmp_path):
    runner = tmp_path / "runner"
    ingot("build", DIGITS, "-c", "GpuAcc", "-o", runner)
    libraries = output_of("readelf", "--dynamic", runner)
    assert "OpenCL" not in libraries
    assert "stdc++" not in libraries
    expected = ingot("run", DIGITS, "-d", SEVEN).stdout

    on_device = finished(runner, "-d", SEVEN, "--tuning-path", tmp_path / "tuning", "--tuning-level", 1)
    assert (on_device.stdout, on_device.returncode) == (expected, 0)
    assert "warning:" not in on_device.stderr
    assert (tmp_path / "tuning").read_text().startswith("ingot tuning")
    assert "GpuAcc" in finished(runner, "-d", SEVEN, "-e").stdout
    assert "No layer differs" in finished(runner, "-d", SEVEN, "-B", "CpuRef").stdout

    (tmp_path / "none").mkdir()
    without = finished(runner, "-d", SEVEN, OCL_ICD_VENDORS=tmp_path / "none")
    assert (without.stdout, without.returncode) == (expected, 0)
    assert "warning: GpuAcc cannot run (there is no OpenCL platform" in without.stderr


def test_a_runner_for_a_board_starts_without_the_library(ingot, tmp_path):
    require("aarch64")
    ingot("build", DIGITS, "-c", "GpuAcc,CpuAcc", "--target", "aarch64", "-o", tmp_path / "runner")
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    result = finished(*emulator, tmp_path / "runner", "-d", SEVEN, "-w", tmp_path / "y.npy")
    assert "so the model runs with -c CpuAcc,CpuRef" in result.stderr
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), np.load(DRAWINGS / "7.expected.npy"))


@pytest.mark.parametrize("flags", [["--hook"], ["--prebuilt"]])
def test_an_export_takes_the_device_or_else_the_processor(ingot, gpu, tmp_path, flags):
    ingot("export", DIGITS, "-c", "GpuAcc", "-o", tmp_path / "digits", "-d", SEVEN, *flags)
    (tmp_path / "main.c").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(user C CXX)
        add_compile_options(-Wall -Wextra -Werror -MD)
        add_subdirectory(digits)
        add_executable(user main.c)
        target_link_libraries(user PRIVATE digits)
    """)
    output_of("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    output_of("cmake", "--build", tmp_path / "build")
    assert not [path for path in (tmp_path / "build").rglob("*.d") if "/usr/include/CL/" in path.read_text()]

    on_device = finished(tmp_path / "build/user")
    assert on_device.returncode == 0
    assert gpu.startswith(f"0: {on_device.stdout[2:]}")
    (tmp_path / "none").mkdir()
    without = finished(tmp_path / "build/user", OCL_ICD_VENDORS=tmp_path / "none")
    assert without.stdout == "0 the CPU"
    assert without.stderr.count("warning: digits runs on the CPU: there is no OpenCL platform") == 1


def test_an_export_that_cannot_have_a_device_says_so(ingot, tmp_path):
    words = ["export", DIGITS, "-o", tmp_path / "digits", "-c", "GpuAcc"]
    assert "a microcontroller has no OpenCL" in ingot.refusal(*words, "--target", "cortex-m4")
    assert "leave out --loadable" in ingot.refusal(*words, "--loadable", status=2)
    assert not (tmp_path / "digits").exists()


def test_the_kit_checks_a_model_and_notices_a_wrong_golden(shared, tmp_path):
    kit = tmp_path / "kit"
    right = shared / "models/hello_world_int8"
    wrong = shutil.copytree(
        shared / "models/hello_world_f32", tmp_path / "wrong", copy_function=shutil.copyfile
    )
    np.save(wrong / "case0/output0.npy", np.load(wrong / "case0/output0.npy") + np.float32(0.01))
    made = finished(ROOT / "scripts/gpu_kit.sh", right, wrong, INGOT_GPU_KIT=kit, INGOT_BUILD=BUILD)
    assert made.returncode == 0, made.stderr
    result = finished(kit.rename(tmp_path / "moved") / "run.sh")
    rows = {line.split()[0]: line.split()[1] for line in result.stdout.splitlines() if line}
    assert (rows[right.name], rows["wrong"], result.returncode) == ("match", "DIFFER", 1), result.stderr
    assert "MobileNetV2: geometric mean" in result.stdout
