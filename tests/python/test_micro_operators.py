"""The forms of operators that firmware has from TFLite Micro, against its results."""

from pathlib import Path

import numpy as np

from batches import BACKENDS, Batch
from helpers import assert_matches, model_in, numbered, output_of, report_of
from tflite_builder import Builder

rng = np.random.default_rng(0)
INT4 = 17


def integers(*shape):
    return rng.integers(-128, 128, shape).astype(np.int8)


def svdf_with_an_offset_state(b):
    inputs = [b.input([2, 9], dtype="int8", scales=[0.05], zero_point=3)]
    inputs += [b.constant(integers(8, depth).clip(-127), "int8", scales=[0.01]) for depth in (9, 5)]
    inputs += [
        b.constant(integers(4), "int32", scales=[0.0006]),
        b.tensor([2, 40], "int8", [0.06], -21, variable=True),
    ]
    return b.operator("SVDF", inputs, [b.tensor([2, 4], "int8", [0.3], 5)], "Svdf", rank=2)


def sum_of_three(b):
    inputs = [b.input([3, 100], dtype="int8", scales=[0.037], zero_point=-7) for _ in range(3)]
    return b.operator("ADD_N", inputs, [b.tensor([3, 100], "int8", [0.074], 9)])


def dense_of_four_bits(b):
    weights = b.constant(integers(32, 256), "int8", scales=[0.01])
    b.graph["tensors"][weights] |= {"element": INT4, "dims": [32, 512]}
    inputs = [
        b.input([1, 512], dtype="int8", scales=[0.05]),
        weights,
        b.constant(integers(32), "int32", scales=[0.0005]),
    ]
    return b.operator("FULLY_CONNECTED", inputs, [b.tensor([1, 32], "int8", [0.1])], "Dense")


def test_they_give_its_bits(ingot, peers, tmp_path):
    cases = [svdf_with_an_offset_state, sum_of_three, dense_of_four_bits]
    folders = [tmp_path / case.__name__ for case in cases]
    for case, folder in zip(cases, folders, strict=True):
        folder.mkdir()
        b = Builder()
        ingot("compile", b.write(folder, case(b)), "-o", tmp_path / f"case_{folder.name}.hpp")
        for index, tensor in enumerate(b.graph["inputs"]):
            np.save(folder / f"input{index}.npy", integers(8, *b.graph["tensors"][tensor]["dims"]))
    output_of(peers, Path(__file__).with_name("micro.py"), *folders)
    batch = Batch(tmp_path, [f"case_{folder.name}" for folder in folders], "-O0")
    for folder in folders:
        inputs, goldens = (list(map(np.load, numbered(folder, stem))) for stem in ("input", "output"))
        for backend in BACKENDS:
            assert_matches(
                batch.run(f"case_{folder.name}", backend, inputs, goldens)[0],
                goldens[0],
                (folder.name, backend),
            )


def test_weights_of_four_bits_stay_in_pairs_on_a_small_core(ingot, tmp_path):
    b = Builder()
    plan = report_of(ingot, "inspect", b.write(tmp_path, dense_of_four_bits(b)), "--target", "cortex-m4")
    assert plan["weight_bytes"] < 32 * 512 * 0.55


def test_detection_reads_the_bytes_of_its_scores_and_anchors(ingot, shared):
    plan = report_of(ingot, "inspect", model_in(shared / "models/ssd_traffic_uint8"), "--target", "cortex-m4")
    (step,) = (step for step in plan["steps"] if step["layers"][0]["type"] == "DetectionPostProcess")
    assert [tensor.split("[")[0] for tensor in step["inputs"][:2]] == ["QAsymmU8"] * 2
    assert step["scratch_bytes"] < 4.1 * 26_880  # for each anchor
