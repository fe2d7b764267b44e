"""Runs .onnx files on ONNX Runtime. It needs the packages of `scripts/setup.sh peers`.

onnx_runtime.py FOLDER...

Each folder has model.onnx and inputsN.npz, and gets outputsN.npz. Its ties.json maps outputs to the inputs
that take them in the next step.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.log_severity_level = 3
for folder in map(Path, sys.argv[1:]):
    print(folder.name, file=sys.stderr)
    model = onnx.load(folder / "model.onnx")
    names = [output.name for output in model.graph.output]
    for output in model.graph.output:
        output.ClearField("type")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    ties = json.loads((folder / "ties.json").read_text())
    state = {}
    for step in range(len(list(folder.glob("inputs*.npz")))):
        inputs = dict(np.load(folder / f"inputs{step}.npz")) | state
        outputs = dict(zip(names, session.run(None, inputs), strict=True))
        state = {name: outputs.pop(output) for output, name in ties.items()}
        np.savez(folder / f"outputs{step}.npz", *outputs.values())
