"""Writes the WHILE loops that TensorFlow's converter makes of Keras's recurrent layers."""

import numpy as np

from formulas import sigmoid
from tflite_builder import Builder


class Value:
    """A tensor of a loop's body. A cell that is written with NumPy's operators takes these or arrays."""

    def __init__(self, b, index):
        self.b, self.index = b, index

    def apply(self, name, *others, first=(), count=1, table=None, **options):
        operands = [one.index if isinstance(one, Value) else self.b.constant(one) for one in others]
        outputs = [self.b.tensor([]) for _ in range(count)]
        self.b.operator(
            name,
            [*first, self.index, *operands],
            outputs,
            table,
            **options,
            **({"count": count} if count > 1 else {}),
        )
        return [Value(self.b, output) for output in outputs] if count > 1 else Value(self.b, outputs[0])

    def __add__(self, other):
        return self.apply("ADD", other)

    def __mul__(self, other):
        return self.apply("MUL", other)

    def __rsub__(self, number):
        return self.apply("SUB", first=[self.b.constant(number)])

    def __matmul__(self, weights):
        return self.apply("FULLY_CONNECTED", weights.T)


def gate(x):
    return x.apply("LOGISTIC") if isinstance(x, Value) else sigmoid(x)


def tanh(x):
    return x.apply("TANH") if isinstance(x, Value) else np.tanh(x)


def split(x, count):
    if isinstance(x, Value):
        return x.apply("SPLIT", first=[x.b.constant(1, "int32")], count=count, table="Split")
    return np.split(x, count, axis=1)


def expected_of(cell, x, states):
    """A cell takes a step's input, its number and the states. It gives the new states, its output first."""
    outputs = []
    for number, step in enumerate(x):
        states = cell(step, np.float32(number), *states)
        outputs.append(states[0])
    return [np.array(outputs, np.float32), *(state.astype(np.float32) for state in states)]


def loop_of(cell, shape, states, rounds=None):
    """Gives a Builder whose input has this [steps, batch, depth] shape, and the outputs of `expected_of`."""
    b = Builder()
    collected = [shape[0], *states[0].shape]

    def whole(*values):
        return b.constant(values, "int32")

    def integer(name, *operands, table=None):
        return b.operator(name, list(operands), [b.tensor([], "int32")], table)

    def declare(make):
        return [make([], dtype="int32"), make(collected), make(shape), *(make(s.shape) for s in states)]

    first = [
        b.constant(0, "int32"),
        b.constant(np.zeros(collected)),
        b.input(shape),
        *map(b.constant, states),
    ]
    results = declare(b.tensor)
    b.operator("WHILE", first, results, "While", condition_graph=1, body_graph=2)
    with b.subgraph() as outputs:
        limit = [declare(b.input)[0], b.constant(rounds or shape[0], "int32")]
        outputs.append(b.operator("LESS", limit, [b.tensor([], "bool")]))
    with b.subgraph() as outputs:
        time, kept, sequence, *before = declare(b.input)
        later = integer("ADD", time, b.constant(1, "int32"))
        step = b.operator("GATHER", [sequence, time], [b.tensor([])])
        number = b.operator("CAST", [time], [b.tensor([])])
        after = cell(*(Value(b, index) for index in (step, number, *before)))

        def place(leader, rest):
            return integer(
                "CONCATENATION",
                integer("RESHAPE", leader, whole(1)),
                whole(rest, rest),
                table="Concatenation",
            )

        parts = [
            b.operator("SLICE", [kept, whole(0, 0, 0), place(time, -1)], [b.tensor([])]),
            b.operator("RESHAPE", [after[0].index, whole(1, *collected[1:])], [b.tensor([])]),
            b.operator("SLICE", [kept, place(later, 0), whole(-1, -1, -1)], [b.tensor([])]),
        ]
        joined = b.operator("CONCATENATION", parts, [b.tensor([])], "Concatenation")
        outputs += [later, joined, sequence, *(value.index for value in after)]
    return b, [results[1], *results[3:]]
