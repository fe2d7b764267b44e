"""Compares a model with LiteRT or ONNX Runtime, and finds the first layer that differs."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ingot._command import Error, Options, ask
from ingot._comparison import Comparison, Difference, Tolerance, as_in_file, difference, first_that_differs
from ingot._emulated import save_steps
from ingot._peers import Origin, peer_for
from ingot._ports import Array, Inputs, Port, arrays_for, ports_from

if TYPE_CHECKING:
    from ingot._model import Model

# With these ingot runs something else than the file holds.
_NOT_FOR_A_PEER = ("stream", "then", "weights", "subgraph_number")


def _pairs(options: Options, name: str) -> Mapping[str, Any]:
    value = options.get(name) or {}
    if not isinstance(value, Mapping):
        raise Error(f"compare needs `{name}` as a dict")
    return value


def _first_state(port: Port) -> Array:
    growing = [axis for axis, _, _ in port.lengths]
    return port.quantize(np.zeros([0 if axis in growing else size for axis, size in enumerate(port.shape)]))


class _Peer:
    """Gives the peer the inputs that `fix` and `tie` took from the model's edges, and hides tied outputs."""

    def __init__(self, path: Path, options: Options, kept: Sequence[Origin] = ()) -> None:
        self.runtime = peer_for(path)(path, kept)
        self._ties = _pairs(options, "tie")
        self._hidden = {
            name: self.runtime.as_input(name, value) for name, value in _pairs(options, "fix").items()
        }
        if self._ties:
            untied = ask(
                "python-load", path, {name: options.get(name) for name in ("shapes", "fix", "bound")}
            )
            ports = [port for port in ports_from(untied["inputs"]) if port.name in self._ties.values()]
            self._hidden |= {port.name: _first_state(port) for port in ports}

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        given = iter(arrays)
        inputs = [
            self._hidden[name] if name in self._hidden else next(given) for name in self.runtime.input_names
        ]
        results = list(zip(self.runtime.output_names, self.runtime.run(inputs), strict=True))
        self._hidden |= {self._ties[name]: array for name, array in results if name in self._ties}
        return [array for name, array in results if name not in self._ties]


def compare_layers(path: Path, options: Options, steps: Sequence[Sequence[Array]]) -> list[Difference]:
    """Compares, after the last of the steps, each layer whose result is also a tensor of the file."""
    with tempfile.TemporaryDirectory() as folder:
        layers = ask("python-layers", path, {**options, **save_steps(Path(folder), steps), "output": folder})
        peer = _Peer(path, options, [layer["origin"] for layer in layers])
        for arrays in steps:
            peer.run(arrays)
        differences = []
        for layer in layers:
            origin = layer["origin"]
            names = " + ".join(f"{own['name']} ({own['type']})" for own in layer["layers"])
            actual = as_in_file(np.load(Path(folder) / layer["file"]), origin)
            differences.append(
                difference(f"{names}, which gives '{origin['name']}'", actual, peer.runtime.tensor(origin))
            )
        return differences


def _first_layer(path: Path, options: Options, steps: Sequence[Sequence[Array]]) -> Difference | None:
    """Single layers tell the most. If they all agree, the difference comes from fusing them."""
    single = first_that_differs(compare_layers(path, {**options, "unfused": True}, steps))
    if single is not None and not single.ok:
        return single
    return first_that_differs(compare_layers(path, options, steps)) or single


def compare_with_peer(
    model: "Model", options: Options, samples: Sequence[Inputs], tolerance: float | str | None
) -> Comparison:
    for name in _NOT_FOR_A_PEER:
        if options.get(name):
            raise Error(f"compare cannot take `{name}`: the peer runs only the file as it is")
    if not samples:
        raise Error("compare needs at least one sample: a list or a dict of the model's inputs")
    allowed = None if tolerance is None else Tolerance.parse(tolerance)
    steps = [arrays_for(model.inputs, sample) for sample in samples]
    peer = _Peer(model.path, options)
    worst: list[Difference] = []
    for index, arrays in enumerate(steps):
        results = zip(model.outputs, model.run(arrays), peer.run(arrays), strict=True)
        outputs = [
            difference(f"'{port.name}'", actual, expected, allowed) for port, actual, expected in results
        ]
        if not all(output.ok for output in outputs):
            history = steps[0 if model.has_state else index : index + 1]
            layer = None if options.get("bound") else _first_layer(model.path, options, history)
            return Comparison(peer.runtime.name, outputs, index, layer)
        pairs = zip(outputs, worst or outputs, strict=True)
        worst = [max(pair, key=lambda own: own.largest_error) for pair in pairs]
    return Comparison(peer.runtime.name, worst)
