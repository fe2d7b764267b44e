"""ONNX's own node tests. Each one passes through compiled kernels, or is refused."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

from batches import BACKENDS, Batch, in_batches
from helpers import in_parallel

onnx = pytest.importorskip("onnx")
numpy_helper = pytest.importorskip("onnx.numpy_helper")
NODES = Path(os.environ.get("INGOT_ONNX_NODES", "/usr/share/libonnx-testdata/data/node"))
ARCHITECTURES = Path(__file__).with_name("stored") / "onnx_architectures.txt"
pytestmark = pytest.mark.skipif(not NODES.is_dir(), reason="needs libonnx-testdata")

# The inputs that decide an output's shape, by their places.
SHAPE_INPUTS = {
    "Compress": [1],
    "ConstantOfShape": [0],
    "CumSum": [1],
    "Expand": [1],
    "Loop": [0, 1],
    "OneHot": [1],
    "Pad": [1],
    "Range": [0, 1, 2],
    "ReduceSum": [1],
    "Reshape": [1],
    "Resize": [1, 2, 3],
    "Slice": [1, 2, 3, 4],
    "Split": [1],
    "Squeeze": [1],
    "Tile": [1],
    "TopK": [1],
    "Unsqueeze": [1],
    "Upsample": [1],
}


def arrays(case, stem, count):
    tensors = [onnx.load_tensor(str(case / f"{stem}_{i}.pb")) for i in range(count)]
    return [numpy_helper.to_array(tensor) for tensor in tensors]


def import_test(ingot, folder, scratch):
    """Gives the free inputs and the expected outputs, or the refusal."""
    graph = onnx.load(str(folder / "model.onnx")).graph
    case = folder / "test_data_set_0"
    words = ["compile", folder / "model.onnx", "-o", scratch / f"{folder.name}.hpp"]
    if not all(value.type.HasField("tensor_type") for value in [*graph.input, *graph.output]):
        return ingot.refusal(*words)
    deciding = {
        name
        for node in graph.node
        for place, name in enumerate(node.input)
        if place in SHAPE_INPUTS.get(node.op_type, [])
    }
    free = []
    for value, array in zip(graph.input, arrays(case, "input", len(graph.input)), strict=True):
        if value.name in deciding:
            path = scratch / f"{folder.name}-{len(words)}.npy"
            np.save(path, array)
            words += ["--fix", f"{value.name}={path}"]
        else:
            # The CastLike tests store one element for an input that they declare larger.
            declared = [size.dim_value for size in value.type.tensor_type.shape.dim]
            free.append((np.resize(array, declared) if array.size < np.prod(declared) else array)[None])
    result = ingot(*words, status=None)
    assert result.returncode in (0, 1), (folder.name, result.stderr)
    if result.returncode == 1:
        return result.stderr
    return free, [array[None] for array in arrays(case, "output", len(graph.output))]


def wrong_results(scratch, tests):
    batch = Batch(scratch, [name for name, _ in tests], "-O0")
    wrong = []
    for name, (inputs, expected) in tests:
        shapes = re.findall(r"^// output<\d+>: \w+\[([\d,]*)\]", (scratch / f"{name}.hpp").read_text(), re.M)
        assert shapes == [",".join(map(str, array.shape[1:])) for array in expected], name
        for backend in BACKENDS:
            for actual, golden in zip(batch.run(name, backend, inputs, expected), expected, strict=True):
                # ONNX's own tolerance, and a few roundings of the largest value for sums that cancel.
                slack = (
                    1e-6 * np.abs(golden[np.isfinite(golden)]).max(initial=0)
                    if golden.dtype.kind == "f"
                    else 0
                )
                if not np.allclose(actual, golden, 1e-3 if slack else 0, slack, equal_nan=True):
                    wrong.append(f"{name} on {backend}")
    return wrong


def architecture_in(header):
    return re.search(r"architecture = 0x(\w+)", header.read_text())[1]


@pytest.mark.parametrize("every", [12, pytest.param(1, marks=pytest.mark.full)])
def test_each_passes_or_is_refused(ingot, tmp_path, every):
    folders = sorted(NODES.iterdir())
    results = dict(
        zip(
            (f.name for f in folders),
            in_parallel(lambda f: import_test(ingot, f, tmp_path), folders),
            strict=True,
        )
    )
    taken = [(name, result) for name, result in results.items() if not isinstance(result, str)]
    for name, result in results.items():
        if isinstance(result, str):
            assert re.search(
                "not supported|must be|needs?|no elements|ambiguous|does not fit|repeats|depends on data",
                result,
            ), name
    print(f"{len(taken)} of {len(folders)} are taken")
    assert len(taken) >= 658
    # Stored weight files depend on these, whichever compiler built the command.
    stored = dict(line.split() for line in ARCHITECTURES.read_text().splitlines())
    assert {name: architecture_in(tmp_path / f"{name}.hpp") for name in stored} == stored
    wrong = in_parallel(lambda tests: wrong_results(tmp_path, tests), in_batches(taken[::every], 44))
    assert not any(wrong), ", ".join(name for names in wrong for name in names)
