"""Writes small .onnx files."""

import itertools

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")
numpy_helper = pytest.importorskip("onnx.numpy_helper")
NAMES = (f"t{number}" for number in itertools.count())


def declared(name, dims=None, dtype=None):
    element = numpy_helper.from_array(np.zeros(0, dtype)).data_type if dtype else 0
    return onnx.helper.make_tensor_value_info(name, element, dims)


class OnnxBuilder:
    def __init__(self):
        self.nodes, self.inputs, self.constants = [], [], []

    def input(self, dims, dtype="float32", name=None):
        self.inputs.append(declared(name or next(NAMES), dims, dtype))
        return self.inputs[-1].name

    def constant(self, values):
        """Python's floats become float32."""
        array = np.asarray(values)
        narrow = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(narrow, next(NAMES)))
        return self.constants[-1].name

    def __call__(self, kind, *inputs, outputs=1, **attributes):
        """Adds a node. Inputs that are not names become constants. "ms." starts ONNX Runtime's own kinds."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        results = [next(NAMES) for _ in range(outputs)] if isinstance(outputs, int) else outputs
        if kind.startswith("ms."):
            kind, attributes["domain"] = kind[3:], "com.microsoft"
        self.nodes.append(onnx.helper.make_node(kind, names, results, **attributes))
        return results[0] if len(results) == 1 else results

    def graph(self, *outputs):
        results = [declared(name) for name in outputs]
        return onnx.helper.make_graph(self.nodes, "graph", self.inputs, results, self.constants)

    def write(self, folder, *outputs, opset=13):
        opsets = {"": opset} | {node.domain: 1 for node in self.nodes if node.domain}
        imports = [onnx.helper.make_opsetid(*own) for own in opsets.items()]
        model = onnx.helper.make_model(self.graph(*outputs), opset_imports=imports)
        (folder / "model.onnx").write_bytes(model.SerializeToString())
        return folder / "model.onnx"
