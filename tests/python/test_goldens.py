"""Real models, through `ingot run`."""

import json

import pytest

from helpers import MLPERF_TINY, check_model, in_parallel, index_of

OTHERS = [
    "blazeface_f16",
    "hello_world_f32",
    "hello_world_int8",
    "micro_speech_int8",
    "mobilenet_v2_f32",
    "mobilenet_v2_int8",
    "person_detect_int8",
    "sww_int8",
]


@pytest.mark.parametrize("name", MLPERF_TINY + [pytest.param(n, marks=pytest.mark.full) for n in OTHERS])
def test_each_backend_alone_gives_the_goldens(ingot, shared, name, tmp_path):
    folder = shared / "models" / name
    in_parallel(lambda backend: check_model(ingot, folder, backend, tmp_path), ["CpuAcc", "CpuRef"])
    report = json.loads(ingot("inspect", folder / "model.tflite", "-c", "CpuAcc", "--json").stdout)
    row = next(row for row in index_of(shared / "models") if row["name"] == name)
    assert report["macs"] == int(row["macs"])


def test_every_other_model_is_refused_with_its_reasons(ingot, shared, tmp_path):
    for row in index_of(shared / "models"):
        if row["name"] not in MLPERF_TINY + OTHERS:
            (model,) = (shared / "models" / row["name"]).glob("model.*")
            assert "not supported" in ingot.refusal("compile", model, "-o", tmp_path / "model.hpp")
    assert not list(tmp_path.iterdir())
