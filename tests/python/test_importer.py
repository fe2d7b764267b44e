import random

import numpy as np
import pytest

from helpers import DIGITS, compile_cpp, output_of
from tflite_builder import Builder


def refusal(ingot, model):
    header = model.with_suffix(".hpp")
    message = ingot.refusal("compile", model, "-o", header)
    assert str(model) in message
    assert not header.exists()
    return message


def test_everything_unsupported_is_listed_in_one_message(ingot, tmp_path):
    b = Builder()
    x = b.input([1, 4])
    for _ in range(2):
        x = b.operator("UNIQUE", [x], [b.tensor([1, 4])])
    x = b.operator("ADD", [x, x], [b.tensor([1, 4])], "Add", activation=4)
    x = b.operator("CUSTOM", [x], [b.tensor([1, 4])], custom_name="Mine")
    assert refusal(ingot, b.write(tmp_path, x)).splitlines()[1:] == [
        "  UNIQUE: this operator is not supported (2 times, first operator 0)",
        "  ADD: the fused activation TANH is not supported (operator 2)",
        "  CUSTOM 'Mine': this operator is not supported; "
        "--custom-op maps it to a layer of your own (operator 3)",
    ]


def test_an_open_batch_is_one_and_shapes_are_inferred_afresh(ingot, tmp_path):
    """This is how the converter writes a Keras Reshape. The file's own shapes are all wrong."""
    b = Builder()
    x = b.input([7, 2, 3], open_dims=[-1, 2, 3])
    shape = b.operator("SHAPE", [x], [b.tensor([3], "int32")])
    bounds = [b.constant([n], "int32") for n in (0, 1, 1)]
    batch = b.tensor([], "int32")
    b.operator("STRIDED_SLICE", [shape, *bounds], [batch], "StridedSlice", shrink_mask=1)
    dims = b.operator("PACK", [batch, b.constant(-1, "int32")], [b.tensor([2], "int32")])
    flat = b.operator("RESHAPE", [x, dims], [b.tensor([9, 9])])
    half = b.operator("DEQUANTIZE", [b.constant([-0.5], "float16")], [b.tensor([1])])
    model = b.write(tmp_path, b.operator("ADD", [flat, half], [b.tensor([])]))
    np.save(tmp_path / "x.npy", np.arange(6, dtype=np.float32).reshape(1, 2, 3))
    ingot("run", model, "-d", tmp_path / "x.npy", "-w", tmp_path / "y.npy")
    assert np.load(tmp_path / "y.npy").tolist() == [[-0.5, 0.5, 1.5, 2.5, 3.5, 4.5]]


def test_the_shape_arithmetic_of_a_dense_layer_on_a_sequence_is_folded(ingot, tmp_path):
    b = Builder()
    x = b.input([1, 2, 3], open_dims=[-1, 2, 3])
    shape = b.operator("SHAPE", [x], [b.tensor([], "int32")])
    last = b.operator("GATHER", [shape, b.constant([2, 1], "int32")], [b.tensor([], "int32")])
    count = b.tensor([], "int32")
    b.operator("REDUCE_PROD", [last, b.constant([0], "int32")], [count], "Reduce", keep_dims=True)
    dims = b.operator("CONCATENATION", [count, b.constant([1], "int32")], [b.tensor([], "int32")])
    model = b.write(tmp_path, b.operator("RESHAPE", [x, dims], [b.tensor([])]))
    ingot("compile", model, "-o", tmp_path / "model.hpp")
    assert "Reshape<6, 1>" in (tmp_path / "model.hpp").read_text()


def open_height(b):
    return b.input([1, 1, 8], open_dims=[-1, -1, 8])


def mismatched_shapes(b):
    return b.operator("ADD", [b.input([2]), b.input([3])], [b.tensor([3])])


def declared_otherwise(b):
    return b.operator("RELU", [b.input([2, 3])], [b.tensor([3, 2])])


def zero_stride(b):
    inputs = [b.input([1, 4, 4, 1]), b.constant(np.ones((1, 1, 1, 1)))]
    return b.operator("CONV_2D", inputs, [b.tensor([1])], "Convolution", stride_x=0, stride_y=1)


def short_constant(b):
    constant = b.constant([1, 2])
    b.graph["tensors"][constant]["dims"] = [3]
    return b.operator("ADD", [b.input([3]), constant], [b.tensor([3])])


def missing_tensor(b):
    return b.operator("RELU", [99], [b.tensor([1])])


def cycle(b):
    x = b.tensor([1])
    return b.operator("RELU", [x], [x])


def written_twice(b):
    x = b.input([1])
    return b.operator("RELU", [x], [x])


def zero_scale(b):
    return b.input([1], dtype="int8", scales=[0.0])


def too_few_scales(b):
    x, y = b.input([1, 2], dtype="int8", scales=[1]), b.tensor([1, 3], "int8", scales=[1])
    weights = b.constant(np.ones((3, 2)), "int8", scales=[1, 2])
    return b.operator("FULLY_CONNECTED", [x, weights], [y])


def shape_from_data(b):
    return b.operator("RESHAPE", [b.input([4]), b.input([2], dtype="int32")], [b.tensor([2, 2])])


def huge_input(b):
    return b.input([100000, 100000])


def quantized_fake_quantization(b):
    x, y = b.input([2], dtype="int8", scales=[1]), b.tensor([2], "int8", scales=[3])
    return b.operator("FAKE_QUANT", [x], [y], "FakeQuant", low=-1, high=1, bits=8)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (declared_otherwise, "another shape than the file declares"),
        (quantized_fake_quantization, "FAKE_QUANT: its input must not be quantized"),
        (open_height, "dimension 1 is open"),
        (mismatched_shapes, "ADD: the shapes do not broadcast (operator 0, with float[2], float[3])"),
        (zero_stride, "stride and dilation must be 1 or more"),
        (short_constant, "has 8 bytes, which does not fit its shape [3]"),
        (missing_tensor, "tensor 99, which does not exist"),
        (cycle, "is read before it has a value"),
        (written_twice, "gets its value twice"),
        (zero_scale, "needs a scale that is positive"),
        (too_few_scales, "one scale, or one per output channel"),
        (shape_from_data, "decides a shape, so it must be a constant"),
        (huge_input, "fewer than 2^29 elements"),
    ],
)
def test_an_inconsistent_model_is_refused(ingot, tmp_path, build, cause):
    b = Builder()
    assert cause in refusal(ingot, b.write(tmp_path, build(b)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><html></html>", "a web page"),
        (DIGITS.read_bytes()[:3000], "cut short"),
    ],
    ids=["empty", "web page", "cut"],
)
def test_a_file_that_is_no_model_is_refused(ingot, tmp_path, content, cause):
    (tmp_path / "model.tflite").write_bytes(content)
    assert cause in refusal(ingot, tmp_path / "model.tflite")


def test_damaged_bytes_never_crash_the_importer(ingot, tmp_path):
    rng = random.Random(1)
    model = tmp_path / "model.tflite"
    statuses = set()
    for _ in range(600):
        data = bytearray(DIGITS.read_bytes())
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 127, 128, 255, rng.randrange(256)])
        model.write_bytes(data)
        statuses.add(ingot("compile", model, "-o", "/dev/null", status=None).returncode)
    assert statuses == {0, 1}


def test_names_from_the_model_stay_text(ingot, tmp_path):
    b = Builder()
    hostile = 'x">; */\n#error \\'
    inputs = [b.input([1], name=name) for name in (hostile, hostile, "add0", "é:0")]
    total = b.operator("ADD", [inputs[0], b.constant([2.0])], [b.tensor([1], name=hostile)])
    model = b.write(tmp_path, total).rename(tmp_path / "a\n#error.tflite")
    ingot("compile", model, "-o", tmp_path / "class.hpp")
    source = tmp_path / "main.cpp"
    source.write_text("""
        struct Tensor {};
        void Add();
        #include "class.hpp"
        #include <ingot/ingot.hpp>
        #include <cstdio>
        int main() {
          ingot::Network<class_model::Model, ingot::Backends<ingot::CpuRef>> net;
          net.input<0>()[0] = 3;
          net.run();
          std::printf("%d %g", net.input_count, net.output<0>()[0]);
        }
    """)
    compile_cpp(source, "-Wall", "-Werror")
    assert output_of(tmp_path / "main") == "4 5"
