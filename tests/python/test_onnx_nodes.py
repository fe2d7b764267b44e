"""The node tests of the onnx package. Each one passes through compiled kernels, or is refused."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

from batches import BACKENDS, Batch, in_batches
from helpers import in_parallel, numbered, output_of
from weight_files import weights_of

HERE = Path(__file__).parent
PASSING = HERE / "stored/onnx_nodes.txt"
ARCHITECTURES = HERE / "stored/onnx_architectures.txt"
PORT = re.compile(
    r"^// output<\d+>: (\w+)\[([\d,]*)\].*?(?:the length of axis (\d+) is output (\d+))?$", re.M
)
ROUNDING = {"Float16": 2**-10, "BFloat16": 2**-7}
REASONS = (
    "not supported|must be|needs?|no elements|ambiguous|does not fit|repeats|depends on data|reaches outside"
)


@pytest.fixture(scope="module")
def nodes(peers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nodes")
    output_of(peers, HERE / "onnx_nodes.py", folder)
    return folder


def fixed_inputs(folder):
    return [word for path in folder.glob("fixed_*") for word in ("--fix", f"{path.stem[6:]}={path}")]


def write_header(ingot, folder, scratch):
    header = scratch / f"{folder.name}.hpp"
    result = ingot("compile", folder / "model.onnx", "-o", header, *fixed_inputs(folder), status=None)
    assert result.returncode == 0 or (result.returncode == 1 and re.search(REASONS, result.stderr)), (
        folder.name,
        result.stderr,
    )
    return result.returncode == 0


def as_stored(path):
    array = np.load(path)
    if path.with_name(f"bfloat16_{path.name}").exists():
        return (array.view(np.uint32) >> 16).astype(np.uint16)
    return array


def as_number(array, port_type):
    return (array.astype(np.uint32) << 16).view(np.float32) if port_type == "BFloat16" else array


def is_close(actual, golden, port_type):
    if actual.shape != golden.shape or golden.dtype.kind != "f":
        return np.array_equal(actual, golden)
    # ONNX's own tolerance, and a few roundings of the largest value for sums that cancel.
    largest = float(np.abs(golden[np.isfinite(golden)]).max(initial=0))
    slack = 2 * ROUNDING[port_type] if port_type in ROUNDING else 1e-6
    return np.allclose(actual.astype(float), golden.astype(float), 1e-3, slack * largest, equal_nan=True)


def passes(batch, folder, header, backend):
    ports = PORT.findall(header.read_text())
    goldens = numbered(folder, "output")
    types = [as_stored(path).dtype for path in goldens] + [np.int32] * (len(ports) - len(goldens))
    shapes = [[int(size) for size in port[1].split(",") if size] for port in ports]
    like = [np.empty([1, *shape], own) for shape, own in zip(shapes, types, strict=True)]
    inputs = [as_stored(path)[None] for path in numbered(folder, "input")]
    results = [result[0] for result in batch.run(folder.name, backend, inputs, like)]
    for result, path, (port_type, _, axis, length) in zip(results, goldens, ports, strict=False):
        real = np.take(result, range(results[int(length)]), int(axis)) if length else result
        if not is_close(as_number(real, port_type), np.load(path), port_type):
            return False
    return True


@pytest.mark.parametrize("every", [60, pytest.param(1, marks=pytest.mark.full)])
def test_each_passes_or_is_refused(ingot, nodes, tmp_path, every):
    """INGOT_UPDATE_DOCS=1 writes the list of those that pass."""
    folders = sorted(nodes.iterdir())
    written = in_parallel(lambda folder: write_header(ingot, folder, tmp_path), folders)
    taken = [folder.name for folder, is_written in zip(folders, written, strict=True) if is_written]
    if os.environ.get("INGOT_UPDATE_DOCS"):
        PASSING.write_text("".join(f"{name}\n" for name in taken))
    assert taken == PASSING.read_text().split()

    def wrong_among(names):
        try:
            batch = Batch(tmp_path, names, "-O0")
        except AssertionError as error:
            return [f"the batch of {names[0]}: {error}"]
        return [
            f"{name} on {backend}"
            for name in names
            for backend in BACKENDS
            if not passes(batch, nodes / name, tmp_path / f"{name}.hpp", backend)
        ]

    wrong = in_parallel(wrong_among, in_batches(taken[::every], 24))
    assert not any(wrong), ", ".join(name for names in wrong for name in names)


def test_those_of_several_layers_keep_their_first_architectures(ingot, nodes):
    """Weight files of format 1 depend on these, whichever compiler built the command."""
    stored = dict(line.split() for line in ARCHITECTURES.read_text().splitlines())

    def architecture(name):
        file = weights_of(ingot, nodes / name / "model.onnx", *fixed_inputs(nodes / name), "--level", "1")
        return f"{file.architecture:x}"

    assert dict(zip(stored, in_parallel(architecture, stored), strict=True)) == stored
