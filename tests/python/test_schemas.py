"""The importers against the formats' own schemas, and against LiteRT's kernels for the rare fields."""

from pathlib import Path

import numpy as np
import pytest

from batches import BACKENDS, Batch, in_batches
from helpers import assert_matches, in_parallel, numbered, output_of
from tflite_fields import MODELS, write_model

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    root = tmp_path_factory.mktemp("fields")
    for name in MODELS:
        write_model(name, root / name)
    return root


@pytest.mark.full
def test_rare_fields_give_the_results_of_litert(ingot, peers, models):
    output_of(peers, HERE / "litert.py", *(models / name for name in MODELS))

    def check(names):
        for name in names:
            ingot("compile", models / name / "model.tflite", "-o", models / f"case_{name}.hpp")
        batch = Batch(models, [f"case_{name}" for name in names], "-O0")
        for name in names:
            inputs, goldens = (
                list(map(np.load, numbered(models / name, stem))) for stem in ("input", "output")
            )
            for backend in BACKENDS:
                (actual,) = batch.run(f"case_{name}", backend, inputs, goldens)
                assert_matches(actual, goldens[0], (name, backend), 1e-5)

    # LiteRT's dense layer has left TensorFlow 2.19's arithmetic. The corpus has a golden for its bias type.
    in_parallel(check, in_batches([name for name in MODELS if not name.startswith("dense")], 10))


def check_walk(peers, least, *words):
    *faults, summary = output_of(peers, HERE / "schemas.py", *words).splitlines()
    assert faults == []
    assert int(summary.split()[0]) >= least


def test_each_onnx_attribute_is_read_or_refused(ingot, peers):
    check_walk(peers, 200, "onnx", ingot.path)


def test_each_tflite_field_is_read_or_refused(ingot, peers, shared, models):
    check_walk(
        peers,
        150,
        "tflite",
        ingot.path,
        models,
        *(shared / name for name in ("ops", "cases/wrong", "models")),
    )
