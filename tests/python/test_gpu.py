"""The command on GpuAcc, with the first OpenCL device."""

import json

import numpy as np
import pytest

from helpers import DIGITS, DRAWINGS, MLPERF_TINY, numbered, output_of

pytestmark = pytest.mark.usefixtures("gpu")
SEVEN = ["-d", DRAWINGS / "7.npy"]
SPLIT = ["-c", "GpuAcc", "--pin", "conv1=CpuAcc"]
MODELS = [*MLPERF_TINY, "mobilenet_v2_f32"]


def test_the_host_holds_only_the_ports(ingot):
    assert ingot("run", DIGITS, "-c", "GpuAcc", *SEVEN).stdout == ingot("run", DIGITS, *SEVEN).stdout
    report = json.loads(ingot("inspect", DIGITS, "-c", "GpuAcc", "--json").stdout)
    assert report["arena_bytes"] <= 4 * 64 + 64 < 1024 < report["device_arena_bytes"]


@pytest.mark.full
@pytest.mark.parametrize("name", [name for name in MODELS if name.endswith("f32")])
def test_half_precision_is_within_two_percent(ingot, shared, tmp_path, name):
    folder = shared / "models" / name
    for case in sorted(folder.glob("case*")):
        files = ["-d", numbered(case, "input")[0], "-w", tmp_path / "y.npy"]
        ingot("run", folder / "model.tflite", "-c", "GpuAcc", "--fp16-turbo-mode", *files)
        golden = np.load(numbered(case, "output")[0])
        assert np.abs(np.load(tmp_path / "y.npy") - golden).max() <= 0.02 * np.abs(golden).max()


@pytest.mark.full
def test_a_split_graph_its_copies_and_its_times(ingot, gpu):
    assert "No layer differs" in ingot("run", DIGITS, *SPLIT, *SEVEN, "-B", "CpuRef").stdout
    assert ingot("run", DIGITS, *SPLIT, *SEVEN).stdout == ingot("run", DIGITS, *SEVEN).stdout
    copies = json.loads(ingot("inspect", DIGITS, *SPLIT, "--json").stdout)["copies"]
    assert [(one["node"], one["to_device"]) for one in copies[:3]] == [
        ("image", True),
        ("quantize0", False),
        ("conv1", True),
    ]
    assert len(copies) == 4
    assert "to the device before step 2: conv1, QAsymmS8[1,8,8,16]" in ingot("inspect", DIGITS, *SPLIT).stdout

    report = json.loads(ingot("bench", DIGITS, *SPLIT, "--seconds", 0.05, "--layers", "--json").stdout)
    assert gpu.startswith(f"0: {report['device']}")
    assert all(step["min_us"] > 0 for step in report["steps"] if step["macs"] > 0)


@pytest.mark.full
def test_the_flags_for_the_cache_the_tuner_and_the_device(ingot, tmp_path):
    words = ["run", DIGITS, *SPLIT, *SEVEN]
    cache, tuning = (
        ["--cached-network-filepath", tmp_path / "kernels"],
        ["--tuning-path", tmp_path / "tuning"],
    )
    assert "No such file" in ingot.refusal(*words, *cache)
    assert "cannot read the tuning file" in ingot.refusal(*words, *tuning)
    expected = ingot(*words, *cache, "--save-cached-network", *tuning, "--tuning-level", 1).stdout
    assert (tmp_path / "kernels").read_bytes().startswith(b"ingot program 1 ")
    assert len((tmp_path / "tuning").read_text().splitlines()) > 1
    assert ingot(*words, *cache, *tuning).stdout == expected == ingot("run", DIGITS, *SEVEN).stdout
    assert "there is no OpenCL device 99" in ingot.refusal(*words, "--gpu-device", 99)


def test_without_a_device_the_next_backend_runs(ingot, tmp_path):
    nothing = {"OCL_ICD_VENDORS": tmp_path}
    result = ingot("run", DIGITS, "-c", "GpuAcc,CpuAcc,CpuRef", *SEVEN, **nothing)
    assert "warning: -c: GpuAcc cannot run (there is no OpenCL platform" in result.stderr
    assert result.stdout == ingot("run", DIGITS, *SEVEN).stdout
    assert "no OpenCL platform" in ingot.refusal("run", DIGITS, "-c", "GpuAcc", **nothing)
    assert "no OpenCL under QEMU" in ingot.refusal("run", DIGITS, "-c", "GpuAcc", "--target", "armv7")
    assert "OpenCL" not in output_of("readelf", "--dynamic", ingot.path)
