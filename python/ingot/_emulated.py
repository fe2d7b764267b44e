"""Runs a model on another target, through `ingot run` and QEMU."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ingot._command import Error, File, Options, call
from ingot._ports import Array


def save_steps(folder: Path, steps: Sequence[Sequence[Array]]) -> Options:
    """Writes the inputs of several inferences, and returns the options that read them."""
    files = [folder / f"input{index}.npy" for index in range(len(steps[0]))]
    for file, arrays in zip(files, zip(*steps, strict=True), strict=True):
        if len({array.shape for array in arrays}) > 1:
            raise Error("under QEMU, the inputs of a model with state must keep their lengths until a reset")
        np.save(file, np.stack(arrays))
    return {"data": files, "sequence": bool(files)}


class EmulatedRunner:
    """Each call starts QEMU afresh, so a model with state replays its inputs since the last reset."""

    def __init__(self, path: File, options: Options, output_count: int, has_state: bool) -> None:
        self._path = path
        self._options = options
        self._output_count = output_count
        self._has_state = has_state
        self._history: list[list[Array]] = []

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        steps = [*self._history, [array.copy() for array in arrays]]
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder) / f"output{index}.npy" for index in range(self._output_count)]
            reading = save_steps(Path(folder), steps) if arrays else {"iterations": len(steps)}
            writing: Options = {"write_outputs_to_file": files, "do_not_print_output": True}
            call("run", self._path, {**self._options, **reading, **writing})
            outputs = [np.array(np.load(file)[-1 if arrays else ...]) for file in files]
        if self._has_state:
            self._history = steps
        return outputs

    def reset(self) -> None:
        self._history = []
