"""A loaded model."""

import os
import tempfile
import threading
from pathlib import Path
from typing import Any

from ingot import _command
from ingot._command import Error, File, Option, Options
from ingot._compare import compare_with_peer
from ingot._comparison import Comparison
from ingot._emulated import EmulatedRunner
from ingot._host import HostRunner
from ingot._ports import Array, Inputs, arrays_for, ports_from, without_lengths

_FOR_A_DEVICE = (
    "gpu_device",
    "fp16_turbo_mode",
    "cached_network_filepath",
    "save_cached_network",
    "tuning_path",
    "tuning_level",
)


class Model:
    """What `load` returns. One thread at a time runs it; load it again for another."""

    def __init__(self, path: File, options: Options) -> None:
        if options.get("input_name"):
            raise Error("load cannot take `input_name`: give `run` a dict of the inputs instead")
        self.path = Path(path).absolute()
        self._options = options
        self._lock = threading.Lock()
        self._runner: HostRunner | EmulatedRunner | None = None
        with tempfile.TemporaryDirectory() as folder:
            weights = Path(folder) / "weights"
            built = _command.ask("python-load", path, {**options, "output": weights})
            inputs, outputs = ports_from(built["inputs"]), ports_from(built["outputs"])
            self.inputs = without_lengths(inputs)
            self.outputs = without_lengths(outputs)
            self.has_state: bool = built["has_state"]
            if "library" in built:
                self._runner = HostRunner(os.fspath(path), built, weights, inputs, outputs)
            elif options.get("target") not in (None, "host"):
                self._runner = EmulatedRunner(self.path, options, len(self.outputs), self.has_state)

    def run(self, inputs: Inputs) -> list[Array]:
        """Runs one inference on a list of arrays, or a dict of them by name, and returns new arrays."""
        if self._runner is None:
            raise Error("running a model needs a C++ compiler: install g++ 12 or later, and load it again")
        arrays = arrays_for(self.inputs, inputs)
        with self._lock:
            return self._runner.run(arrays)

    def reset(self) -> None:
        """Makes the state what it was before the first run."""
        with self._lock:
            if self._runner is not None:
                self._runner.reset()

    def _with(self, options: Options, *left_out: str) -> dict[str, Any]:
        """Returns `options` over those of `load`, whose threads and device are only for its own target."""
        own_target = self._options.get("target")
        for_another_board = options.get("target", own_target) not in (own_target, "host")
        if for_another_board:
            left_out += ("threads", *_FOR_A_DEVICE)
        inherited = {name: value for name, value in self._options.items() if name not in left_out}
        return {**inherited, **options}

    def inspect(self, **options: Option) -> dict[str, Any]:
        return _command.inspect(self.path, **self._with(options, *_FOR_A_DEVICE))

    def bench(self, **options: Option) -> dict[str, Any]:
        return _command.bench(self.path, **self._with(options))

    def export(self, folder: File, **options: Option) -> Path:
        return _command.export(self.path, folder, **self._with(options, "threads", *_FOR_A_DEVICE))

    def compare(
        self, *samples: Inputs, tolerance: float | str | None = None, **options: Option
    ) -> Comparison:
        """It loads the model once more, so this one keeps its state."""
        return compare(self.path, *samples, tolerance=tolerance, **self._with(options))

    def __repr__(self) -> str:
        return f"<ingot.Model {self.path.name!r}, inputs={self.inputs}, outputs={self.outputs}>"


def load(path: File, **options: Option) -> Model:
    """Compiles a .tflite or .onnx file, or finds it in the cache. The options are flags of `ingot run`."""
    return Model(path, options)


def compare(
    path: File, *samples: Inputs, tolerance: float | str | None = None, **options: Option
) -> Comparison:
    """Runs the samples in order on ingot, and on LiteRT or ONNX Runtime, until an output differs.

    `tolerance` is the largest error of an element, or a percentage such as "0.5%" of the peer's largest
    value. Without it integers must be equal, and floats within 0.01%.
    """
    return compare_with_peer(Model(path, options), options, samples, tolerance)
