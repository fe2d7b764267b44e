"""The Python package: loading, running, and what it hands on to the command."""

import gc
import os
import re

import numpy as np
import pytest

from helpers import (
    DIGITS,
    ROOT,
    assert_matches,
    cases_in,
    in_parallel,
    model_in,
    numbered,
    require,
    share_for,
)
from onnx_builder import OnnxBuilder
from package import package
from tflite_builder import Builder, dense_model


def accumulator(folder):
    """Gives y = x + total, which is also the next total."""
    b = OnnxBuilder()
    total = b("Add", b.input([2], name="x"), b.input([2], name="total"), outputs=["next"])
    return b.write(folder, b("Neg", b("Neg", total), outputs=["y"]), total)


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    return package.load(dense_model(tmp_path_factory.mktemp("dense"), [[1, 2], [3, 4]]))


def test_inputs_come_as_a_list_or_a_dict_and_outputs_are_new_arrays(dense):
    x = np.array([[1, 10]], np.float32)
    (first,) = dense.run([x])
    forms = [{"x": x}, (x,), [[1, 10]], [x[0].astype(">f8")], [np.array([[1, 0, 10]], np.float32)[:, ::2]]]
    for inputs in forms:
        assert_matches(dense.run(inputs)[0], np.array([[21, 43]], np.float32), inputs, 0)
    dense.run([2 * x])
    assert first.tolist() == [[21, 43]]
    assert [(port.name, port.dtype, port.shape) for port in dense.outputs] == [("y", np.float32, (1, 2))]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (np.ones((1, 2)), "must be a list or a dict of arrays, not ndarray"),
        ([], "the model has the inputs ['x'], but the list has 0"),
        ({"z": [1, 2]}, "the model has the inputs ['x'], but the dict has ['z']"),
        ([np.float32(1)], "the array has the shape [], but input 'x' needs float32[1,2]"),
        ([np.ones((2, 2))], "the array has the shape [2,2], but input 'x' needs float32[1,2]"),
        ([[1, 1e300]], "element 1 of the array is 1e+300, but input 'x' needs float32[1,2]"),
        ([[2**24 + 1, 0]], "element 0 of the array is 16777217"),
        ([["1", "2"]], "the array holds <U1"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(dense, inputs, message):
    with pytest.raises(package.Error, match=re.escape(message)):
        dense.run(inputs)


def test_wide_unsigned_integers_keep_their_type_here_and_in_files(ingot, tmp_path):
    b = Builder()
    path = b.write(tmp_path, b.operator("CAST", [b.input([2], dtype="uint32")], [b.tensor([2], "uint64")]))
    x = np.array([1, 2**32 - 1], np.uint32)
    assert_matches(package.load(path).run([x])[0], x.astype(np.uint64), "from Python")
    np.save(tmp_path / "x.npy", x)
    ingot("run", path, "-d", tmp_path / "x.npy", "-w", tmp_path / "y.npy")
    assert_matches(np.load(tmp_path / "y.npy"), x.astype(np.uint64), "from the command")


def test_models_of_one_shape_stay_apart_and_outlive_their_files(tmp_path):
    models = [package.load(dense_model(tmp_path, [[w, 0], [0, w]], activation=w // 3)) for w in (1, 2, 3)]
    (tmp_path / "model.tflite").unlink()
    del models[0]
    gc.collect()
    assert [model.run([[1, -1]])[0].tolist() for model in models] == [[[2, -2]], [[3, 0]]]


def test_threads_may_share_a_model(dense):
    def is_right(n):
        return all(dense.run([[n, i]])[0].tolist() == [[n + 2 * i, 3 * n + 4 * i]] for i in range(2000))

    assert all(in_parallel(is_right, range(4)))


@pytest.mark.parametrize("target", ["host", pytest.param("cortex-m4", marks=pytest.mark.full)])
def test_state_is_kept_until_a_reset(tmp_path, target):
    model = package.load(accumulator(tmp_path), tie={"next": "total"}, target=target)
    assert [model.run([[1, n]])[0].tolist() for n in (1, 2, 3)] == [[1, 1], [2, 3], [3, 6]]
    model.reset()
    assert model.run({"x": [5, 5]})[0].tolist() == [5, 5]


def test_a_bounded_length_follows_the_arrays(tmp_path):
    b = OnnxBuilder()
    product = b("Mul", b.input([2, "n", 3], name="a"), b.input([2, "n", 3], name="b"))
    model = package.load(b.write(tmp_path, product, b("ReduceSum", product, [1])), bound={"n": 5})
    for length in (5, 1, 3):
        a = np.arange(6 * length, dtype=np.float32).reshape(2, length, 3)
        squares, sums = model.run([a, a])
        assert_matches(squares, a * a, length, 0)
        assert_matches(sums, (a * a).sum(axis=1, keepdims=True), length, 0)
    with pytest.raises(package.Error, match="does not fit the other inputs' lengths"):
        model.run([np.ones((2, 2, 3)), np.ones((2, 3, 3))])
    with pytest.raises(package.Error, match=re.escape("needs float32[2,up to 5,3]")):
        model.run([np.ones((2, 6, 3))] * 2)


def test_failures_carry_the_commands_message(ingot, tmp_path):
    (tmp_path / "bad.tflite").write_bytes(b"<html></html>")
    for path in (tmp_path / "bad.tflite", tmp_path / "absent.onnx"):
        with pytest.raises(package.Error) as failure:
            package.load(path)
        assert f"ingot: {failure.value}\n" == ingot.refusal("run", path)
    with pytest.raises(package.Error, match="--colour"):
        package.load(DIGITS, colour="red")

    b = OnnxBuilder()
    model = package.load(b.write(tmp_path, b("Gather", [1.0, 2.0], b.input([1], "int64"))))
    with pytest.raises(package.Error, match=r"model\.onnx: gather0: .*index"):
        model.run([[2]])
    assert model.run([[1]])[0].tolist() == [2]


def test_warnings_become_pythons():
    with pytest.warns(package.ModelWarning, match="'EthosNAcc' is not built into ingot"):
        assert package.inspect(DIGITS, backends=["EthosNAcc", "CpuRef"])["steps"][0]["backend"] == "CpuRef"


def test_options_size_a_model_for_every_method(tmp_path):
    b = OnnxBuilder()
    path = b.write(tmp_path, b("Add", b.input(["rows", "n"], name="x"), b.input([1], name="k")))
    for shapes in ({"rows": 2, "n": 3}, [(2, 3)], (2, 3), "2,3"):
        assert package.inspect(path, shapes=shapes, fix={"k": 4})["outputs"][0]["shape"] == [2, 3]
    model = package.load(path, shapes=(2, 3), fix={"k": np.array([4.5])})
    assert model.run([np.ones((2, 3))])[0].tolist() == [[5.5] * 3] * 2
    assert model.inspect(target="cortex-m4")["instruction_set"] == "dsp"


def test_without_a_compiler_only_running_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    model = package.load(DIGITS)
    assert model.inspect(html=tmp_path / "page.html", target=["cortex-m0", "host"])["macs"] > 0
    assert "cortex-m0" in (tmp_path / "page.html").read_text()
    with pytest.warns(package.ModelWarning, match="no self-test"):
        folder = model.export(tmp_path / "digits", target="cortex-m4")
    assert {"digits.h", "digits.cpp"} <= set(os.listdir(folder))
    assert "self_test" not in (folder / "CMakeLists.txt").read_text()
    for action in (lambda: model.run([np.zeros(64).reshape(8, 8)]), model.bench):
        with pytest.raises(package.Error, match=r"install g\+\+"):
            action()


def test_the_version_is_that_of_the_headers(ingot):
    version = ".".join(re.findall(r"#define \w+ (\d+)", (ROOT / "include/ingot/version.hpp").read_text()))
    assert package.__version__ == version
    assert ingot("--version").stdout == f"ingot {version}\n"


@pytest.mark.full
def test_bench_counts_on_a_target():
    require("cortex-m4")
    model = package.load(DIGITS, threads=2)
    assert model.bench(seconds=0.01)["runs"] > 0
    assert model.bench(target="cortex-m4")["instructions"] > model.inspect()["macs"]


@pytest.mark.full
def test_quantized_inputs_take_integers_and_quantize_as_the_command_does(ingot, shared, tmp_path):
    path = shared / "models/hello_world_int8/model.tflite"
    model = package.load(path)
    (port,), (result,) = model.inputs, model.outputs
    for wrong in (np.float32([[1]]), np.uint8([[1]]), [[300]]):
        with pytest.raises(package.Error, match="needs int8"):
            model.run([wrong])
    values = (np.arange(-4, 520, dtype=np.float32) / 2 * np.float32(port.scale)).reshape(-1, 1, 1)
    np.save(tmp_path / "x.npy", values)
    ingot("run", path, "-q", "-l", "--sequence", "-d", tmp_path / "x.npy", "-w", tmp_path / "y.npy")
    own = [result.dequantize(model.run([port.quantize(x)])[0]) for x in values]
    assert_matches(np.stack(own), np.load(tmp_path / "y.npy"), "real values", 0)


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("kws_int8", {}),
        ("kws_f32", {"threads": 2, "reuse_inputs": True}),
        ("keyword_svdf_int8", {}),
        ("mnist_onnx", {"backends": ["GpuAcc"]}),
    ],
)
def test_goldens_match(shared, gpu, name, options):
    model = package.load(model_in(shared / "models" / name), **options)
    for case in cases_in(shared / "models" / name):
        model.reset()
        inputs, goldens = ([np.load(path) for path in numbered(case, stem)] for stem in ("input", "output"))
        if not case.name.startswith("sequence"):
            inputs, goldens = ([array[None] for array in arrays] for arrays in (inputs, goldens))
        outputs = zip(*(model.run(step) for step in zip(*inputs, strict=True)), strict=True)
        for steps, golden in zip(outputs, goldens, strict=True):
            assert_matches(np.stack(steps), golden, case, share_for(name))
