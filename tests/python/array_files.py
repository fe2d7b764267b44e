"""Writes .npz and .safetensors files."""

import io
import json
import struct

import numpy as np

CODES = {"float16": "F16", "float32": "F32", "float64": "F64", "int8": "I8", "int32": "I32", "int64": "I64"}

# For the graph of tests/support/array_graph.hpp.
ARRAYS = {
    "first.weights": np.array([[1, 2], [3, 4]], np.float32),
    "first.bias": np.array([0.5, 0], np.float64),
    "q.scale": np.array(0.5, np.float16),
    "q.zero_point": np.array(-3, np.int64),
    "second.weights": np.array([[1, 0], [1, 1]], np.int8),
    "second.weights.scale": np.array([1, 0.5], np.float32),
    "second.bias": np.array([0, 4], np.int32),
    "second.scale": np.array([0.25], np.float32),
}


def npz(arrays, save=np.savez):
    file = io.BytesIO()
    save(file, **arrays)
    return file.getvalue()


def safetensors(arrays, respelled=str):
    header, data = {"__metadata__": {"format": 'a "quote" and a \\'}}, b""
    for name, array in arrays.items():
        ends = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": CODES[array.dtype.name], "shape": array.shape, "data_offsets": ends}
        data += array.tobytes()
    text = respelled(json.dumps(header)).encode()
    return struct.pack("<Q", len(text)) + text + data
