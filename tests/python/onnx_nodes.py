"""Writes the node tests of the installed onnx package to a folder. It runs in the peers' Python."""

import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case import node

# The inputs that decide an output's shape, by their places.
SHAPE_INPUTS = {
    "AffineGrid": [1],
    "BlackmanWindow": [0],
    "CenterCropPad": [1],
    "Col2Im": [1, 2],
    "Compress": [1],
    "ConstantOfShape": [0],
    "CumSum": [1],
    "DFT": [1, 2],
    "Expand": [1],
    "HammingWindow": [0],
    "HannWindow": [0],
    "Loop": [0, 1],
    "MaxUnpool": [2],
    "MelWeightMatrix": [0, 1, 2, 3, 4],
    "OneHot": [1],
    "Pad": [1, 3],
    "Range": [0, 1, 2],
    "Reshape": [1],
    "Resize": [1, 2, 3],
    "STFT": [1, 3],
    "Slice": [1, 2, 3, 4],
    "Split": [1],
    "Squeeze": [1],
    "Tile": [1],
    "TopK": [1],
    "Unsqueeze": [1],
    "Upsample": [1],
}


def deciding_inputs(graph):
    """Also those that a shape is computed from, as in a function that is written out."""
    names = set()
    for own in reversed(graph.node):
        places = [1] if own.op_type.startswith("Reduce") else SHAPE_INPUTS.get(own.op_type, [])
        follows = own.op_type not in ("Shape", "Size", "CastLike") and names.intersection(own.output)
        names.update(name for place, name in enumerate(own.input) if follows or place in places)
    return names


def write(case, folder):
    """An input that decides a shape is `fixed_NAME.npy`."""
    folder.mkdir()
    graph = case.model.graph
    onnx.save(case.model, folder / "model.onnx")
    deciding = deciding_inputs(graph)
    for stem, values, arrays in zip(
        ("input", "output"), (graph.input, graph.output), case.data_sets[0], strict=True
    ):
        count = 0
        for value, given in zip(values, arrays, strict=True):
            if not value.type.HasField("tensor_type"):
                continue
            array = (
                onnx.numpy_helper.to_array(given)
                if isinstance(given, onnx.TensorProto)
                else np.asarray(given)
            )
            if array.dtype.name == "bfloat16":  # NumPy lacks it, and it is the upper half of a float
                np.save(folder / f"bfloat16_{stem}{count}.npy", [])
            if array.dtype.kind not in "biuf" or array.dtype.isbuiltin != 1:
                array = array.astype(np.float32) if array.dtype.kind not in "OUSc" else np.zeros(0)
            if stem == "input" and value.name in deciding:
                np.save(folder / f"fixed_{value.name}.npy", array)
            else:
                np.save(folder / f"{stem}{count}.npy", array)
                count += 1


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for one in node.collect_testcases(None):
        write(one, Path(sys.argv[1]) / one.name.replace("-", "minus_").replace(".", "_"))
