"""Real models, through `ingot run`."""

import json

import numpy as np
import pytest

from helpers import (
    MLPERF_TINY,
    SHARED,
    check_detections,
    check_model,
    in_parallel,
    index_of,
    listed,
    model_in,
    numbered,
)

ROWS = {row["name"]: row for row in index_of(SHARED / "models")} if (SHARED / "models").is_dir() else {}
QUICK = ["kws_f32", "vww_int8", "resnet8_int8", "ad_f32", "wakeword_vad_int8", "mnist_onnx"]
MACS_WITHOUT_IDLE_CHANNELS = {"vww_int8": "3873360"}


@pytest.mark.parametrize(
    "name", [n if n in QUICK else pytest.param(n, marks=pytest.mark.full) for n in ROWS or QUICK]
)
def test_each_backend_gives_the_goldens(ingot, shared, name, tmp_path):
    folder = shared / "models" / name
    fast = "CpuAcc" if name in MLPERF_TINY else "CpuAcc,CpuRef"
    check = check_detections if name.startswith("ssd") else check_model
    in_parallel(lambda backend: check(ingot, folder, backend, tmp_path), [fast, "CpuRef"])

    shapes = [np.load(path).shape for path in numbered(folder / "case0", "input")]
    words = ["-s", ":".join(listed(shape) for shape in shapes)] if name == "silero_vad_onnx" else []
    report = json.loads(ingot("inspect", model_in(folder), "-c", fast, "--json", *words).stdout)
    assert MACS_WITHOUT_IDLE_CHANNELS.get(name, ROWS[name]["macs"]) in ("-", str(report["macs"]))
    assert all(step["backend"] == "CpuAcc" for step in report["steps"] if step["macs"] > 0)
