"""Checks the inner loops of the NEON matrix kernels in the compiler's own output.

    python3 bench/neon_loops.py [ISA...]

For each loop it counts the accesses to the stack, and has llvm-mca compare its rate with that of a loop
of as many multiplies that neither loads nor waits for a sum. llvm-mca assumes that every load hits the
first-level cache.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MCA = "llvm-mca-19"
ITERATIONS = 100


@dataclass(frozen=True)
class Target:
    compiler: str
    flags: str
    cores: tuple[str, ...]  # the models of llvm-mca that know its instructions
    types: tuple[str, ...]  # the int8 extensions leave the float kernels as they are


TARGETS = {
    "neon": Target("aarch64-linux-gnu-g++", "-mcpu=cortex-a53", ("neoverse-n1",), ("float", "QAsymmS8")),
    "neon_dotprod": Target("aarch64-linux-gnu-g++", "-mcpu=cortex-a76", ("neoverse-n1",), ("QAsymmS8",)),
    "neon_i8mm": Target("aarch64-linux-gnu-g++", "-march=armv8.6-a", ("neoverse-n2",), ("QAsymmS8",)),
    "neon_v7": Target(
        "arm-linux-gnueabihf-g++",
        "-mcpu=cortex-a7 -mfpu=neon-vfpv4 -mfloat-abi=hard -Wno-psabi",
        (),
        ("float", "QAsymmS8"),
    ),
}


@dataclass(frozen=True)
class Layer:
    size: int
    depth: int
    filters: int
    kernel: int
    stride: int = 1

    def __str__(self) -> str:
        shape = f"{self.size}x{self.size}x{self.depth}"
        return f"{shape} to {self.filters}, {self.kernel}x{self.kernel}/{self.stride}"


LAYERS = [
    Layer(96, 3, 8, 3, stride=2),
    Layer(32, 16, 16, 3),
    Layer(16, 32, 64, 3, stride=2),
    Layer(14, 96, 24, 1),
    Layer(12, 64, 64, 1),
    Layer(6, 128, 128, 1),
    Layer(1, 640, 128, 1),
    Layer(1, 256, 16, 1),
]

PREAMBLE = """
#include <ingot/ingot.hpp>
using namespace ingot;
template <class T, class W, class B, int Size, int Depth, int Filters, int Kernel, int Stride>
struct Model : Graph<
    Input<"x", Tensor<T, 1, Size, Size, Depth>>,
    Constant<"w", Tensor<W, Filters, Kernel, Kernel, Depth>>,
    Constant<"b", Tensor<B, Filters>>,
    Node<"y", Conv2d<Conv2dOptions{.stride = {Stride, Stride}, .padding = same, .activation = relu}>,
         "x", "w", "b">,
    Output<"y">> {};
"""

MULTIPLY = re.compile(r"(fmla|smlal2?|smull2?|sadalp|sdot|smmla|vmla|vmlal|vmull|vpadal)\b")
BRANCH = re.compile(r"(b|bl|b\.?(eq|ne|cs|cc|hi|ls|ge|lt|gt|le|mi|pl)|[ct]bn?z)\s")


@dataclass(frozen=True)
class Loop:
    layer: str
    instructions: list[str]
    rates: dict[str, float]  # by core, as a share of the register-only loop's

    @property
    def multiplies(self) -> list[str]:
        return [line for line in self.instructions if MULTIPLY.match(line)]

    @property
    def stack_accesses(self) -> int:
        return sum(bool(re.search(r"\b(sp|x29)\b|^v?(push|pop)", line)) for line in self.instructions)


def missing_tools(target: Target) -> list[str]:
    return [tool for tool in (target.compiler, MCA) if not shutil.which(tool)]


def output_of(command: list[str], text: str) -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def compile_layers(target: Target, cases: list[tuple[str, Layer]]) -> dict[str, list[str]]:
    """The lines of every function, by symbol. `layer_N` runs case N."""
    source = PREAMBLE
    for index, (element, layer) in enumerate(cases):
        types = "float, float, float" if element == "float" else "QAsymmS8, QSymmS8, std::int32_t"
        sizes = f"{layer.size}, {layer.depth}, {layer.filters}, {layer.kernel}, {layer.stride}"
        network = f"Network<Model<{types}, {sizes}>, Backends<CpuAcc>, Loadable>"
        source += f'extern "C" void layer_{index}({network}& network) {{ network.run(); }}\n'
    includes = [f"-I{ROOT / folder}" for folder in ("include", "kernels")]
    options = ["-std=c++20", "-O2", "-S", "-o", "-", "-x", "c++", "-"]
    functions: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in output_of([target.compiler, *target.flags.split(), *includes, *options], source).splitlines():
        if symbol := re.fullmatch(r"(\w[\w.]*):", line):
            lines = functions[symbol[1]] = []
        elif re.match(r"\.L\w+:|\s+[a-z]", line):
            lines.append(" ".join(line.split()))
    return functions


def matrix_functions(functions: dict[str, list[str]], symbol: str) -> list[str]:
    """Leaves out Winograd's transforms, which are no matrix products."""
    names = list(reachable(functions, symbol))
    return [name for name in names if "Winograd" in name and "8multiply" in name] or names


def reachable(functions: dict[str, list[str]], symbol: str) -> Iterator[str]:
    pending = [symbol]
    for name in pending:
        yield name
        targets = (line.split()[-1].removesuffix("(PLT)") for line in functions[name] if BRANCH.match(line))
        pending += [name for name in dict.fromkeys(targets) if name in functions and name not in pending]


def inner_loops(lines: list[str]) -> Iterator[list[str]]:
    """The blocks that multiply, and end in a branch to their own start."""
    start = 0
    for index, line in enumerate(lines):
        if not BRANCH.match(line):
            continue
        block, start = lines[start : index + 1], index + 1
        label = line.split()[-1] + ":"
        if label in block:
            body = [line for line in block[block.index(label) :] if not line.endswith(":")]
            if any(MULTIPLY.match(line) for line in body):
                yield body


def cycles(instructions: list[str], core: str) -> int:
    command = [MCA, "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ITERATIONS}", "-json"]
    report = json.loads(output_of(command, "\n".join(instructions)))
    return int(report["CodeRegions"][0]["SummaryView"]["TotalCycles"])


def register_only(multiplies: list[str]) -> list[str]:
    """The same multiplies, with constant operands and as many separate sums as the registers hold."""
    constant = (re.sub(r"\bv\d+", "v0", line) for line in multiplies)
    return [line.replace("v0", f"v{1 + index % 31}", 1) for index, line in enumerate(constant)]


def measure(target: Target) -> Iterator[Loop]:
    cases = [(element, layer) for element in target.types for layer in LAYERS]
    functions = compile_layers(target, cases)
    for index, (element, layer) in enumerate(cases):
        name = f"{'f32' if element == 'float' else 's8'} {layer}"
        symbols = matrix_functions(functions, f"layer_{index}")
        bodies = [
            ("SparseBand" in symbol, body) for symbol in symbols for body in inner_loops(functions[symbol])
        ]
        if not bodies:
            raise LookupError(f"found no inner loop in {name}")
        for skips_zeros, body in bodies:
            loop = Loop(name + ", skipping zeros" * skips_zeros, body, {})
            for core in target.cores:
                loop.rates[core] = cycles(register_only(loop.multiplies), core) / cycles(body, core)
            yield loop


def print_table(isa: str, target: Target) -> None:
    columns = [isa, "multiply", "multiplies", "instructions", "stack accesses", *target.cores]
    print(f"| {' | '.join(columns)} |\n|---|---|{'--:|' * (len(columns) - 2)}")
    for loop in measure(target):
        counts = (len(loop.multiplies), len(loop.instructions), loop.stack_accesses)
        rates = (f"{rate:.0%}" for rate in loop.rates.values())
        cells = [loop.layer, loop.multiplies[0].split()[0], *map(str, counts), *rates]
        print(f"| {' | '.join(cells)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("isas", nargs="*", metavar="ISA", help=f"of {', '.join(TARGETS)}; all by default")
    for isa in parser.parse_args().isas or TARGETS:
        if isa not in TARGETS:
            parser.error(f"unknown instruction set: {isa}")
        if missing := missing_tools(TARGETS[isa]):
            sys.exit(f"{isa} needs {' and '.join(missing)}")
        print_table(isa, TARGETS[isa])


if __name__ == "__main__":
    main()
