"""Small ONNX graphs, run through their generated headers and compared with ONNX Runtime."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from batches import BACKENDS, Batch, in_batches
from helpers import assert_matches, in_parallel, output_of
from onnx_builder import OnnxBuilder

PORT = re.compile(r"^// (input|output)<\d+>: \w+\[([\d,]*)\](.*)$", re.M)


class Graph(OnnxBuilder):
    """Each input has a function from the run's shape and sizes to its values."""

    def __init__(self):
        super().__init__()
        self.random = np.random.default_rng(7)
        self.makers = {}

    def input(self, dims, dtype="float32", name=None, values=None):
        name = super().input(dims, dtype, name)
        make = values or (lambda shape, _: self.noise(*shape))
        self.makers[name] = lambda sizes: np.asarray(make([sizes.get(d, d) for d in dims], sizes), dtype)
        return name

    def integers(self, dims, end, dtype="int64", start=0):
        return self.input(dims, dtype, values=lambda shape, _: self.random.integers(start, end, shape))

    def noise(self, *shape):
        return self.random.normal(0, 1, shape).astype(np.float32)

    def bytes(self, *shape, dtype="uint8"):
        # Seven bits, since ONNX Runtime saturates pairs of products on processors without VNNI.
        return (self.random.integers(-64, 64, shape) + 128 * (dtype == "uint8")).astype(dtype)

    def length(self, x, axis):
        return self("Gather", self("Shape", x), np.int64(axis))

    def listed(self, *sizes):
        parts = [self("Unsqueeze", size, [0]) if isinstance(size, str) else [size] for size in sizes]
        return self("Concat", *parts, axis=0)


@dataclass
class Comparison:
    outputs: list
    bounds: dict = field(default_factory=dict)
    runs: tuple = ({},)  # the sizes of the open dimensions
    ties: dict = field(default_factory=dict)
    layers: str = ""  # some that the header must hold
    opset: int = 17
    share: float = 1e-4


def padded(array, shape):
    """What lies past the lengths must not matter."""
    result = np.full(shape, np.nan if array.dtype.kind == "f" else 99, array.dtype)
    result[tuple(map(slice, array.shape))] = array
    return result


def prepare(ingot, make, folder):
    own = folder / make.__name__
    own.mkdir()
    graph = Graph()
    comparison = make(graph)
    for step, sizes in enumerate(comparison.runs):
        np.savez(own / f"inputs{step}.npz", **{name: fill(sizes) for name, fill in graph.makers.items()})
    (own / "ties.json").write_text(json.dumps(comparison.ties))
    flags = [f"--bound={name}={bound}" for name, bound in comparison.bounds.items()]
    flags += [f"--tie={output}={name}" for output, name in comparison.ties.items()]
    header = own.with_suffix(".hpp")
    ingot("compile", graph.write(own, *comparison.outputs, opset=comparison.opset), "-o", header, *flags)
    layers = re.findall(r'Node<"[^"]*", (\w+)', header.read_text())
    assert set(comparison.layers.split()) <= set(layers), (own.name, layers)
    return comparison


def check(batch, folder, comparison, backend):
    ports = {"input": [], "output": []}
    for kind, dims, remark in PORT.findall(folder.with_suffix(".hpp").read_text()):
        ports[kind].append(([int(dim) for dim in dims.split(",") if dim], remark))
    steps = []
    for step, sizes in enumerate(comparison.runs):
        given = np.load(folder / f"inputs{step}.npz")
        arrays = [given[name] for name in given if name not in comparison.ties.values()]
        lengths = [sizes[name] for name in comparison.bounds if f" {name}; a length" in str(ports["input"])]
        steps.append([*(padded(a, port[0]) for a, port in zip(arrays, ports["input"], strict=False))])
        steps[-1] += map(np.int32, lengths)
    goldens = [list(np.load(folder / f"outputs{step}.npz").values()) for step in range(len(steps))]
    types = [array.dtype for array in goldens[0]] + [np.int32] * (len(ports["output"]) - len(goldens[0]))
    like = [np.empty([len(steps), *port[0]], own) for port, own in zip(ports["output"], types, strict=True)]
    results = batch.run(folder.name, backend, [np.stack(arrays) for arrays in zip(*steps, strict=True)], like)
    for step, expected in enumerate(goldens):
        for index, golden in enumerate(expected):
            real = results[index][step]
            for axis, port in re.findall(r"axis (\d+) is output (\d+)", ports["output"][index][1]):
                real = np.take(real, range(results[int(port)][step]), int(axis))
            assert_matches(
                real, golden, f"{folder.name}, {backend}, step {step}, output {index}", comparison.share
            )


def compare_all(ingot, peers, folder, makers, backends=BACKENDS):
    """Each of `makers` takes a Graph and gives a Comparison."""
    comparisons = {make.__name__: prepare(ingot, make, folder) for make in makers}
    output_of(peers, Path(__file__).with_name("onnx_runtime.py"), *(folder / name for name in comparisons))

    def check_some(names):
        batch = Batch(folder, names, "-O0", backends)
        for name in names:
            for backend in backends:
                check(batch, folder / name, comparisons[name], backend)

    in_parallel(check_some, in_batches(list(comparisons), 8))
