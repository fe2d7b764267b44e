"""Measures how long users wait for a model, and the memory that it takes."""

import argparse
import contextlib
import os
import re
import subprocess
import tempfile
import threading
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from large_graphs import deep_graph, program

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("INGOT_SHARED", ROOT.parent / "shared"))
MINILM = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/onnx/model.onnx"
MINILM_SHAPES = "1,128:1,128:1,128"
TARGETS = [
    "host",
    "aarch64",
    "aarch64-dotprod",
    "armv7",
    *sorted(p.parent.name for p in ROOT.glob("boards/*/*.json")),
]
PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(app CXX)
add_subdirectory("{root}" ingot)
add_executable(app main.cpp)
ingot_add_model(app encoder "{model}" OPTIONS -s {shapes})
"""
APPLICATION = """
#include <ingot/ingot.hpp>
#include "encoder.hpp"
ingot::Network<encoder::Model, ingot::Backends<ingot::CpuAcc, ingot::CpuRef>> net;
int main() { return net.run().ok() ? 0 : 1; }
"""


@dataclass
class Cost:
    seconds: float = 0
    peak_bytes: int = 0
    compiled: bool = False

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_bytes / 1e6:,.0f} MB"


def resident_bytes(process: int | str) -> int:
    """Returns the memory of a process and of all its descendants. Pages that they share count once."""
    with contextlib.suppress(OSError):
        sizes = re.findall(r"^Pss: +(\d+)", Path(f"/proc/{process}/smaps_rollup").read_text(), re.MULTILINE)
        own = 1024 * sum(map(int, sizes))
        lists = Path(f"/proc/{process}/task").glob("*/children")
        return own + sum(resident_bytes(child) for path in lists for child in path.read_text().split())
    return 0


def measure(*words: str | Path, sums_memory: bool = False, **environment: str) -> Cost:
    """The peak is that of the largest process. Summing all of them takes samples, which slows them."""
    cost, ended = Cost(), threading.Event()
    start = time.perf_counter()
    child = subprocess.Popen(
        words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    )

    def watch() -> None:
        while sums_memory and not ended.wait(0.05):
            cost.peak_bytes = max(cost.peak_bytes, resident_bytes(child.pid))

    watcher = threading.Thread(target=watch)
    watcher.start()
    errors = child.stderr.read() if child.stderr else ""
    _, status, usage = os.wait4(child.pid, 0)
    cost.seconds = time.perf_counter() - start
    ended.set()
    watcher.join()
    if status != 0:
        raise SystemExit(f"{' '.join(map(str, words))} failed:\n{errors[-2000:]}")
    cost.peak_bytes = max(cost.peak_bytes, usage.ru_maxrss * 1024)
    cost.compiled = "ingot: compiling" in errors
    return cost


def show(label: str, figure: object, target: str = "") -> None:
    print(f"| {label} | {figure} | {target} |", flush=True)


def corpus_model(name: str) -> Path:
    return SHARED / "models" / name / "model.tflite"


def retrained(model: Path, folder: Path) -> Path:
    """Returns a copy of a .tflite file in which each large buffer is reversed."""
    data = bytearray(model.read_bytes())

    def number(at: int, size: int = 4) -> int:
        return int.from_bytes(data[at : at + size], "little", signed=True)

    def vector(table: int, field: int) -> range:
        """Its start and its length, from a FlatBuffers table."""
        fields = table - number(table)
        offset = number(fields + 4 + 2 * field, 2) if 4 + 2 * field < number(fields, 2) else 0
        start = table + offset + number(table + offset)
        return range(start + 4, start + 4 + number(start)) if offset else range(0)

    buffers = vector(number(0), 4)
    for at in range(buffers.start, buffers.start + 4 * len(buffers), 4):
        if len(values := vector(at + number(at), 0)) > 8192:
            data[values.start : values.stop] = data[values.start : values.stop][::-1]
    assert data != model.read_bytes()
    (folder / "retrained.tflite").write_bytes(data)
    return folder / "retrained.tflite"


def time_the_corpus(ingot: Path, folder: Path) -> None:
    show("`run` on kws_int8, with an empty cache", measure(ingot, "run", corpus_model("kws_int8")))
    for name, target in [("vww_int8", "4.5 s"), ("mobilenet_v2_int8", "8 s")]:
        show(f"then `run` on {name}", measure(ingot, "run", corpus_model(name)), target)
        cost = measure(ingot, "run", retrained(corpus_model(name), folder))
        show(
            "the same with other weights",
            f"{'compiled' if cost.compiled else 'no compile'}, {cost}",
            "no compile",
        )
    largest = corpus_model("mobilenet_v2_int8")
    costs = [measure(ingot, "inspect", largest, "--target", target, CXX="false") for target in TARGETS]
    show("`inspect` on mobilenet_v2_int8, slowest target", max(costs, key=lambda cost: cost.seconds), "0.5 s")


def time_a_large_model(ingot: Path, model: Path, folder: Path) -> None:
    (folder / "CMakeLists.txt").write_text(PROJECT.format(root=ROOT, model=model, shapes=MINILM_SHAPES))
    (folder / "main.cpp").write_text(APPLICATION)
    for flags in ("", "-O2 -march=native"):
        build = folder / f"build{len(flags)}"
        measure("cmake", "-S", folder, "-B", build, f"-DINGOT_COMMAND={ingot}", f"-DCMAKE_CXX_FLAGS={flags}")
        cost = measure("cmake", "--build", build, "-j", "2", sums_memory=True)
        show(f"MiniLM through `ingot_add_model`, {flags or 'no flags'}", cost, "20 s, 1,500 MB")
    measure(build / "app")
    run = [str(ingot), "run", str(model), "-s", MINILM_SHAPES, "-N"]
    show("`run` on MiniLM", measure(*run))
    cost = measure(*run, sums_memory=True)
    show(
        "the same again",
        f"{cost}: {cost.peak_bytes / model.stat().st_size:.2f} times its weights",
        "2.5 times",
    )


def time_a_deep_graph(compiler: str, folder: Path) -> None:
    (folder / "deep.cpp").write_text(program(deep_graph(nodes=1000, distinct=100)))
    flags = ["-std=c++20", "-O2", "-march=native", f"-I{ROOT}/include", f"-I{ROOT}/kernels"]
    show(
        f"1,000 hand-written nodes, {compiler}",
        measure(compiler, *flags, folder / "deep.cpp", "-o", folder / "deep"),
    )


def time_the_checks(folder: Path) -> None:
    measure("git", "clone", ROOT, folder / "checkout")
    show(
        "`.ci/run` in a new checkout", measure(folder / "checkout/.ci/run", INGOT_SHARED=str(SHARED)), "900 s"
    )


def main() -> None:
    parts = ["corpus", "minilm", "deep", "ci"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts[:-1])
    parser.add_argument("--compilers", nargs="+", default=["g++", "clang++-19"], help="for the deep graph")
    parser.add_argument(
        "--models", nargs="+", default=[], help="time `ingot run` on these instead, twice each"
    )
    parser.add_argument(
        "--minilm", type=Path, default=ROOT / "build/minilm.onnx", help="it is fetched if missing"
    )
    parser.add_argument("--ingot", type=Path, default=ROOT / "build/ingot")
    options = parser.parse_args()
    ingot, wanted = options.ingot.resolve(), [] if options.models else options.parts
    print("| | Measured | At most |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["INGOT_CACHE"] = str(folder / "cache")
        for model in map(Path, options.models):
            # A corpus model's inputs give any open dimension its size.
            inputs = ",".join(map(str, sorted(model.parent.glob("case0/input*.npy"))))
            for state in ("first", "again"):
                show(f"{model}, {state}", measure(ingot, "run", model, *(["-d", inputs] if inputs else [])))
        if "corpus" in wanted:
            time_the_corpus(ingot, folder)
        if "minilm" in wanted:
            if not options.minilm.exists():
                Path(urllib.request.urlretrieve(MINILM, f"{options.minilm}.part")[0]).rename(options.minilm)
            time_a_large_model(ingot, options.minilm.resolve(), folder)
        for compiler in options.compilers if "deep" in wanted else []:
            time_a_deep_graph(compiler, folder)
        if "ci" in wanted:
            time_the_checks(folder)


if __name__ == "__main__":
    main()
