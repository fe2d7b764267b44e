"""ingot and its peers, behind one interface."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

Arrays = list[NDArray[Any]]


@dataclass
class Case:
    """Each array has a leading axis of steps, over which state carries."""

    model: Path
    inputs: Arrays
    goldens: Arrays

    @staticmethod
    def of(folder: Path) -> "Case":
        is_sequence = (folder / "sequence0").exists()
        case = folder / ("sequence0" if is_sequence else "case0")

        def arrays(stem: str) -> Arrays:
            loaded = [np.load(case / f"{stem}{i}.npy") for i in range(len(list(case.glob(f"{stem}*.npy"))))]
            return loaded if is_sequence else [array[None] for array in loaded]

        return Case(next(folder.glob("model.*[xe]")), arrays("input"), arrays("output"))

    def step(self, index: int) -> Arrays:
        return [np.array(array[index]) for array in self.inputs]


@dataclass
class Times:
    """Microseconds: the fastest run of all, and the median of the turns' medians."""

    fastest: float
    median: float

    @staticmethod
    def over(turns: list["Times"]) -> "Times":
        return Times(min(t.fastest for t in turns), statistics.median(t.median for t in turns))


class Ingot:
    name = "ingot"

    def __init__(self, command: Path, case: Case, threads: int) -> None:
        self.command, self.case, self.threads = command, case, threads

    def call(self, inputs: Arrays, *words: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            paths = [f"{folder}/{index}.npy" for index in range(len(inputs))]
            for path, array in zip(paths, inputs, strict=True):
                np.save(path, array)
            line = [str(self.command), *words, str(self.case.model), "-d", ",".join(paths)]
            line += ["--threads", str(self.threads)]
            result = subprocess.run(line, check=False, capture_output=True, text=True)
        if result.returncode != 0:
            raise SystemExit(result.stderr)
        return result.stdout

    def outputs(self) -> Arrays:
        with tempfile.TemporaryDirectory() as folder:
            paths = [f"{folder}/{index}.npy" for index in range(len(self.case.goldens))]
            self.call(self.case.inputs, "run", "-N", "--sequence", "-w", ",".join(paths))
            return [np.load(path) for path in paths]

    def report(self, *words: str) -> Any:
        return json.loads(self.call(self.case.step(0), *words, "--json"))

    def time(self, seconds: float) -> Times:
        report = self.report("bench", "--seconds", str(seconds))
        return Times(report["min_us"], report["median_us"])


class Peer(ABC):
    name: ClassVar[str]
    formats: ClassVar[tuple[str, ...]]
    invoke: Callable[[], object]  # one inference on the inputs that were fed last

    def __init__(self, case: Case, threads: int) -> None:
        self.case, self.threads = case, threads

    @abstractmethod
    def feed(self, inputs: Arrays) -> None: ...

    @abstractmethod
    def results(self) -> Arrays: ...

    def outputs(self) -> Arrays:
        steps = []
        for index in range(len(self.case.inputs[0])):
            self.feed(self.case.step(index))
            self.invoke()
            steps.append(self.results())
        return [np.stack(column) for column in zip(*steps, strict=True)]

    def time(self, seconds: float) -> Times:
        self.feed(self.case.step(0))
        invoke, clock = self.invoke, time.perf_counter
        warm = clock() + seconds / 10
        samples: list[float] = []
        while len(samples) < 5 or clock() < warm + seconds:
            start = clock()
            invoke()
            elapsed = clock() - start
            if start >= warm:
                samples.append(elapsed * 1e6)
        return Times(min(samples), statistics.median(samples))


class LiteRT(Peer):
    name, formats = "LiteRT", (".tflite",)

    def __init__(self, case: Case, threads: int) -> None:
        from ai_edge_litert.interpreter import Interpreter

        super().__init__(case, threads)
        self.interpreter = Interpreter(model_content=case.model.read_bytes(), num_threads=threads)
        self.interpreter.allocate_tensors()
        self.invoke = self.interpreter.invoke

    def feed(self, inputs: Arrays) -> None:
        for detail, array in zip(self.interpreter.get_input_details(), inputs, strict=True):
            self.interpreter.set_tensor(detail["index"], array)

    def results(self) -> Arrays:
        return [self.interpreter.get_tensor(one["index"]) for one in self.interpreter.get_output_details()]


class OpenVINO(Peer):
    name, formats = "OpenVINO", (".tflite", ".onnx")

    def __init__(self, case: Case, threads: int) -> None:
        import openvino

        super().__init__(case, threads)
        core = openvino.Core()
        model = core.read_model(case.model)
        # With an open batch dimension it would run an empty tensor.
        model.reshape({index: list(array.shape) for index, array in enumerate(case.step(0))})
        options = {"INFERENCE_NUM_THREADS": threads, "NUM_STREAMS": 1, "INFERENCE_PRECISION_HINT": "f32"}
        self.request = core.compile_model(model, "CPU", options).create_infer_request()
        self.invoke = lambda: self.request.infer(share_outputs=True)

    def feed(self, inputs: Arrays) -> None:
        for tensor, array in zip(self.request.input_tensors, inputs, strict=True):
            tensor.data[...] = array

    def results(self) -> Arrays:
        return [tensor.data.copy() for tensor in self.request.output_tensors]


class OnnxRuntime(Peer):
    name, formats = "ONNX Runtime", (".onnx",)

    def __init__(self, case: Case, threads: int) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        super().__init__(case, threads)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.log_severity_level = 3
        self.session = onnxruntime.InferenceSession(case.model, options, ["CPUExecutionProvider"])
        self.binding = self.session.io_binding()
        for output in self.session.get_outputs():
            self.binding.bind_output(output.name)
        self.invoke = lambda: self.session.run_with_iobinding(self.binding)

    def feed(self, inputs: Arrays) -> None:
        self.bound = inputs  # the binding does not own them
        for port, array in zip(self.session.get_inputs(), inputs, strict=True):
            self.binding.bind_cpu_input(port.name, array)

    def results(self) -> Arrays:
        return list(self.binding.copy_outputs_to_cpu())


PEERS: list[type[Peer]] = [LiteRT, OpenVINO, OnnxRuntime]


def trivial_case(folder: Path, suffix: str) -> Case:
    """A ReLU of one element: timing it gives the cost of a call from Python."""
    path = folder / f"trivial{suffix}"
    path.write_bytes(trivial_onnx() if suffix == ".onnx" else trivial_tflite())
    zeros = [np.zeros((1, 1), np.float32)]
    return Case(path, zeros, zeros)


def trivial_tflite() -> bytes:
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    graph = schema.SubGraphT()
    graph.tensors = [schema.TensorT(shape=[1], name=name) for name in "xy"]
    graph.inputs, graph.outputs = [0], [1]
    graph.operators = [schema.OperatorT(inputs=[0], outputs=[1])]
    relu = schema.BuiltinOperator.RELU
    code = schema.OperatorCodeT(deprecatedBuiltinCode=relu, builtinCode=relu)
    model = schema.ModelT(version=3, operatorCodes=[code], subgraphs=[graph], buffers=[schema.BufferT()])
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def trivial_onnx() -> bytes:
    from onnx import TensorProto, helper

    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "trivial", [x], [y])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 14)])
    return bytes(model.SerializeToString())
