"""Generated headers with embedded weights, many to a program."""

import re
import subprocess
from dataclasses import dataclass

import numpy as np

from helpers import assert_matches, cases_in, compile_cpp, model_in, numbered, share_for

RUNNER = """
#include <ingot/ingot.hpp>
#include <cstdio>
#include <cstdlib>
#include <cstring>

using ingot::CpuAcc, ingot::CpuRef;

template <class Model, class... Backend>
int serve(int steps) {
  using Net = ingot::Network<Model, ingot::Backends<Backend...>>;
  static Net net;
  bool whole = net.prepare().ok();
  for (; steps > 0; --steps) {
    [&]<int... I>(std::integer_sequence<int, I...>) {
      whole &= (fread(net.template input<I>().data(), Net::template input_info<I>.bytes(), 1, stdin) && ...);
    }(std::make_integer_sequence<int, Net::input_count>{});
    if (!whole || !net.run().ok()) return 1;
    [&]<int... I>(std::integer_sequence<int, I...>) {
      (std::fwrite(net.template output<I>().data(), Net::template output_info<I>.bytes(), 1, stdout), ...);
    }(std::make_integer_sequence<int, Net::output_count>{});
  }
  return 0;
}
"""
BACKENDS = ("CpuAcc", "CpuRef")
LISTS = {
    "CpuRef": "CpuRef",
    "CpuAcc": "CpuAcc, CpuRef",
    "GpuAcc": "ingot::GpuAcc, CpuRef",
    "GpuAcc alone": "ingot::GpuAcc",
}


def in_batches(items, size):
    return [items[first : first + size] for first in range(0, len(items), size)]


class Batch:
    """The headers `names` must be in `folder`."""

    def __init__(self, folder, names, level, backends=BACKENDS):
        on_gpu = any(backend.startswith("GpuAcc") for backend in backends)
        headers = [f"{name}.hpp" for name in names] + ["ingot/backends/gpu_acc.hpp"] * on_gpu
        includes = "".join(f'#include "{header}"\n' for header in headers)
        calls = "".join(
            f'if (!std::strcmp(argv[1], "{name} {backend}"))\n'
            f"  return serve<{name}::Model, {LISTS[backend]}>(std::atoi(argv[2]));\n"
            for name in names
            for backend in backends
        )
        source = folder / f"{names[0]}_batch.cpp"
        source.write_text(f"{includes}{RUNNER}int main(int, char** argv) {{\n{calls}return 1;\n}}\n")
        flags = ["-march=native", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
        compile_cpp(source, level, *flags, *["-lOpenCL"] * on_gpu)
        self.program = source.with_suffix("")

    def run(self, name, backend, inputs, like):
        """Every array has a leading axis of steps. The results have the types and shapes of `like`."""
        steps = len(like[0])
        data = b"".join(array[step].tobytes() for step in range(steps) for array in inputs)
        words = [self.program, f"{name} {backend}", str(steps)]
        rest = subprocess.run(words, input=data, capture_output=True, check=True).stdout
        assert len(rest) == sum(array.nbytes for array in like), name
        results = [np.empty_like(array) for array in like]
        for step in range(steps):
            for result in results:
                size = result[step].nbytes
                result[step] = np.frombuffer(rest[:size], result.dtype).reshape(result.shape[1:])
                rest = rest[size:]
        return results


@dataclass
class Trial:
    builder: object
    expected: dict  # the builder's outputs, and their values
    inputs: list
    layers: str = ""  # what the header must hold
    flags: tuple = ()


def check_trials(ingot, folder, cases, backends):
    """Each of `cases` is a function that gives a Trial."""
    trials = {case.__name__: case() for case in cases}
    for name, trial in trials.items():
        header = folder / f"{name}.hpp"
        ingot("compile", trial.builder.write(folder, *trial.expected), "-o", header, *trial.flags)
        layers = " ".join(re.findall(r'Node<"[^"]*", (\w+)', header.read_text()))
        assert trial.layers in ("", layers), (name, layers)
    batch = Batch(folder, list(trials), "-O0", backends)
    for name, trial in trials.items():
        inputs, goldens = (
            [array[None] for array in arrays] for arrays in (trial.inputs, trial.expected.values())
        )
        for backend in backends:
            for actual, golden in zip(batch.run(name, backend, inputs, goldens), goldens, strict=True):
                assert_matches(actual, golden, (name, backend))


def differences(ingot, folders, scratch, level, backends=BACKENDS):
    """Runs the cases in folders of the corpus, and returns what differs from the goldens."""
    for folder in folders:
        ingot("compile", model_in(folder), "-o", scratch / f"{folder.name}.hpp")
    try:
        batch = Batch(scratch, [folder.name for folder in folders], level, backends)
    except AssertionError as error:
        return [str(error)]
    found = []
    for case in (case for folder in folders for case in cases_in(folder)):
        name = case.parent.name
        inputs, goldens = (
            [
                np.load(path) if case.name.startswith("sequence") else np.load(path)[None]
                for path in numbered(case, stem)
            ]
            for stem in ("input", "output")
        )
        for backend in backends:
            for actual, golden in zip(batch.run(name, backend, inputs, goldens), goldens, strict=True):
                try:
                    assert_matches(actual, golden, (case, backend), share_for(name))
                except AssertionError as error:
                    found.append(str(error))
    return found
