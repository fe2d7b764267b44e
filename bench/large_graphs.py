"""Writes hand-written graphs of any size, which test how the compile time grows."""

from dataclasses import dataclass, field


@dataclass
class Source:
    """A float graph that takes an input of ones to an output whose first element is 1."""

    declarations: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    arrays: dict[str, str] = field(default_factory=dict)

    def constant(self, name: str, dims: list[int], first: int) -> None:
        count = 1
        for dim in dims:
            count *= dim
        array = f"values_{count}_{first}"
        self.arrays[array] = f"constexpr auto {array} = filled<{count}>({first});"
        self.declarations.append(f'Constant<"{name}", Tensor<float, {", ".join(map(str, dims))}>>')
        self.numbers.append(f'{{"{name}", {array}}}')


def deep_graph(nodes: int, distinct: int) -> Source:
    """Residual blocks of four nodes. The first `distinct` blocks each have a convolution of a new
    shape, and the later ones use those again. Every convolution has constants of its own."""
    source = Source(['Input<"n0", Tensor<float, 1, 16, 16, 16>>'])
    for block in range(nodes // 4):
        shape = block % distinct
        height, width = 1 + shape % 3, 1 + shape // 3 % 3
        dilation = f"{{{1 + shape // 9 % 4}, {1 + shape // 36}}}"
        source.constant(f"w{block}", [16, height, width, 16], 0)
        source.constant(f"b{block}", [16], 1)
        convolution = f"Conv2d<{{.dilation = {dilation}, .padding = same}}>"
        source.declarations += [
            f'Node<"c{block}", {convolution}, "n{block}", "w{block}", "b{block}">',
            f'Node<"a{block}", Add, "c{block}", "n{block}">',
            f'Node<"p{block}", MaxPool2d<{{.window = {{1, 1}}}}>, "a{block}">',
            f'Node<"n{block + 1}", Relu0To1, "p{block}">',
        ]
    source.declarations.append(f'Output<"n{nodes // 4}">')
    return source


def wide_graph(nodes: int) -> Source:
    """Half of the nodes' results are alive at once."""
    half = nodes // 2
    source = Source(['Input<"m0", Tensor<float, 64>>'])
    source.declarations += [f'Node<"b{i}", Softmax<>, "m0">' for i in range(half)]
    order = [*range(0, half, 2), *range(1, half, 2)]
    for position, branch in enumerate(order):
        node = f'Node<"m{position + 1}", Add::Then<relu_0_to_1>, "m{position}", "b{branch}">'
        source.declarations.append(node)
    source.declarations.append(f'Output<"m{half}">')
    return source


def program(source: Source) -> str:
    lines = ",\n"
    numbers = f"static constexpr Numbers numbers[] = {{{lines.join(source.numbers)}}};"
    return f"""
#include <cstdio>
#include <ingot/ingot.hpp>
using namespace ingot;
template <std::size_t N>
constexpr std::array<float, N> filled(float first) {{ return {{first}}; }}
{" ".join(source.arrays.values())}
struct Model : Graph<{lines.join(source.declarations)}> {{ {numbers if source.numbers else ""} }};
Network<Model, Backends<CpuAcc, CpuRef>> net;
int main() {{
  for (float& value : net.input<0>()) value = 1;
  net.run();
  std::printf("%g\\n", net.output<0>()[0]);
}}
"""
