"""Real models, through `ingot run`."""

import json

import numpy as np
import pytest

from helpers import (
    MLPERF_TINY,
    SHARED,
    assert_matches,
    cases_in,
    check_model,
    in_parallel,
    index_of,
    listed,
    model_in,
    numbered,
    run_case,
)

ROWS = {row["name"]: row for row in index_of(SHARED / "models")} if (SHARED / "models").is_dir() else {}
QUICK = [*MLPERF_TINY, "wakeword_vad_int8", "mnist_onnx"]
MACS_WITHOUT_IDLE_CHANNELS = {"vww_int8": "3873360"}


def check_detections(ingot, folder, backend, scratch):
    """Detections with equal scores may change places."""
    for case in cases_in(folder):
        pairs = run_case(ingot, case, scratch, "-c", backend)
        for actual, golden in pairs[2:]:
            assert_matches(actual, golden, (case, backend), 0)
        actual, golden = (np.column_stack([pair[side][0] for pair in pairs[:3]]) for side in (0, 1))
        distances = np.abs(actual[:, None] - golden[None]).max(axis=2)
        assert (distances.min(axis=0) <= 1e-4).all(), (case, backend)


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
