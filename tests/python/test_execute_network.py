"""`ingot run` with ExecuteNetwork's command line. tests/tool checks what needs no compiled model."""

import json
import re

import numpy as np
import pytest

from helpers import DIGITS, DRAWINGS, ROOT, compile_cpp, listed, output_of
from tflite_builder import Builder

SEVEN = DRAWINGS / "7.npy"
ODD = 'größe "x" {a|b} <c> \\ ??/ \u202e */'


@pytest.fixture(scope="module")
def two_by_two(tmp_path_factory):
    """Gives relu(a - b) and a - b + 10 over an open batch. The second subgraph is a ReLU."""
    b = Builder()
    inputs = [b.input([1, 2], name=name, open_dims=[-1, 2]) for name in ("a", ODD)]
    differences = [b.operator("SUB", inputs, [b.tensor([])]) for _ in range(2)]
    rectified = b.operator("RELU", differences[:1], [b.tensor([], name="y:0")])
    shifted = b.operator("ADD", [differences[1], b.constant([10])], [b.tensor([], name=ODD + "!")])
    relu = {"kind": 2, "inputs": [0], "outputs": [1]}
    tensors = [{"dims": [3], "name": "x"}, {"name": "second"}]
    b.file["graphs"].append({"tensors": tensors, "inputs": [0], "outputs": [1], "operators": [relu]})
    return b.write(tmp_path_factory.mktemp("two"), rectified, shifted)


def texts(folder, *contents):
    for index, content in enumerate(contents):
        (folder / f"in{index}.txt").write_text(content)
    return listed(folder / f"in{index}.txt" for index in range(len(contents)))


def test_a_typical_call_with_names_that_order_the_files(ingot, two_by_two, tmp_path):
    outputs = [tmp_path / "first.txt", tmp_path / "second.npy"]
    words = [
        "run",
        "-c",
        "GpuFsa,CpuAcc",
        "-c",
        "CpuRef",
        "-m",
        two_by_two,
        "-d",
        texts(tmp_path, "1,2", "5 1"),
    ]
    result = ingot(*words, "-i", f"{ODD}, a", "-o", f"{ODD}!,y:0", "-w", listed(outputs))
    assert result.stdout == f"{ODD}!: 14.000000 9.000000 \ny:0: 4.000000 0.000000 \n"
    assert outputs[0].read_text() == f"{ODD}!, Float32 : 14 9 "
    assert np.load(outputs[1]).tolist() == [[4, 0]]
    assert re.search(r"^Info: Inference time: \d+\.\d\d ms$", result.stderr, re.MULTILINE)

    again = ingot(*words, "-N", "-o", f"{ODD}!", "-C", outputs[0]).stdout
    assert again.endswith("root mean square error: 5.83095, largest error: 8 at element 0\n")
    assert "no input 'c'; it has 'a', " in ingot.refusal("run", two_by_two, "-i", "a,c")
    assert "every input or none" in ingot.refusal("run", two_by_two, "-i", "a")
    assert "no output 'z'" in ingot.refusal("run", two_by_two, "-o", "z")


def test_iterations_on_threads_and_the_threshold(ingot, two_by_two, tmp_path):
    words = ["run", two_by_two, "-o", "y:0", "-d", texts(tmp_path, "1 2", "0 0", "3 4", "0 0"), "-I", 5]
    expected = ["y:0: 1.000000 2.000000 ", "y:0: 3.000000 4.000000 "] * 3
    assert ingot(*words, "-P", 3, "-r", 60000).stdout.splitlines() == expected[:5]
    assert "threshold time of 1e-09 ms was exceeded" in ingot(*words, "-r", "1e-9", status=1).stderr
    assert "takes one set" in ingot.refusal(*words, "-R", status=2)


def test_shapes_and_subgraphs(ingot, two_by_two, tmp_path):
    files = texts(tmp_path, "1 2 3 4", "1 1")
    printed = ingot("run", two_by_two, "-i", f"a,{ODD}", "-s", "2,2:1,2", "-d", files, "-o", "y:0").stdout
    assert printed.split() == ["y:0:", "0.000000", "1.000000", "2.000000", "3.000000"]
    assert "fixes it as [?,2]" in ingot.refusal("run", two_by_two, "-s", "2,3:1,2")
    assert ingot("run", two_by_two, "-x", 1, "-d", texts(tmp_path, "-1 0 1")).stdout.startswith("second: 0.0")
    assert "no subgraph 2" in ingot.refusal("run", two_by_two, "-x", 2)


def test_every_layer_is_printed_or_saved(ingot, two_by_two, tmp_path):
    words = ["run", two_by_two, "-N", "-d", texts(tmp_path, "1 2", "5 1"), "-p", "-F"]
    printed = ingot(*words, TMPDIR=tmp_path).stdout
    layers = {layer["layerName"]: layer for layer in map(json.loads, printed.splitlines())}
    assert {name: layer["data"] for name, layer in layers.items()} == {
        "sub0": [[-4, 1]],
        "sub1": [[-4, 1]],
        "relu2": [[0, 1]],
        "add3": [[6, 11]],
    }
    assert (layers["add3"]["shape"], layers["add3"]["min"], layers["add3"]["max"]) == ([1, 2], 6, 11)
    assert json.loads((tmp_path / "ArmNNIntermediateLayerOutputs/relu2.txt").read_text()) == layers["relu2"]


def test_names_stay_text_in_dot_json_and_cpp(ingot, two_by_two, tmp_path):
    dot = ingot("inspect", two_by_two, "--dot").stdout
    assert "Fused : Activation relu2" in dot
    drawn = json.loads(output_of("dot", "-Tjson", input=dot))
    lines = [op["text"] for node in drawn["objects"] for op in node["_ldraw_"] if "text" in op]
    assert f"LayerName : {ODD}" in lines
    assert len(drawn["objects"]) == 7

    model = tmp_path / "copy.tflite"
    model.write_bytes(two_by_two.read_bytes())
    capture = tmp_path / "capture.bin"
    ingot("run", model, "-v", "-a", "-g", "--timeline-profiling", "-j", capture)
    assert (tmp_path / "copy.dot").read_text() == dot
    assert f"{ODD}_2" in json.loads(ingot("timeline", capture, "--format", "json").stdout)["ArmNN"]
    assert json.loads(ingot("inspect", model, "--json").stdout)["inputs"][1]["name"] == ODD

    ingot("compile", model, "-o", tmp_path / "odd.hpp")
    (tmp_path / "user.cpp").write_text('#include "odd.hpp"\n')
    compile_cpp(tmp_path / "user.cpp", "-fsyntax-only", "-Wall", "-Wextra", "-Werror")


def test_fallbacks_are_reported_and_a_layer_can_be_pinned(ingot, tmp_path):
    b = Builder()
    y = b.input([1, 1, 1, 2])
    for _ in range(2):
        y = b.operator("FLOOR", [y], [b.tensor([])])
    model = b.write(tmp_path, b.operator("RELU", [y], [b.tensor([])]))
    report = json.loads(ingot("inspect", model, "--json").stdout)
    assert [step["backend"] for step in report["steps"]] == ["CpuRef", "CpuRef", "CpuAcc"]
    assert [(one["node"], one["backend"]) for one in report["warnings"]] == [
        ("floor0", "CpuAcc"),
        ("floor1", "CpuAcc"),
    ]
    warning = "node `floor1` (Floor): CpuAcc does not take it: it has no kernel for this function"
    assert warning in ingot("inspect", model).stdout
    assert warning in ingot("run", model).stderr

    errors = ingot.refusal("run", model, "-c", "CpuAcc")
    assert errors.count("no backend takes it; CpuAcc: it has no kernel for this function") == 2
    pinned = json.loads(ingot("inspect", model, "--json", "--pin", "relu2=CpuRef").stdout)
    assert pinned["steps"][2]["backend"] == "CpuRef"
    assert "no layer 'relu'" in ingot.refusal("run", model, "--pin", "relu=CpuRef")


def test_a_comparison_of_backends_names_the_first_layer_that_differs(ingot, tmp_path):
    assert ingot("run", DIGITS, "-d", SEVEN, "-N", "-B", "CpuRef").stdout == (
        "Against CpuRef, output 'Identity': root mean square error: 0, largest error: 0\nNo layer differs.\n"
    )
    b = Builder()
    rectified = b.operator("RELU", [b.input([64])], [b.tensor([])])
    shaped = b.operator("RESHAPE", [rectified, b.constant([1, 64], "int32")], [b.tensor([])])
    model = b.write(tmp_path, b.operator("SOFTMAX", [shaped], [b.tensor([], name="y")], "Softmax", beta=1))
    np.save(tmp_path / "x.npy", np.linspace(-1, 5, 64, dtype=np.float32))
    lines = ingot("run", model, "-d", tmp_path / "x.npy", "-N", "-B", "CpuRef").stdout.splitlines()
    assert 0 < float(re.search(r"square error: (\S+),", lines[0])[1]) < 1e-6
    assert lines[1].startswith("First layer that differs: softmax2 (Softmax, CpuAcc against CpuRef)")
    assert "as rounding explains" in lines[2]


def test_the_internal_profilers_json(ingot):
    words = ["run", DIGITS, "-N", "-e", "-I", 3]
    root = json.loads(ingot(*words, "--output-network-details").stdout)["ArmNN"]
    assert list(root) == ["layer_details", "inference_measurements_#1"]
    execute = root["inference_measurements_#1"]["Execute_#2"]
    steps = [event for key, event in execute.items() if "Workload" in key]
    assert (
        len(steps)
        == len(root["layer_details"])
        == len(json.loads(ingot("inspect", DIGITS, "--json").stdout)["steps"])
    )
    durations = np.array([list(step.values())[1]["raw"] for step in steps])
    assert (durations.sum(axis=0) > 0).all()
    assert (durations.sum(axis=0) <= np.array(execute["Wall clock time_#2"]["raw"]) + 1e-6).all()
    assert list(json.loads(ingot(*words, "--output-network-details-only").stdout)["ArmNN"]) == [
        "layer_details"
    ]


def test_captures(ingot, tmp_path):
    outgoing, incoming = tmp_path / "out.bin", tmp_path / "in.bin"
    words = ["run", DIGITS, "-I", 4, "-a", "-g", "-j", outgoing, "-k", incoming]
    ingot(*words, "--timeline-profiling", "-u", 20000, "-P", 2)
    report = json.loads(ingot("timeline", outgoing, "--format", "json").stdout)
    assert all(
        len(layer["raw"]) == 4 and layer["backendId"] == "CpuAcc" for layer in report["ArmNN"].values()
    )
    assert sum(sample["values"]["Inferences run"] for sample in report["counters"]) == 4
    trace = json.loads(ingot("timeline", outgoing, "--format", "perfetto").stdout)["traceEvents"]
    assert len({event["tid"] for event in trace if event["name"] == "inference"}) == 2
    assert np.frombuffer(incoming.read_bytes()[:20], "<u4").tolist() == [0x10000, 0, 0x40000, 14, 20000]

    (tmp_path / "cut.bin").write_bytes(outgoing.read_bytes()[:3000])
    cut = ingot("timeline", tmp_path / "cut.bin", status=1)
    assert "name = conv1 type = layer" in cut.stdout
    assert "ends at byte 3000" in cut.stderr
    assert "not a profiling capture" in ingot.refusal("timeline", DIGITS)

    ingot(*words)
    assert "no network's timeline" in ingot("timeline", outgoing).stderr


NOTED = [
    "--infer-output-shape",
    "--parse-unsupported",
    "--fp16-turbo-mode",
    "--enable-fast-math",
    "--bf16-turbo-mode",
    "--import-inputs-if-aligned",
    "--save-cached-network",
    "--cached-network-filepath=x",
    "--tuning-path=x",
    "--tuning-level=2",
    "--MLGOTuningFilePath=x",
    "--model-format=tflite-binary",
    "--input-type=float",
    "--output-type=float",
    "--concurrent",
    "--tflite-executor=delegate",
    "--counter-capture-period=150",
]


def test_harmless_flags_get_a_note_and_change_nothing(ingot):
    result = ingot("run", DIGITS, "-d", SEVEN, "-R", *NOTED)
    assert result.stdout == ingot("run", DIGITS, "-d", SEVEN).stdout
    for flag in NOTED:
        assert f"note: {flag.split('=')[0]} " in result.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-A", "--compare-with-tflite (-A) is not supported"),
        ("-b .", "--dynamic-backends-path"),
        ("--serialize-to-armnn", "--serialize-to-armnn"),
        ("-T tflite", "--tflite-executor"),
        ("-T other", "--tflite-executor"),
        ("-a", "opens no socket"),
        ("-j x.bin", "--enable-external-profiling"),
        ("--timeline-profiling", "--enable-external-profiling"),
        ("-a -j x.bin --file-format text", "--file-format"),
        ("--output-network-details", "--event-based-profiling"),
        ("--infer-output-shape --allow-expanded-dims", "excludes"),
        ("--bf16-turbo-mode", "--enable-fast-math"),
        ("-i image -s 1,8,8,1:2", "-s gives 2 shapes"),
        ("-s 1,8,,1", "-s takes shapes"),
        ("-s 1,0", "each 1 or more"),
        ("-r -1", "--threshold-time"),
        ("-r nan", "--threshold-time"),
        ("-r 5 --target armv7", "is for the host"),
        ("-I 0", "--iterations"),
        ("-I -1", "--iterations"),
        ("-B Tpu", "'Tpu' is no backend"),
        ("--pin conv1", "NODE=BACKEND"),
        ("-m other.tflite", "--model-path"),
        ("--image-range 0,1", "need an image"),
        ("--image-std 0", "cannot be 0"),
    ],
)
def test_other_flags_are_refused_by_name(fresh_ingot, words, cause):
    assert cause in fresh_ingot.refusal("run", DIGITS, *words.split(), status=2)
    assert not fresh_ingot.cache.exists()


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[A-Za-z][\w-]+", text))


def test_the_docs_list_every_flag(ingot):
    documented = flags_in(" ".join(page.read_text() for page in (ROOT / "docs").glob("*.md")))
    assert flags_in(ingot("run", "--help").stdout) <= documented


def test_every_flag_of_execute_network_is_known(ingot, shared):
    rows = re.findall(
        r"^\| *(-\w)? *\| (--[\w-]+) \|", (shared / "armnn/execute-network.md").read_text(), re.MULTILINE
    )
    assert len(rows) > 50
    usage = ingot("run", "--help").stdout
    assert not [long for short, long in rows if (f"{short},{long}" if short else long) not in usage]
