"""Times whole models on ingot and on LiteRT with XNNPACK, in turns, and prints the ratios."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

MLPERF_TINY = [f"{name}_{kind}" for kind in ("int8", "f32") for name in ("kws", "vww", "resnet8", "ad")]

Arrays = list[NDArray[Any]]


@dataclass
class Times:
    """Microseconds: the fastest run of all, and the median of the turns' medians."""

    fastest: float
    median: float

    @staticmethod
    def over(turns: list["Times"]) -> "Times":
        return Times(min(t.fastest for t in turns), statistics.median(t.median for t in turns))


class LiteRT:
    def __init__(self, model: bytes, inputs: Arrays) -> None:
        self.interpreter = Interpreter(model_content=model, num_threads=1)
        self.interpreter.allocate_tensors()
        for detail, array in zip(self.interpreter.get_input_details(), inputs, strict=True):
            self.interpreter.set_tensor(detail["index"], array)

    def outputs(self) -> Arrays:
        self.interpreter.invoke()
        details = self.interpreter.get_output_details()
        return [self.interpreter.get_tensor(detail["index"]) for detail in details]

    def time(self, seconds: float) -> Times:
        invoke, clock = self.interpreter.invoke, time.perf_counter
        warm = clock() + seconds / 10
        samples: list[float] = []
        while len(samples) < 5 or clock() < warm + seconds:
            start = clock()
            invoke()
            elapsed = clock() - start
            if start >= warm:
                samples.append(elapsed * 1e6)
        return Times(min(samples), statistics.median(samples))


class Ingot:
    def __init__(self, command: Path, model: Path, inputs: list[Path]) -> None:
        self.command = command
        self.arguments = [str(model), "-d", ",".join(map(str, inputs))]

    def call(self, *words: str) -> str:
        line = [str(self.command), *words, *self.arguments]
        return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout

    def outputs(self, count: int) -> Arrays:
        with tempfile.TemporaryDirectory() as folder:
            paths = [f"{folder}/{index}.npy" for index in range(count)]
            self.call("run", "-w", ",".join(paths))
            return [np.load(path) for path in paths]

    def time(self, seconds: float) -> Times:
        report = json.loads(self.call("bench", "--json", "--seconds", str(seconds)))
        return Times(report["min_us"], report["median_us"])


def trivial_model() -> bytes:
    """A ReLU of one element: timing it gives the cost of a call from Python."""
    graph = schema.SubGraphT()
    graph.tensors = [schema.TensorT(shape=[1]), schema.TensorT(shape=[1])]
    graph.inputs, graph.outputs = [0], [1]
    graph.operators = [schema.OperatorT(inputs=[0], outputs=[1])]
    relu = schema.BuiltinOperator.RELU
    code = schema.OperatorCodeT(deprecatedBuiltinCode=relu, builtinCode=relu)
    model = schema.ModelT(version=3, operatorCodes=[code], subgraphs=[graph], buffers=[schema.BufferT()])
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def error(outputs: Arrays, goldens: Arrays) -> str:
    """Quantization steps for integers; a share of the largest magnitude for floats."""
    pairs = list(zip(outputs, goldens, strict=True))
    if goldens[0].dtype.kind != "f":
        return f"{max(np.abs(a.astype(np.int64) - b).max() for a, b in pairs)} steps"
    return f"{max(np.abs(a - b).max() / np.abs(b).max() for a, b in pairs):.0e}"


def numbered(case: Path, stem: str) -> list[Path]:
    return [case / f"{stem}{i}.npy" for i in range(len(list(case.glob(f"{stem}*.npy"))))]


def compare(folder: Path, options: argparse.Namespace, idle: LiteRT) -> tuple[float, float]:
    """Prints one model's row, and returns its ratios of fastest and of median times."""
    model = folder / "model.tflite"
    inputs = numbered(folder / "case0", "input")
    goldens = [np.load(path) for path in numbered(folder / "case0", "output")]
    ingot = Ingot(options.ingot, model, inputs)
    peer = LiteRT(model.read_bytes(), [np.load(path) for path in inputs])
    errors = error(ingot.outputs(len(goldens)), goldens), error(peer.outputs(), goldens)

    turns = [
        (ingot.time(options.seconds), peer.time(options.seconds), idle.time(options.seconds / 10))
        for _ in range(options.turns)
    ]
    ours, gross, call = (Times.over(list(column)) for column in zip(*turns, strict=True))
    theirs = Times(gross.fastest - call.fastest, gross.median - call.median)
    ratios = theirs.fastest / ours.fastest, theirs.median / ours.median
    print(
        f"| {folder.name} | {ours.fastest:.1f} | {theirs.fastest:.1f} | {ratios[0]:.2f} "
        f"| {ratios[1]:.2f} | {errors[0]} | {errors[1]} |",
        flush=True,
    )
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=MLPERF_TINY, help="folders under --models")
    parser.add_argument("--ingot", type=Path, required=True, help="the ingot command")
    parser.add_argument("--models", type=Path, required=True, help="holds NAME/model.tflite")
    parser.add_argument("--turns", type=int, default=15, help="turns per engine and model")
    parser.add_argument("--seconds", type=float, default=0.2, help="length of a turn")
    options = parser.parse_args()
    folders = [options.models / name for name in options.names]
    for folder in folders:
        if not (folder / "model.tflite").exists() or not (folder / "case0").exists():
            sys.exit(f"{folder} must hold model.tflite and case0/; --models chooses the folder")

    # Both engines run on one core: ingot's processes inherit this.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    idle = LiteRT(trivial_model(), [np.zeros(1, np.float32)])
    print("| model | ingot, us | LiteRT, us | ratio | by medians | ingot's error | LiteRT's error |")
    print("|---|--:|--:|--:|--:|--:|--:|", flush=True)
    ratios = [compare(folder, options, idle) for folder in folders]
    fastest, median = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
    print(f"| geometric mean | | | {fastest:.2f} | {median:.2f} | | |")


if __name__ == "__main__":
    main()
