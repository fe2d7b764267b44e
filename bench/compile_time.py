"""Measures how long models take to compile, and the compiler's peak memory."""

import argparse
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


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


def measure(label: str, command: list[str], cache: Path) -> None:
    start = time.perf_counter()
    environment = {**os.environ, "INGOT_CACHE": str(cache)}
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(child.pid, 0)
    outcome = f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1024:.0f} MiB"
    print(f"{label}: {outcome if status == 0 else 'failed'}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compilers", nargs="*", default=["g++", "clang++-19"])
    parser.add_argument("--models", nargs="+", default=[], help="time `ingot run` on each, cold and warm")
    parser.add_argument("--ingot", default=str(ROOT / "build/ingot"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index, model in enumerate(map(Path, options.models)):
            # A corpus model's inputs give any open dimension its size.
            inputs = ",".join(map(str, sorted(model.parent.glob("case0/input*.npy"))))
            command = [options.ingot, "run", str(model), *(["-d", inputs] if inputs else [])]
            for state in ("cold", "warm"):
                measure(f"{model}, {state}", command, folder / f"cache{index}")
        (folder / "deep.cpp").write_text(program(deep_graph(nodes=1000, distinct=100)))
        for compiler in options.compilers:
            flags = ["-std=c++20", "-O2", "-march=native", f"-I{ROOT}/include", f"-I{ROOT}/kernels"]
            command = [compiler, *flags, f"{folder}/deep.cpp", "-o", f"{folder}/deep"]
            measure(f"1,000 nodes, {compiler}", command, folder)


if __name__ == "__main__":
    main()
