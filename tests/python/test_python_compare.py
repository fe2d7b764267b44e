"""`ingot.compare`, in the Python that has LiteRT and ONNX Runtime."""

import json
import shutil

import numpy as np
import pytest

from helpers import DIGITS, DRAWINGS, blocks_of, cases_in, model_in, numbered, output_of
from onnx_builder import OnnxBuilder
from package import package
from tflite_builder import Builder

pytestmark = pytest.mark.full


@pytest.fixture
def evaluate(peers):
    """Gives the value of an expression, in which `path` is a model's and `noise` makes an array."""

    def value_of(path, expression):
        code = f"""if True:
            import json, pathlib, numpy as np, ingot
            from ingot._compare import compare_layers
            path = pathlib.Path({str(path)!r})
            noise = lambda *shape, rng=np.random.default_rng(0): rng.normal(size=shape)
            print(json.dumps({expression}, default=str))
        """
        return json.loads(output_of(peers, "-c", code))

    return value_of


def test_a_wrong_layer_of_a_channels_first_model_is_named(evaluate, tmp_path):
    b, rng = OnnxBuilder(), np.random.default_rng(0)
    x = b("Conv", b.input([1, 3, 6, 7]), rng.normal(size=(4, 3, 3, 3)))
    x = b("Relu", b("BatchNormalization", x, *rng.uniform(1, 2, (4, 4))))
    x = b("Softsign", b("Conv", x, rng.normal(size=(5, 4, 2, 2))), outputs=["squashed"])
    path = b.write(tmp_path, b("GlobalAveragePool", x))
    assert evaluate(path, "ingot.load(path).compare([noise(3, 6, 7)], [noise(3, 6, 7)]).ok")

    wrong = "ingot.compare(path, [noise(3, 6, 7)], custom_op={'Softsign': 'ingot::Tanh'}"
    text = evaluate(path, wrong + ")")
    assert text.startswith("ingot differs from ONNX Runtime on sample 0.")
    assert "softsign4 (Tanh), which gives 'squashed'" in text.splitlines()[-1]
    assert evaluate(path, f"[{wrong}, tolerance=t).ok for t in (1, '100%', 1e-6, '0.1%')]") == [1, 1, 0, 0]


def test_the_first_sample_that_differs_is_named(evaluate, tmp_path):
    b = Builder()
    x = b.operator("NEG", [b.input([1, 4])], [b.tensor([1, 4])])
    x = b.operator("RELU", [x], [b.tensor([1, 4], name="clipped")])
    path = b.write(tmp_path, b.operator("EXP", [x], [b.tensor([1, 4])]))
    wrong = "ingot.compare(path, [[-1] * 4], [[-1, 2, -3, 4]], custom_op={'RELU': 'ingot::Abs'})"
    text = evaluate(path, wrong)
    assert text.startswith("ingot differs from LiteRT on sample 1.")
    assert "which gives 'clipped': the largest error is 4," in text


def test_the_peer_gets_fixed_inputs_and_tied_state(evaluate, tmp_path):
    b = OnnxBuilder()
    total = b("Add", b.input([2], name="total"), b.input([2], name="x"), outputs=["next"])
    path = b.write(tmp_path, total, b("Mul", total, b.input([], name="k")))
    options = "tie={'next': 'total'}, fix={'k': 3}"
    assert evaluate(path, f"ingot.compare(path, [noise(2)], [noise(2)], [noise(2)], {options}).ok")


def test_what_cannot_be_compared_is_refused(tmp_path):
    b = OnnxBuilder()
    path = b.write(tmp_path, b("Neg", b.input([1])))
    with pytest.raises(package.Error, match="at least one sample"):
        package.compare(path)
    with pytest.raises(package.Error, match="a tolerance is a number"):
        package.compare(path, [[1]], tolerance="nan")


# Channels-first floats, uint8 that runs as int8, and plain int8.
@pytest.mark.parametrize("name", ["squeezenet_onnx", "mobilenet_v1_025_128_uint8", "resnet8_int8"])
@pytest.mark.parametrize("unfused", [False, True])
def test_every_layer_of_a_right_model_agrees(evaluate, shared, name, unfused):
    folder = shared / "models" / name
    inputs = [str(path) for path in numbered(cases_in(folder)[0], "input")]
    layers = f"compare_layers(path, {{'unfused': {unfused}}}, [[np.load(file) for file in {inputs}]])"
    verdicts = evaluate(model_in(folder), f"[[layer.ok, layer] for layer in {layers}]")
    assert [text for ok, text in verdicts if not ok] == []
    assert len(verdicts) >= 0.8 * len(package.inspect(model_in(folder))["steps"])


def test_the_manuals_code_runs(peers, tmp_path):
    for path in (DIGITS, DRAWINGS / "7.npy"):
        shutil.copy(path, tmp_path)
    output_of(peers, "-c", "".join(blocks_of("python", "python")), cwd=tmp_path)
    assert (tmp_path / "firmware/digits/digits.h").exists()
