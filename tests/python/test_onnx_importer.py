"""ONNX files, and the flags that shape a model's edges."""

import random
import re

import numpy as np
import pytest

from helpers import ROOT
from onnx_builder import OnnxBuilder, declared, onnx


def run(ingot, model, x, *flags):
    np.save(model.parent / "x.npy", np.asarray(x, np.float32))
    ingot("run", model, "-d", model.parent / "x.npy", "-w", model.parent / "y.npy", *flags)
    return np.load(model.parent / "y.npy")


def refusal(ingot, model, *flags):
    message = ingot.refusal("compile", model, "-o", model.with_suffix(".hpp"), *flags)
    assert not model.with_suffix(".hpp").exists()
    return message


def with_external_data(folder, **entries):
    b = OnnxBuilder()
    y = b("Add", b.input(["batch", "length", 2]), np.zeros(2))
    b.constants[0].ClearField("raw_data")
    b.constants[0].data_location = onnx.TensorProto.EXTERNAL
    for key, value in entries.items():
        b.constants[0].external_data.add(key=key, value=str(value))
    (folder / "weights.bin").write_bytes(np.array([9, 1, 2], np.float32).tobytes())
    return b.write(folder, y)


def test_external_data_and_open_dimensions(ingot, tmp_path):
    model = with_external_data(tmp_path, location="weights.bin", offset=4, length=8)
    assert "dimension 1 is open; give the input's shape with -s" in refusal(ingot, model)
    assert "the model fixes it as [?,?,2]" in refusal(ingot, model, "-s", "1,3,5")
    assert run(ingot, model, np.ones((2, 3, 2))).tolist() == [[[2, 3]] * 3] * 2


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"location": "../weights.bin"}, "outside the model's folder"),
        ({"location": "/weights.bin"}, "outside the model's folder"),
        ({"location": "..\0"}, "outside the model's folder"),
        ({"location": "missing.bin"}, "cannot be read"),
        ({"location": "weights.bin", "offset": 8}, "cut short"),
        ({"location": "weights.bin", "offset": "many"}, "no valid offset"),
    ],
)
def test_bad_external_data_is_refused(ingot, tmp_path, entries, cause):
    assert cause in refusal(ingot, with_external_data(tmp_path, **entries), "-s", "1,1,2")


@pytest.mark.parametrize("command", ["compile", "build", "weights", "run"])
def test_no_command_overwrites_a_file_that_the_model_is_made_from(ingot, tmp_path, command):
    model = with_external_data(tmp_path, location="weights.bin", offset=4, length=8)
    ingot("weights", model, "-s", "1,1,2", "-o", tmp_path / "stored")
    (tmp_path / "layer.hpp").write_text("#pragma once\n")
    name = onnx.load(model, load_external_data=False).graph.input[0].name
    sized = ["-s", "1,1,2"]
    np.save(tmp_path / "x.npy", np.ones((1, 1, 2), np.float32))
    for file, flags in {
        "weights.bin": sized,
        "stored": [*sized, "--weights", tmp_path / "stored"],
        "layer.hpp": [*sized, "--include", tmp_path / "layer.hpp"],
        "x.npy": ["--fix", f"{name}={tmp_path / 'x.npy'}"],
    }.items():
        before = (tmp_path / file).read_bytes()
        message = ingot.refusal(command, model, *flags, "-w" if command == "run" else "-o", tmp_path / file)
        assert f"{file}: cannot write it: it is also an input" in message
        assert (tmp_path / file).read_bytes() == before


def test_a_link_cannot_lead_out_of_the_models_folder(ingot, tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "private.bin").write_bytes(bytes(8))
    (tmp_path / "inner/up").symlink_to(tmp_path)
    model = with_external_data(tmp_path / "inner", location="up/private.bin")
    assert "leads outside the model's folder" in refusal(ingot, model, "-s", "1,1,2")
    model = with_external_data(tmp_path / "inner", location="up/inner/weights.bin")
    ingot("compile", model, "-s", "1,1,2", "-o", tmp_path / "model.hpp")


def test_all_refusals_are_listed_with_their_nodes(ingot, tmp_path):
    b = OnnxBuilder()
    x = b.input([4])
    outputs = [b("Reshape", x, b.input([2], "int64"), name="fold"), b("Neg", b("RandomNormalLike", x))]
    lines = refusal(ingot, b.write(tmp_path, *outputs)).splitlines()[1:]
    assert len(lines) == 2
    assert all(word in lines[0] for word in ("Reshape", "must be a constant", "node 0 'fold'"))
    assert all(word in lines[1] for word in ("RandomNormalLike", "not supported", "node 1"))


@pytest.mark.parametrize(
    ("operator", "shape", "constants", "attributes"),
    [
        ("Conv", [1, 1, 4, 4], [np.ones((1, 1, 2, 2))], {"auto_pad": "SAME"}),
        ("DepthToSpace", [1, 4, 2, 2], [], {"mode": "crd", "blocksize": 2}),
        ("Gelu", [4], [], {"approximate": "sigmoid"}),
        ("RNN", [2, 1, 1], [np.ones((1, 1, 1))] * 2, {"direction": "backward"}),
        ("Resize", [4], [np.zeros(0), np.array([2.0])], {"nearest_mode": "round"}),
    ],
)
def test_an_unknown_word_in_an_attribute_is_refused(ingot, tmp_path, operator, shape, constants, attributes):
    b = OnnxBuilder()
    model = b.write(tmp_path, b(operator, b.input(shape), *constants, **attributes))
    name, word = next(iter(attributes.items()))
    assert f"{operator}: its {name} '{word}' is not supported" in refusal(ingot, model)


def test_a_tied_state_carries_over_and_a_fixed_input_is_gone(ingot, tmp_path):
    b = OnnxBuilder()
    state = b("Add", b.input([1], name="x"), b.input([1], name="before"), outputs=["after"])
    model = b.write(tmp_path, b("Mul", state, b.input([1], name="gain"), outputs=["y"]), state)
    flags = ["--tie", "after=before", "--fix", "gain=10", "--sequence"]
    assert run(ingot, model, [[1], [2], [3]], *flags).tolist() == [[10], [30], [60]]
    assert "no output 'later'; it has 'y', 'after'" in refusal(ingot, model, "--tie", "later=before")
    assert "no input 'loss'" in refusal(ingot, model, "--fix", "loss=1")
    assert "--fix" in refusal(ingot, model, "--fix", "gain=1 2")


def test_a_custom_operator_runs_the_users_layer(ingot, tmp_path):
    b = OnnxBuilder()
    model = b.write(tmp_path, b("Neg", b("RmsNorm", b.input([2, 2]), [1.0, 2.0], epsilon=0.5, domain="mine")))
    assert "--custom-op" in refusal(ingot, model)
    flags = ["--include", ROOT / "examples/custom_layer/rms_norm.hpp", "--custom-op"]
    assert "attribute 'alpha'" in refusal(ingot, model, *flags, "RmsNorm=RmsNorm<@alpha>")
    x = np.array([[3, 4], [-1, 0]])
    expected = -x / np.sqrt((x * x).mean(1, keepdims=True) + 0.5) * [1, 2]
    np.testing.assert_allclose(run(ingot, model, x, *flags, "RmsNorm=RmsNorm<@epsilon>"), expected, rtol=1e-5)


def test_damaged_bytes_never_crash_the_importer(ingot, tmp_path):
    b = OnnxBuilder()
    y = b("Conv", b.input([1, 2, 4, 4]), np.ones((2, 2, 1, 1)), pads=[1] * 4, strides=[1, 1], group=1)
    y = b("MaxPool", b("Slice", y, [1], [5], [2]), kernel_shape=[2, 2])
    model = b.write(
        tmp_path, b("Softmax", b("Reshape", b("Transpose", y, perm=[0, 2, 3, 1]), [3, -1]), axis=1)
    )
    whole, rng, statuses = model.read_bytes(), random.Random(1), set()
    for _ in range(600):
        data = bytearray(whole)
        data[rng.randrange(len(data))] = rng.choice([0, 1, 127, 128, 255, rng.randrange(256)])
        model.write_bytes(data)
        statuses.add(ingot("compile", model, "-o", "/dev/null", status=None).returncode)
    assert statuses == {0, 1}


def test_constants_are_numbered_in_the_order_that_they_are_read(ingot, tmp_path):
    """The order in which a translator fetches them depends on the compiler that built the command."""
    b = OnnxBuilder()
    chosen = b("Where", b.input([2], "bool"), np.array([1.0, 2.0]), np.array([3.0, 4.0]))
    ingot("compile", b.write(tmp_path, chosen), "-o", tmp_path / "model.hpp")
    names = re.findall(r'Constant<"([^"]*)"', (tmp_path / "model.hpp").read_text())
    assert names == ["where0.constant", "where0.constant_2"]


def test_a_declared_shape_is_checked_unless_the_inputs_were_changed(ingot, tmp_path):
    b = OnnxBuilder()
    model = onnx.load(str(b.write(tmp_path, b("Relu", b.input(["n", 3])))))
    model.graph.output[0].CopyFrom(declared(model.graph.output[0].name, [1, 4], "float32"))
    onnx.save(model, str(tmp_path / "model.onnx"))
    words = ["compile", tmp_path / "model.onnx", "-o", tmp_path / "model.hpp"]
    assert "declares" in ingot.refusal(*words)
    ingot(*words, "-s", "2,3")
    assert "float[2,3]" in (tmp_path / "model.hpp").read_text()


def test_an_opset_newer_than_the_checked_one_is_refused(ingot, tmp_path):
    b = OnnxBuilder()
    assert "30" in ingot.refusal("inspect", b.write(tmp_path, b("Relu", b.input([3])), opset=30))


def test_whole_numbers_beyond_float_stay_exact(ingot, tmp_path):
    b, large = OnnxBuilder(), np.array([2**40 + 1, -(2**53) - 1])
    x = b.input([2], "int64")
    results = {
        b("Max", x, np.array(0)): large.clip(0),
        b("Clip", x, np.array(-(2**40) - 1)): large.clip(-(2**40) - 1),
        b("Abs", x): abs(large),
        b("Add", x, b("Range", np.array(2**33), np.array(2**33 + 2), np.array(1))): large
        + 2**33
        + np.arange(2),
    }
    np.save(tmp_path / "x.npy", large)
    files = [tmp_path / f"{name}.npy" for name in results]
    ingot("run", b.write(tmp_path, *results), "-d", tmp_path / "x.npy", "-w", ",".join(map(str, files)))
    assert [np.load(file).tolist() for file in files] == [array.tolist() for array in results.values()]
