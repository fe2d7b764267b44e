"""Writes small .tflite files, valid or not, with flatc and the importer's schema."""

import json
import re
from contextlib import contextmanager

import numpy as np

from helpers import ROOT, output_of

NAMES = re.findall(r"\b[A-Z][A-Z0-9_]+\b", (ROOT / "tools/tflite/names.cpp").read_text())
SCHEMA = (ROOT / "tools/tflite/schema.fbs").read_text()
ELEMENTS = {"float32": 0, "float16": 1, "int32": 2, "uint8": 3, "int64": 4, "bool": 6, "int16": 7, "int8": 9}
ELEMENTS |= {"complex64": 8, "uint64": 12, "resource": 13, "uint32": 15}


class Builder:
    def __init__(self):
        self.graph = {"tensors": [], "inputs": [], "outputs": [], "operators": []}
        self.file = {"version": 3, "kinds": [], "graphs": [self.graph], "buffers": [{}]}
        self.schema = SCHEMA

    @contextmanager
    def subgraph(self):
        """Gives the list of its outputs."""
        main, self.graph = self.graph, {key: [] for key in self.graph}
        self.file["graphs"].append(self.graph)
        yield self.graph["outputs"]
        self.graph = main

    def tensor(self, dims, dtype="float32", scales=None, zero_point=0, **fields):
        if scales:
            fields["scaling"] = {"scales": scales, "zero_points": [zero_point] * len(scales)}
        self.graph["tensors"].append({"dims": list(dims), "element": ELEMENTS[dtype], **fields})
        return len(self.graph["tensors"]) - 1

    def input(self, dims, **fields):
        self.graph["inputs"].append(self.tensor(dims, **fields))
        return self.graph["inputs"][-1]

    def constant(self, values, dtype="float32", **fields):
        array = np.asarray(values, dtype)
        self.file["buffers"].append({"data": list(array.tobytes())})
        return self.tensor(array.shape, dtype, buffer=len(self.file["buffers"]) - 1, **fields)

    def operator(self, name, /, inputs, outputs, table=None, custom_name="", **options):
        self.file["kinds"].append({"code": NAMES.index(name), "custom_name": custom_name})
        operator = {"kind": len(self.file["kinds"]) - 1, "inputs": inputs, "outputs": outputs}
        if table:
            operator |= {"options_type": table, "options": options}
        self.graph["operators"].append(operator)
        return outputs[0] if outputs else None

    def custom(self, name, inputs, outputs, **options):
        self.operator("CUSTOM", inputs, outputs, custom_name=name)
        self.graph["operators"][-1]["custom_options"] = options
        self.schema = SCHEMA.replace("custom_options: [ubyte]", "custom_options: [ubyte] (flexbuffer)")

    def write(self, folder, *outputs):
        self.graph["outputs"] = list(outputs)
        source = folder / "model.json"
        source.write_text(json.dumps(self.file))
        (schema := folder / "schema.fbs").write_text(self.schema)
        output_of("flatc", "-b", "-o", folder, schema, source)
        schema.unlink()
        return (folder / "model.bin").rename(folder / "model.tflite")


def dense_model(folder, weights, name="x", activation=0):
    """A .tflite file of one float layer."""
    folder.mkdir(parents=True, exist_ok=True)
    b = Builder()
    units, depth = np.shape(weights)
    operands = [b.input([1, depth], name=name), b.constant(weights)]
    return b.write(
        folder,
        b.operator(
            "FULLY_CONNECTED", operands, [b.tensor([1, units], name="y")], "Dense", activation=activation
        ),
    )
