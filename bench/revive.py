"""Copies a MobileNet of the corpus, and replaces each channel that training left dead with a live one.

revive.py FOLDER NEW_FOLDER

The copy has the same shapes and like activations, so it shows the speed without the gain from dead channels.
"""

import sys
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

KINDS = schema.BuiltinOperator
TYPES = {
    schema.TensorType.FLOAT32: "float32",
    schema.TensorType.INT8: "int8",
    schema.TensorType.INT32: "int32",
}


class Reviver:
    def __init__(self, contents: bytes) -> None:
        self.model = schema.ModelT.InitFromPackedBuf(bytearray(contents))
        self.graph = self.model.subgraphs[0]

    def values(self, index: int) -> NDArray[Any]:
        tensor = self.graph.tensors[index]
        array: NDArray[Any] = self.model.buffers[tensor.buffer].data.view(TYPES[tensor.type])
        return array.reshape(tensor.shape)

    def copy_channels(self, operator: Any, sources: NDArray[Any], axis: int) -> None:
        for index, along in zip(operator.inputs[1:], (axis, 0), strict=True):
            self.values(index)[...] = self.values(index).take(sources, along)
            scaling = self.graph.tensors[index].quantization
            if scaling is not None and scaling.scale is not None:
                scaling.scale = scaling.scale[sources]

    def revive(self) -> bytes:
        sources = None
        for operator in self.graph.operators:
            code = self.model.operatorCodes[operator.opcodeIndex]
            kind = max(code.builtinCode, code.deprecatedBuiltinCode)
            if kind == KINDS.DEPTHWISE_CONV_2D and sources is not None:
                self.copy_channels(operator, sources, 3)
            if kind not in (KINDS.CONV_2D, KINDS.FULLY_CONNECTED):
                continue
            weights = self.values(operator.inputs[1])
            if sources is not None:  # the copies share their original's weight
                shares = weights[..., sources] / np.bincount(sources)[sources]
                weights[...] = np.ceil(abs(shares)) * np.sign(shares) if weights.dtype == "int8" else shares
            is_dead = abs(weights.reshape(len(weights), -1).astype(float)).max(1) < 1e-12
            sources = np.arange(len(weights))
            sources[is_dead] = np.resize(sources[~is_dead], is_dead.sum())
            if is_dead.any():
                self.copy_channels(operator, sources, 0)
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def write_revived(folder: Path, copy: Path) -> Path:
    """Its golden output comes from LiteRT's reference kernels."""
    contents = Reviver((folder / "model.tflite").read_bytes()).revive()
    (copy / "case0").mkdir(parents=True, exist_ok=True)
    (copy / "model.tflite").write_bytes(contents)
    net = Interpreter(model_content=contents, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    net.allocate_tensors()
    image = np.load(folder / "case0/input0.npy")
    net.set_tensor(net.get_input_details()[0]["index"], image)
    net.invoke()
    np.save(copy / "case0/input0.npy", image)
    np.save(copy / "case0/output0.npy", net.get_tensor(net.get_output_details()[0]["index"]))
    return copy


if __name__ == "__main__":
    write_revived(*map(Path, sys.argv[1:]))
