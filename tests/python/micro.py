"""Runs a .tflite file on TFLite Micro. It takes the folders that litert.py does."""

import contextlib
import sys
from pathlib import Path

import numpy as np
from ai_edge_litert.schema_py_generated import Model
from tflite_micro.python.tflite_micro import runtime

for folder in map(Path, sys.argv[1:]):
    model = runtime.Interpreter.from_file(str(folder / "model.tflite"), arena_size=1 << 22)
    outputs = Model.GetRootAs((folder / "model.tflite").read_bytes()).Subgraphs(0).OutputsLength()
    steps = []
    for arrays in zip(*map(np.load, sorted(folder.glob("input*.npy"))), strict=True):
        for index, array in enumerate(arrays):
            model.set_input(array, index)
        # A strided CIRCULAR_BUFFER ends most inferences with a status of its own.
        with contextlib.suppress(*[RuntimeError] * folder.name.startswith("strided")):
            model.invoke()
        steps.append([model.get_output(i).copy() for i in range(outputs)])
    for i, results in enumerate(zip(*steps, strict=True)):
        np.save(folder / f"output{i}.npy", np.stack(results))
