"""Runs a model in this process, through the functions of tools/runner/library.cpp."""

import ctypes
import math
import os
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ingot._command import Error
from ingot._ports import Array, Port, lengths_for, real_part, without_lengths

_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "ingot_new": (ctypes.c_void_p, []),
    "ingot_delete": (None, [ctypes.c_void_p]),
    "ingot_prepare": (ctypes.c_char_p, [ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t]),
    "ingot_input": (ctypes.c_void_p, [ctypes.c_void_p, ctypes.c_size_t]),
    "ingot_output": (ctypes.c_void_p, [ctypes.c_void_p, ctypes.c_size_t]),
    "ingot_run": (ctypes.c_char_p, [ctypes.c_void_p]),
    "ingot_reset": (None, [ctypes.c_void_p]),
}


def _view(address: int, port: Port) -> Array:
    memory = (ctypes.c_char * (math.prod(port.shape) * port.dtype.itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), port.dtype).reshape(port.shape)


def _delete(library: ctypes.CDLL, instance: int, owner: int) -> None:
    if os.getpid() == owner:  # a forked process lacks the threads that this would wait for
        library.ingot_delete(instance)


class HostRunner:
    def __init__(
        self, name: str, built: dict[str, Any], weights: Path, inputs: list[Port], outputs: list[Port]
    ) -> None:
        self._name = name
        try:
            self._library = library = ctypes.CDLL(built["library"])
        except OSError as error:
            raise Error(f"{name}: Python cannot load the compiled model: {error}") from error
        for function, (result, parameters) in _SIGNATURES.items():
            getattr(library, function).restype = result
            getattr(library, function).argtypes = parameters
        self._instance = instance = library.ingot_new()
        # At exit another thread may still be running the model.
        weakref.finalize(self, _delete, library, instance, os.getpid()).atexit = False
        self._words = (ctypes.c_char_p * len(built["words"]))(*map(os.fsencode, built["words"]))
        with weights.open("rb") as file:
            self._check(library.ingot_prepare(instance, file.fileno(), self._words, len(self._words)))

        self._input_ports = inputs
        self._output_ports = without_lengths(outputs)
        self._inputs = [_view(library.ingot_input(instance, i), port) for i, port in enumerate(inputs)]
        self._outputs = [_view(library.ingot_output(instance, i), port) for i, port in enumerate(outputs)]
        self._has_lengths = any(port.range[1] >= 0 for port in [*inputs, *outputs])

    def _check(self, failure: bytes | None) -> None:
        if failure is not None:
            raise Error(f"{self._name}: {failure.decode(errors='replace')}")

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        if self._has_lengths:
            return self._run_with_lengths(arrays)
        for view, array in zip(self._inputs, arrays, strict=True):
            view[...] = array
        self._check(self._library.ingot_run(self._instance))
        return [view.copy() for view in self._outputs]

    def _run_with_lengths(self, arrays: Sequence[Array]) -> list[Array]:
        for view, length in zip(
            self._inputs[len(arrays) :], lengths_for(self._input_ports, arrays), strict=True
        ):
            view[...] = length
        for view, array in zip(self._inputs, arrays, strict=False):
            view[tuple(slice(size) for size in array.shape)] = array
        self._check(self._library.ingot_run(self._instance))
        views = zip(self._output_ports, self._outputs, strict=False)
        return [np.array(real_part(port, view, self._outputs)) for port, view in views]

    def reset(self) -> None:
        self._library.ingot_reset(self._instance)
