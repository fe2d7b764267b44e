"""Writes a C++ test of seeded random graphs, each of which is checked against CpuRef.

random_graphs.py SEED COUNT FILE
"""

import math
import random
import sys
from dataclasses import dataclass, replace
from pathlib import Path

QUANTIZED = ["QAsymmS8", "QAsymmU8", "QSymmS16"]
ACTIVATIONS = ["float", *QUANTIZED]
OTHERS = ["std::int32_t", "std::int64_t", "bool", "Float16", "BFloat16"]
COUNTS = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 33]
CLAMPS = ["Clamp::none", "Clamp::none", "relu", "relu6", "relu_n1_to_1"]
MOST_ELEMENTS = 6000


@dataclass(frozen=True)
class Tensor:
    name: str
    type: str
    shape: tuple
    scale: str  # the node that its scale comes from
    exact: bool  # every backend gives the same bits, so that a comparison or a rounding may follow


def listed(values):
    return ", ".join(str(value).lower() for value in values)


def with_dim(shape, axis, length):
    return (*shape[:axis], length, *shape[axis + 1 :])


class Graph(random.Random):
    """Each `add_` method puts a layer behind x, or does nothing if the layer does not suit x."""

    def grow(self):
        self.lines, self.tensors, self.used = [], [], set()
        shape = (self.choice([1, 1, 2]), self.randint(1, 9), self.randint(1, 11), self.choice(COUNTS))
        self.tensors.append(self.source("Input", self.choice([*ACTIVATIONS, "float", "QAsymmS8"]), shape))
        kinds = sorted(name for name in dir(self) if name.startswith("add_"))
        kinds += ["add_convolution", "add_arithmetic", "add_function"] * 3
        wanted = self.randint(6, 14)
        while len(self.tensors) < wanted:
            x = self.choice([self.tensors[-1], self.tensors[-1], self.choice(self.tensors)])
            getattr(self, self.choice(kinds))(x)
        outputs = [x for x in self.tensors if x.name not in self.used or self.random() < 0.1]
        return self.lines + [f'Output<"{x.name}">' for x in outputs]

    def source(self, kind, element, shape):
        name = f"t{len(self.lines)}"
        self.lines.append(f'{kind}<"{name}", Tensor<{element}{"".join(f", {n}" for n in shape)}>>')
        return Tensor(name, element, tuple(shape), name, exact=True)

    def node(self, layer, *inputs, moves=False, **changes):
        name = f"t{len(self.lines)}"
        self.lines.append(f'Node<"{name}", {layer}, ' + ", ".join(f'"{x.name}"' for x in inputs) + ">")
        self.used.update(x.name for x in inputs)
        like = inputs[-1] if layer == "Select" else inputs[0]
        exact = all(x.exact for x in inputs) and (moves or like.type != "float")
        own = {"name": name, "scale": like.scale if moves else name, "exact": exact}
        self.tensors.append(replace(like, **own | changes))
        return self.tensors[-1]

    def move(self, layer, shape, *inputs):
        if math.prod(shape) <= MOST_ELEMENTS:
            self.node(layer, *inputs, moves=True, shape=tuple(shape))

    def twin(self, x, same_scale=False):
        fits = [y for y in self.tensors if (y.type, y.shape) == (x.type, x.shape)]
        return self.choice(
            [y for y in fits if not same_scale or x.type not in QUANTIZED or y.scale == x.scale]
        )

    def weighted(self, layer, x, weights, shape):
        kinds = {"float": ["float"] * 4 + ["Float16", "QSymmS8"], "QSymmS16": ["QSymmS8"]}
        bias = {"float": "float", "QSymmS16": "std::int64_t"}.get(x.type, "std::int32_t")
        element = self.choice(kinds.get(x.type, ["QSymmS8", "QSymmS8", x.type]))
        operands = [(element, weights), (bias, shape[-1:])][: self.choice([1, 2, 2])]
        self.node(layer, x, *(self.source("Constant", *operand) for operand in operands), shape=shape)

    def window(self, x):
        """A window's size, its options, and the height and width of the result."""
        padded = self.random() < 0.6
        size = [self.randint(1, 4 if padded else min(n, 3)) for n in x.shape[1:3]]
        stride = [self.choice([1, 1, 2, 3]) for _ in size]
        image = [
            (n - (1 if padded else k)) // s + 1 for n, k, s in zip(x.shape[1:3], size, stride, strict=True)
        ]
        options = f".stride = {{{listed(stride)}}}, .padding = {'same' if padded else 'valid'}"
        return size, f"{options}, .activation = {self.choice(CLAMPS)}", image

    def add_convolution(self, x):
        if x.type not in ACTIVATIONS or len(x.shape) != 4:
            return
        size, options, image = self.window(x)
        if x.type in QUANTIZED[:2] and self.random() < 0.2:
            options += ", .rounds_once = true"
        if self.random() < 0.4:
            channels = x.shape[3] * self.choice([1, 1, 1, 2])
            layer, weights = "DepthwiseConv2d", (1, *size, channels)
        else:
            channels = self.choice(COUNTS)
            layer, weights = "Conv2d", (channels, *size, x.shape[3])
        if x.shape[3] <= 70:
            self.weighted(f"{layer}<{{{options}}}>", x, weights, (x.shape[0], *image, channels))

    def add_fully_connected(self, x):
        if x.type in ACTIVATIONS and x.shape:
            units = self.choice(COUNTS)
            layer = f"FullyConnected<{{.keep_dims = true, .activation = {self.choice(CLAMPS)}}}>"
            self.weighted(layer, x, (units, x.shape[-1]), (*x.shape[:-1], units))

    def add_matrix_product(self, x):
        if x.type in ("float", "QAsymmS8") and len(x.shape) >= 2 and x.shape[-1] < 10 and x.shape[-2] < 20:
            bounded = self.node("Tanh", self.twin(x))
            self.node("MatMul<{.transpose_b = true}>", x, bounded, shape=(*x.shape[:-1], x.shape[-2]))

    def add_recurrence(self, x):
        if x.type == "float" and len(x.shape) in (2, 3):
            layer, gates, biases = self.choice([("Rnn", 1, 1), ("Gru", 3, 4), ("Lstm", 4, 4)])
            units = self.choice(COUNTS[:8])
            shapes = [(gates * units, x.shape[-1]), (gates * units, units), (biases * units,)]
            operands = [self.source("Constant", "float", shape) for shape in shapes]
            self.node(f"{layer}<>", x, *operands, shape=(*x.shape[:-1], units))

    def add_pooling(self, x):
        if x.type in ACTIVATIONS and len(x.shape) == 4:
            size, options, image = self.window(x)
            layer = f"{self.choice(['Max', 'Average'])}Pool2d<{{.window = {{{listed(size)}}}, {options}}}>"
            self.node(layer, x, shape=(x.shape[0], *image, x.shape[3]), scale=x.scale)

    def add_function(self, x):
        if x.type in ACTIVATIONS:
            layers = [
                "Relu",
                "Relu",
                "Relu6",
                "LeakyRelu<>",
                "Sigmoid",
                "Tanh",
                "HardSwish",
                "Gelu",
                "Abs",
                "Neg",
            ]
            self.node(self.choice(layers), x)

    def add_arithmetic(self, x):
        if x.type not in ACTIVATIONS + OTHERS[:2]:
            return
        layer = self.choice(["Add", "Add", "Add", "Sub", "Mul", "Maximum", "Prelu"])
        if layer == "Maximum" or self.random() < 0.5:
            other = self.twin(x, same_scale=layer == "Maximum")
        else:
            shape = [self.choice([n, n, 1]) for n in x.shape[self.randint(0, len(x.shape)) :]]
            other = self.source(self.choice(["Constant", "Input"]), x.type, shape)
        if layer in ("Add", "Sub", "Mul"):
            layer += f"::Then<{self.choice(CLAMPS)}>"
        self.node(layer, *self.sample([x, other], 2), shape=x.shape)

    def add_reduction(self, x):
        if x.type in ACTIVATIONS and x.shape:
            axes = sorted(self.sample(range(len(x.shape)), self.randint(1, min(len(x.shape), 2))))
            keeps = self.random() < 0.6
            shape = tuple(
                1 if axis in axes else n for axis, n in enumerate(x.shape) if keeps or axis not in axes
            )
            few = math.prod(x.shape[axis] for axis in axes) < 6
            kind = self.choice(["Mean", "Mean", "ReduceMax", "ReduceMin", "Sum" if few else "Mean"])
            layer = f"{kind}<{{{{{listed(axes)}}}, {listed([keeps])}}}>"
            self.node(layer, x, moves=kind.startswith("Reduce"), shape=shape)

    def add_normalization(self, x):
        if x.type in ACTIVATIONS and x.shape:
            layers = ["Softmax<>", f"Softmax<{{.axis = {self.randrange(len(x.shape))}}}>"]
            layers += ["LayerNorm<{.epsilon = 0.5F}>", "LogSoftmax<>"] * (x.type == "float")
            self.node(self.choice(layers), x)

    def add_resizing(self, x):
        if x.type in ACTIVATIONS and len(x.shape) == 4:
            size = (self.randint(1, 9), self.randint(1, 9))
            kind = self.choice(["Nearest", "Bilinear"])
            layer = f"Resize{kind}<{{{{{listed(size)}}}{self.choice(['', ', true', ', false, true'])}}}>"
            self.node(layer, x, shape=(x.shape[0], *size, x.shape[3]), scale=x.scale)

    def add_conversion(self, x):
        if x.type in QUANTIZED and self.random() < 0.5:
            # Small values keep one bound on the floats' errors fair.
            real = self.node("Dequantize", x, type="float")
            self.node("Clip<{-2, 2}>", real, moves=True)
        elif x.type in ACTIVATIONS and x.exact:
            to = self.choice(QUANTIZED)
            self.node(f"Quantize<{to}>", x, type=to, exact=True)

    def add_cast(self, x):
        if x.exact:
            to = self.choice(OTHERS)
            self.node(f"Cast<{to}>", x, type=to, exact=True)

    def add_choice(self, x):
        if x.type in ACTIVATIONS + OTHERS[:2] and x.exact and (other := self.twin(x)).exact:
            condition = self.node(
                self.choice(["Less", "Equal", "GreaterEqual"]), x, other, type="bool", exact=True
            )
            if x.type not in QUANTIZED:
                self.node("Select", condition, other, x, moves=True)

    def add_lookup(self, x):
        if x.type in ACTIVATIONS and x.exact and x.shape:
            places = self.node("ArgMax<>", x, type="std::int32_t", shape=x.shape[:-1], exact=True)
            if len(x.shape) <= 3:
                self.move("Gather<{.axis = -1}>", x.shape[:-1] * 2, x, places)

    def add_join(self, x):
        others = [self.twin(x, same_scale=True) for _ in range(self.randint(1, 2))]
        axis = self.randint(0, len(x.shape))
        if axis < len(x.shape):
            self.move(
                f"Concat<{{{axis}}}>", with_dim(x.shape, axis, x.shape[axis] * (1 + len(others))), x, *others
            )
        elif axis < 5:
            self.move(f"Stack<{{{axis}}}>", (*x.shape, 1 + len(others)), x, *others)

    def add_split(self, x):
        for axis in [axis for axis, n in enumerate(x.shape) if n % 2 == 0][-1:]:
            shape = with_dim(x.shape, axis, x.shape[axis] // 2)
            both = self.node(f"Split<{{{axis}, 2}}>", x, moves=True, shape=shape)
            self.tensors[-1:] = [replace(both, name=f"{both.name}:{i}") for i in (0, 1)]

    def add_padding(self, x):
        spatial = len(x.shape) == 4 and self.random() < 0.7
        limits = (0, 2, 2, 0) if spatial else [1] * len(x.shape)
        before, after = ([self.randint(0, limit) for limit in limits] for _ in range(2))
        layer = f"{self.choice(['Pad', 'Pad', 'MirrorPad'])}<{{{{{listed(before)}}}, {{{listed(after)}}}}}>"
        self.move(layer, [sum(parts) for parts in zip(x.shape, before, after, strict=True)], x)

    def add_transposition(self, x):
        order = self.sample(range(len(x.shape)), len(x.shape))
        self.move(f"Transpose<{listed(order)}>", [x.shape[axis] for axis in order], x)

    def add_slice(self, x):
        step = [self.choice([1, 1, 1, 2, -1]) for _ in x.shape]
        begin = [self.randint(0, n // 2) if s > 0 else n - 1 for n, s in zip(x.shape, step, strict=True)]
        size = [len(range(b, n if s > 0 else -1, s)) for n, b, s in zip(x.shape, begin, step, strict=True)]
        self.move(f"Slice<{{{{{listed(begin)}}}, {{{listed(size)}}}, {{{listed(step)}}}}}>", size, x)

    def add_tiling(self, x):
        multiples = [self.choice([1, 1, 2]) for _ in x.shape]
        self.move(f"Tile<{listed(multiples)}>", [n * m for n, m in zip(x.shape, multiples, strict=True)], x)

    def add_reshape(self, x):
        shape = [1, 1, 1, 1, *x.shape]
        rank = self.choice([2, 3, 4, 4])
        shape = [math.prod(shape[: 1 - rank]), *shape[1 - rank :]]
        self.move(f"Reshape<{listed(shape)}>", shape, x)


def main(seed, count, path):
    text = '#include "support/compare.hpp"\n\nnamespace ingot::test {\nnamespace {\n'
    tuned = [f"has_tuned_kernel(tested_steps<Random{index}, CpuRef>)" for index in range(int(count))]
    for index in range(int(count)):
        nodes = ",\n    ".join(Graph(f"{seed} {index}").grow())
        text += f"\nstruct Random{index} : Graph<\n    {nodes}> {{}};\n"
        check = f"if ({tuned[index]}) check_against_reference<Random{index}, CpuRef>();"
        text += f'TEST_CASE("random graph {index} of seed {seed}") {{ {check} }}\n'
    # A graph of only int16 layers, say, has no tuned kernel on a small core.
    enough = f"CHECK(({' + '.join(tuned)}) >= {(len(tuned) + 1) // 2});"
    text += f'\nTEST_CASE("half the random graphs or more have a tuned kernel") {{ {enough} }}\n'
    Path(path).write_text(text + "\n}\n}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
