"""Runs a model's file on the runtime that defines its format."""

import importlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ingot._command import Error
from ingot._ports import Array

Origin = Mapping[str, Any]  # a tensor of the file, as tools/model/origin.hpp describes it


def _imported(module: str, package: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Error(f"comparing this model needs {package}: pip install {package}") from error


@contextmanager
def _blaming(peer: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's have no narrower base
        raise Error(f"{peer} cannot run the model: {error}") from error


def _fixed(value: Any, dtype: Any, rank: int) -> Array:
    array = np.asarray(np.load(value) if str(value).endswith(".npy") else value, dtype)
    return array.reshape((1,) * (rank - array.ndim) + array.shape if rank > 0 else ())


class LiteRt:
    """Its reference kernels, whose integers ingot matches bit for bit."""

    name = "LiteRT"

    def __init__(self, path: Path, kept: Sequence[Origin]) -> None:
        litert = _imported("ai_edge_litert.interpreter", "ai-edge-litert")
        with _blaming(self.name):
            self._interpreter = litert.Interpreter(
                os.fspath(path),
                experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF,
                experimental_preserve_all_tensors=bool(kept),
            )
        self._inputs = self._interpreter.get_input_details()
        self._outputs = self._interpreter.get_output_details()
        self._is_allocated = False
        self.input_names = [port["name"] for port in self._inputs]
        self.output_names = [port["name"] for port in self._outputs]

    def as_input(self, name: str, value: Any) -> Array:
        port = self._inputs[self.input_names.index(name)]
        return _fixed(value, port["dtype"], len(port["shape"]))

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        pairs = list(zip(self._inputs, arrays, strict=True))
        with _blaming(self.name):
            if not self._is_allocated:
                for port, array in pairs:
                    self._interpreter.resize_tensor_input(port["index"], np.array(array.shape, np.int32))
                self._interpreter.allocate_tensors()
                self._is_allocated = True
            for port, array in pairs:
                self._interpreter.set_tensor(port["index"], array)
            self._interpreter.invoke()
        return [self.tensor(port) for port in self._outputs]

    def tensor(self, origin: Origin) -> Array:
        return np.asarray(self._interpreter.get_tensor(origin["index"]))


class OnnxRuntime:
    """Without its optimizations, so that every node runs as the file has it."""

    name = "ONNX Runtime"

    def __init__(self, path: Path, kept: Sequence[Origin]) -> None:
        runtime = _imported("onnxruntime", "onnxruntime")
        options = runtime.SessionOptions()
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 3
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(path.parent)
        )
        model = _imported("onnx", "onnx").load(path, load_external_data=False)
        self.output_names = [output.name for output in model.graph.output]
        for output in model.graph.output:
            output.ClearField("type")  # files often declare them carelessly, and it infers them anyway
        for name in {origin["name"] for origin in kept} - set(self.output_names):
            model.graph.output.add().name = name
        with _blaming(self.name):
            self._session = runtime.InferenceSession(
                model.SerializeToString(), options, ["CPUExecutionProvider"]
            )
        self.input_names = [port.name for port in self._session.get_inputs()]
        self._results: dict[str, Array] = {}

    def as_input(self, name: str, value: Any) -> Array:
        port = self._session.get_inputs()[self.input_names.index(name)]
        element = port.type.removeprefix("tensor(").removesuffix(")")
        return _fixed(value, "float32" if element == "float" else element, len(port.shape))

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        with _blaming(self.name):
            results = self._session.run(None, dict(zip(self.input_names, arrays, strict=True)))
        self._results = {
            port.name: array for port, array in zip(self._session.get_outputs(), results, strict=True)
        }
        return [self._results[name] for name in self.output_names]

    def tensor(self, origin: Origin) -> Array:
        return self._results[origin["name"]]


def peer_for(path: Path) -> type[LiteRt | OnnxRuntime]:
    with path.open("rb") as file:
        return LiteRt if file.read(8)[4:] == b"TFL3" else OnnxRuntime
