"""Small .tflite models whose results depend on a field that converters rarely write.

Each function takes a Builder, and gives its output and the inputs of three steps.
"""

from functools import partial

import numpy as np

from tflite_builder import ELEMENTS, Builder

rng = np.random.RandomState()  # whose numbers NumPy never changes: stored weight files hold them
STEPS, TANH, VALID = 3, 4, 1


def reals(*shape):
    return rng.uniform(-1, 2, shape).astype(np.float32)


def integers(dtype, *shape):
    return rng.randint(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape).astype(dtype)


def hybrid(b, *shape):
    return b.constant(rng.randint(-127, 128, shape), "int8", scales=[0.004])


def hybrid_product(b, **options):
    inputs = [b.input([2, 5, 5]), hybrid(b, 2, 5, 3)]
    return b.operator("BATCH_MATMUL", inputs, [b.tensor([2, 5, 3])], "MatMul", **options), [
        reals(STEPS, 2, 5, 5)
    ]


def hybrid_transposed(b):
    shape = [2, 7, 7, 3]
    weights = b.constant(rng.randint(-127, 128, (3, 3, 3, 4)), "int8", scales=[0.004, 0.002, 0.01])
    inputs = [b.constant(shape, "int32"), weights, b.input([2, 3, 3, 4])]
    options = {"padding": VALID, "stride_x": 2, "stride_y": 2}
    y = b.operator("TRANSPOSE_CONV", inputs, [b.tensor(shape)], "TransposedConvolution", **options)
    return y, [reals(STEPS, 2, 3, 3, 4)]


def hybrid_lstm(b, sequence=False, **options):
    shape, units, width = [2, 4, 5] if sequence else [2, 5], 6, 3
    inputs = [b.input(shape), *(hybrid(b, units, depth) for depth in [5] * 4 + [width] * 4), -1, -1, -1]
    inputs += [*(b.constant(reals(units)) for _ in range(4)), hybrid(b, width, units), -1]
    inputs += [b.tensor([2, size], variable=True) for size in (width, units)]
    name, table = ("UNIDIRECTIONAL_SEQUENCE_LSTM", "SequenceLstm") if sequence else ("LSTM", "Lstm")
    y = b.operator(name, inputs, [b.tensor([*shape[:-1], width])], table, activation=TANH, **options)
    return y, [reals(STEPS, *shape)]


def hybrid_rnn(b, sequence=False, **options):
    shape = [2, 3, 5] if sequence else [2, 5]
    inputs = [
        b.input(shape),
        hybrid(b, 4, 5),
        hybrid(b, 4, 4),
        b.constant(reals(4)),
        b.tensor([2, 4], variable=True),
    ]
    name, table = ("UNIDIRECTIONAL_SEQUENCE_RNN", "SequenceRnn") if sequence else ("RNN", "Rnn")
    return b.operator(name, inputs, [b.tensor([*shape[:-1], 4])], table, activation=TANH, **options), [
        reals(STEPS, *shape)
    ]


def hybrid_svdf(b, **options):
    inputs = [
        b.input([2, 5]),
        hybrid(b, 6, 5),
        hybrid(b, 6, 4),
        b.constant(reals(3)),
        b.tensor([2, 24], variable=True),
    ]
    return b.operator("SVDF", inputs, [b.tensor([2, 3])], "Svdf", rank=2, **options), [reals(STEPS, 2, 5)]


def int16_pair(b, name, scales, **options):
    x, y = (b.input([40], dtype="int16", scales=[scale]) for scale in scales)
    result = b.operator(
        name, [x, y], [b.tensor([40], "int16", scales=[max(scales)])], name.title(), **options
    )
    return result, [integers("int16", STEPS, 40) // 2 for _ in scales]


def int16_without_bias(b, bias):
    weights = b.constant(rng.randint(-127, 128, [70, 9]), "int8", scales=[0.004])
    inputs = [b.input([8, 9], dtype="int16", scales=[0.001]), weights, -1]
    result = b.tensor([8, 70], "int16", scales=[0.0017])
    y = b.operator("FULLY_CONNECTED", inputs, [result], "Dense", bias_element=ELEMENTS[bias])
    return y, [integers("int16", STEPS, 8, 9)]


def extreme_of_unequal_scales(b, name):
    x, y = (b.input([30], dtype="int8", scales=[scale], zero_point=3) for scale in (0.1, 0.3))
    result = b.operator(name, [x, y], [b.tensor([30], "int8", scales=[0.2])])
    return result, [integers("int8", STEPS, 30) for _ in range(2)]


def slice_by_offset(b, **options):
    bounds = [b.constant(values, "int32") for values in ([2, 1], [3, 2], [1, 1])]
    y = b.operator(
        "STRIDED_SLICE",
        [b.input([6, 5]), *bounds],
        [b.tensor([])],
        "StridedSlice",
        end_is_offset=True,
        **options,
    )
    return y, [reals(STEPS, 6, 5)]


def counting_in_a_subgraph(b, control):
    """An IF adds x to a variable if x is positive, and a WHILE adds 1 until it reaches x."""

    def handle():
        return b.operator(
            "VAR_HANDLE", [], [b.tensor([], "resource")], "Variable", container="", name="total"
        )

    def read():
        return b.operator("READ_VARIABLE", [handle()], [b.tensor([1])])

    def assign(value):
        b.operator("ASSIGN_VARIABLE", [handle(), value], [])

    def less(left, right):
        return b.operator("LESS", [left, right], [b.tensor([1], "bool")])

    def copy(value):
        return b.operator("ABS", [value], [b.tensor([1])])

    with b.subgraph():
        assign(b.constant([0.5]))
    with b.subgraph() as results:
        x = b.input([1])
        assign(b.operator("ADD", [read(), x if control == "IF" else b.constant([1])], [b.tensor([1])], "Add"))
        results.append(copy(x))
    with b.subgraph() as results:
        x = b.input([1])
        results.append(copy(x) if control == "IF" else less(read(), x))
    b.operator("CALL_ONCE", [], [], "CallOnce", graph=1)
    x = b.input([1])
    if control == "IF":
        y = b.operator("IF", [less(b.constant([0]), x), x], [b.tensor([1])], "If", then_graph=2, else_graph=3)
    else:
        y = b.operator("WHILE", [x], [b.tensor([1])], "While", condition_graph=3, body_graph=2)
    return b.operator("ADD", [read(), y], [b.tensor([1])], "Add"), [np.array([[3], [-2], [6]], np.float32)]


MODELS = {
    "product": hybrid_product,
    "product_asymmetric": partial(hybrid_product, asymmetric=True, transpose_a=True),
    "transposed": hybrid_transposed,
    "lstm": hybrid_lstm,
    "lstm_asymmetric": partial(hybrid_lstm, asymmetric=True),
    "sequence_lstm": partial(hybrid_lstm, sequence=True, asymmetric=True),
    "rnn": hybrid_rnn,
    "sequence_rnn": partial(hybrid_rnn, sequence=True, asymmetric=True),
    "svdf": hybrid_svdf,
    "svdf_asymmetric": partial(hybrid_svdf, asymmetric=True),
    "sum_by_shifts": partial(int16_pair, name="ADD", scales=[2**-12, 2**-15]),
    "difference_by_shifts": partial(int16_pair, name="SUB", scales=[2**-14, 2**-12]),
    "difference_rescaled": partial(int16_pair, name="SUB", scales=[2**-14, 2**-12], shifts=False),
    "dense_bias32": partial(int16_without_bias, bias="int32"),
    "dense_bias64": partial(int16_without_bias, bias="int64"),
    "larger": partial(extreme_of_unequal_scales, name="MAXIMUM"),
    "smaller": partial(extreme_of_unequal_scales, name="MINIMUM"),
    "offset": slice_by_offset,
    "offset_masked": partial(slice_by_offset, begin_mask=1),
    "variable_in_if": partial(counting_in_a_subgraph, control="IF"),
    "variable_in_while": partial(counting_in_a_subgraph, control="WHILE"),
}


def write_model(name, folder, seed=0):
    """Writes model.tflite and its inputs."""
    folder.mkdir(parents=True)
    rng.seed(seed)
    b = Builder()
    output, inputs = MODELS[name](b)
    for i, array in enumerate(inputs):
        np.save(folder / f"input{i}.npy", array)
    return b.write(folder, output)
