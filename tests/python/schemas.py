"""Walks the formats' own schemas, and prints each option that the importers neither read nor refuse.

schemas.py onnx INGOT
schemas.py tflite INGOT FOLDER_OF_MODELS...

An option counts as read if changing it in some valid model changes the header, or brings a refusal.
It needs the packages of `scripts/setup.sh peers`.
"""

import copy
import inspect
import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TRIES = 100  # models for each option

# Why an option cannot change a result that ingot gives.
REASONS = {
    "it is for training": "BatchNormalization.momentum Dropout.ratio Dropout.seed",
    "it is for 8-bit floats, which are refused": "Cast.round_mode Cast.saturate QuantizeLinear.saturate",
    "an operand's shape says the same": """Conv.kernel_shape ConvInteger.kernel_shape
        ConvTranspose.kernel_shape QLinearConv.kernel_shape GRU.hidden_size LSTM.hidden_size RNN.hidden_size
        DequantizeLinear.block_size QuantizeLinear.block_size DEPTHWISE_CONV_2D.depthMultiplier
        PACK.valuesCount RESHAPE.newShape SPLIT_V.numSplits UNPACK.num""",
    "the output's type says the same": """ARG_MAX.outputType ARG_MIN.outputType SHAPE.outType
        DequantizeLinear.output_dtype QuantizeLinear.output_dtype""",
    "ingot's sums are within the bound of any precision": """Attention.softmax_precision
        GroupNormalization.stash_type LayerNormalization.stash_type RMSNormalization.stash_type""",
    "it is for a form that is refused": """Resize.extrapolation_value
        Model.externalBuffers Model.externalBufferGroups Operator.builtinOptions2 Operator.builtinOptions2Type
        Operator.largeCustomOptionsSize Tensor.variantTensors""",
    "only activations that no node test has take it": """GRU.activation_alpha GRU.activation_beta
        LSTM.activation_alpha LSTM.activation_beta RNN.activation_alpha RNN.activation_beta""",
    "it has one possible value": "Operator.customOptionsFormat",
    "a sorted result is right for both values": "TopK.sorted",
    "it is read as ReduceSum's is, but no node test shows it": "ReduceLogSumExp.noop_with_empty_axes",
    "TFLite's kernels do not read it": """Model.description Model.metadata Model.metadataBuffer
        Model.signatureDefs Operator.debugMetadataIndex Operator.mutatingVariableInputs OperatorCode.version
        QuantizationParameters.max QuantizationParameters.min SubGraph.debugMetadataIndex SubGraph.name
        Tensor.hasRank""",
}
HARMLESS = " ".join(REASONS.values()).split()


class Importer:
    def __init__(self, command, extension):
        self.command = command
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name) / f"model.{extension}"

    def __call__(self, content):
        """The header without its digest of the file, which every option changes, or None for a refusal."""
        self.path.write_bytes(content)
        words = [self.command, "compile", self.path, "-o", "/dev/stdout"]
        result = subprocess.run(words, capture_output=True, check=False)
        assert result.returncode in (0, 1), result.stderr
        return re.sub(rb"source = 0x\w+", b"", result.stdout) if result.returncode == 0 else None


class Findings:
    def __init__(self):
        self.noticed = set()
        self.tries = Counter()
        self.faults = []

    def wants(self, option):
        return option not in self.noticed and self.tries[option] < (1 if option in HARMLESS else TRIES)

    def record(self, option, header, changed_headers):
        self.tries[option] += 1
        if any(changed != header for changed in changed_headers):
            self.noticed.add(option)

    def report(self):
        unread = sorted(set(self.tries) - self.noticed - set(HARMLESS))
        for line in [*self.faults, *(f"{option} is neither read nor refused" for option in unread)]:
            print(line)
        print(len(self.tries), "options")


def other_attributes(onnx, name, kind, value):
    """Values other than `value`, which is None if the attribute has none."""
    kinds = onnx.AttributeProto
    if kind == kinds.INT:
        values = [0, 1, 2] if value is None else [value + 1, int(not value), onnx.TensorProto.FLOAT16]
    elif kind == kinds.FLOAT:
        values = [(value or 0) + 0.5]
    elif kind in (kinds.INTS, kinds.FLOATS):
        one = 1 if kind == kinds.INTS else 1.0
        values = [[item + one for item in value or [0, 0]], [one]]
    else:
        values = [[b"other"] if kind == kinds.STRINGS else b"other"]
    return [onnx.helper.make_attribute(name, other) for other in values]


def with_attribute(model, attribute):
    changed = copy.deepcopy(model)
    node = changed.graph.node[0]
    kept = [old for old in node.attribute if old.name != attribute.name]
    del node.attribute[:]
    node.attribute.extend([*kept, attribute])
    return changed.SerializeToString()


def with_constant_integers(onnx, case):
    """The case's model. Its later int64 inputs, which tend to decide shapes, are constants."""
    model = copy.deepcopy(case.model)
    for value, array in list(zip(model.graph.input, case.data_sets[0][0], strict=False))[1:]:
        if getattr(array, "dtype", None) == "int64" or value.name == "scales":
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, value.name))
    return model


def walk_onnx(command):
    import onnx
    from onnx.backend.test.case import node as node_cases

    compiled, findings = Importer(command, "onnx"), Findings()
    newest = int(re.search(r"newest_opset = (\d+)", (ROOT / "tools/onnx/importer.cpp").read_text())[1])
    assert onnx.defs.onnx_opset_version() == newest
    for case in node_cases.collect_testcases(None):
        nodes = case.model.graph.node
        if len(nodes) != 1 or nodes[0].domain or not case.data_sets:
            continue
        schema = onnx.defs.get_schema(nodes[0].op_type, case.model.opset_import[0].version)
        options = {f"{schema.name}.{name}": one for name, one in schema.attributes.items()}
        if not any(map(findings.wants, options)):
            continue
        model = with_constant_integers(onnx, case)
        if (header := compiled(model.SerializeToString())) is None:
            continue
        given = {attribute.name: attribute for attribute in nodes[0].attribute}
        for option, declared in options.items():
            if not findings.wants(option):
                continue
            present = given.get(declared.name, declared.default_value)
            value = onnx.helper.get_attribute_value(present) if present.type else None
            others = other_attributes(onnx, declared.name, int(declared.type), value)
            findings.record(option, header, (compiled(with_attribute(model, other)) for other in others))
            if (
                present.type
                and declared.name not in given
                and compiled(with_attribute(model, present)) != header
            ):
                findings.faults.append(f"{option} at its default changes the import of {case.name}")
    findings.report()


def other_values(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value + 1, value + 2, int(not value)]
    if isinstance(value, float):
        return [value + 0.5]
    return [value + b"2"] if isinstance(value, bytes) else [[1], [7, 7]]


def fields_of(table):
    return [name for name in inspect.signature(type(table)).parameters if name != "self"]


def unread_core_fields(schema):
    """Those of the tables outside the operators' options. In both schemas, a field's place is its number."""
    ours = (ROOT / "tools/tflite/schema.fbs").read_text()
    tables = {
        "Model": "File",
        "SubGraph": "Graph",
        "OperatorCode": "OperatorKind",
        "QuantizationParameters": "Scaling",
    }
    for theirs, table in (tables | {name: name for name in ("Tensor", "Operator", "Buffer")}).items():
        read = []
        for field in re.search(rf"table {table} {{(.*?)}}", ours, re.S)[1].split(";")[:-1]:
            read += ["deprecated" not in field] * (
                2 if field.endswith((": Options", ": ScalingDetails")) else 1
            )
        for place, name in enumerate(fields_of(getattr(schema, f"{theirs}T")())):
            if not (place < len(read) and read[place]):
                yield f"{theirs}.{name}"


def walk_tflite(command, *folders):
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    def packed(model):
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return builder.Output()

    def with_field(model, table, name, value):
        old = getattr(table, name)
        setattr(table, name, value)
        content = packed(model)
        setattr(table, name, old)
        return content

    compiled, findings = Importer(command, "tflite"), Findings()
    names = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
    files = [file for folder in folders for file in sorted(Path(folder).glob("*/model.tflite"))]
    for file in (file for file in files if file.stat().st_size < 50_000):
        model, options, header = schema.ModelT.InitFromPackedBuf(file.read_bytes()), {}, b""
        for operator in (operator for graph in model.subgraphs for operator in graph.operators or []):
            code = model.operatorCodes[operator.opcodeIndex]
            kind = names[max(code.builtinCode, code.deprecatedBuiltinCode)]
            for table in filter(None, [operator.builtinOptions, operator.builtinOptions2]):
                options |= {f"{kind}.{name}": (table, name) for name in fields_of(table)}
        for option, (table, name) in options.items():
            if option in findings.noticed or (option in HARMLESS and option in findings.tries):
                continue
            if not (header := header or compiled(packed(model))):
                break
            others = other_values(getattr(table, name))
            findings.record(
                option, header, (compiled(with_field(model, table, name, other)) for other in others)
            )
    for option in unread_core_fields(schema):
        findings.record(option, b"", [])
    findings.report()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"onnx": walk_onnx, "tflite": walk_tflite}[sys.argv[1]](*sys.argv[2:])
