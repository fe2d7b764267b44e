"""Runs a .tflite file on TFLite Micro. It takes the folders that litert.py does."""

import sys
from pathlib import Path

import numpy as np
from tflite_micro.python.tflite_micro import runtime

for folder in map(Path, sys.argv[1:]):
    model = runtime.Interpreter.from_file(str(folder / "model.tflite"), arena_size=1 << 22)
    steps = []
    for arrays in zip(*map(np.load, sorted(folder.glob("input*.npy"))), strict=True):
        for index, array in enumerate(arrays):
            model.set_input(array, index)
        model.invoke()
        steps.append(model.get_output(0).copy())
    np.save(folder / "output0.npy", np.stack(steps))
