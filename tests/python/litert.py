"""Runs a .tflite file on LiteRT's reference kernels. It needs the packages of `scripts/setup.sh peers`.

litert.py FOLDER...

Each folder has model.tflite and inputN.npy, whose first axis is the steps. It gets outputN.npy.
"""

import sys
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

for folder in map(Path, sys.argv[1:]):
    model = Interpreter(
        str(folder / "model.tflite"), experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    model.allocate_tensors()
    ports = model.get_input_details()
    steps = []
    for arrays in zip(*(np.load(folder / f"input{i}.npy") for i in range(len(ports))), strict=True):
        for port, array in zip(ports, arrays, strict=True):
            model.set_tensor(port["index"], np.asarray(array))
        model.invoke()
        steps.append([model.get_tensor(port["index"]) for port in model.get_output_details()])
    for i, results in enumerate(zip(*steps, strict=True)):
        np.save(folder / f"output{i}.npy", np.stack(results))
