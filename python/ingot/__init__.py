"""Runs, inspects, measures and exports .tflite and .onnx models with the `ingot` command.

    model = ingot.load("kws.tflite")
    (scores,) = model.run([features])

Each keyword argument is a flag of the command, with underscores for its hyphens.
"""

from ingot._command import Error, ModelWarning, Option, bench, export, inspect
from ingot._command import version as _version
from ingot._comparison import Comparison, Difference
from ingot._model import Model, compare, load
from ingot._ports import Inputs, Port

__all__ = [
    "Comparison",
    "Difference",
    "Error",
    "Inputs",
    "Model",
    "ModelWarning",
    "Option",
    "Port",
    "bench",
    "compare",
    "export",
    "inspect",
    "load",
]
__version__ = _version()
