"""Counts instructions under QEMU on the other targets, and prints them beside the baselines as Markdown."""

import argparse
import csv
import importlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
INT8 = [f"{name}_int8" for name in ("kws", "vww", "resnet8", "ad")]
FLOAT = [f"{name}_f32" for name in ("kws", "vww", "resnet8", "ad")]
BESIDE_XNNPACK = [
    f"{name}_{kind}" for kind in ("int8", "f32") for name in ("kws", "vww", "resnet8", "mobilenet_v2")
]
REVIVED = "_revived"
WITH_DEAD_CHANNELS = ["vww_int8", "vww_f32"]
BESIDE_INT8 = ["dtln_int8", "mnist_lstm_int8", "kws_int16x8", "keyword_svdf_int8"]
BOARDS = sorted(path.parent.name for path in ROOT.glob("boards/*/board.json"))
ONE_OF_EACH_FAMILY = ["cortex-m0", "cortex-m4", "cortex-m55", "rv32imc"]

Figures = dict[str, int]


class Bench:
    """Runs `ingot bench` once for each model, target and flag."""

    def __init__(self, command: Path, shared: Path) -> None:
        self.command = command
        self.shared = shared
        self.results: dict[tuple[str, str, str, bool], Figures] = {}
        self.revived: set[str] = set()

    def folder(self, model: str) -> Path:
        if not model.endswith(REVIVED):
            return self.shared / "models" / model
        build = self.command.parent
        words = [ROOT / "bench/revive.py", self.folder(model.removesuffix(REVIVED)), build / model]
        if model not in self.revived:
            subprocess.run([build / "peers/bin/python", *words], check=True)
            self.revived.add(model)
        return build / model

    def ingot(self, model: str, target: str, flag: str = "", reuse: bool = False) -> Figures:
        if (model, target, flag, reuse) not in self.results:
            path = self.folder(model) / "model.tflite"
            flags = f"{os.environ.get('INGOT_TARGET_CXXFLAGS', '')} {flag}"
            result = subprocess.run(
                [
                    self.command,
                    "bench",
                    path,
                    "--target",
                    target,
                    "--json",
                    *(["--reuse-inputs"] if reuse else []),
                ],
                env=os.environ | {"INGOT_TARGET_CXXFLAGS": flags},
                stdout=subprocess.PIPE,
                check=False,
            )
            if result.returncode != 0:
                sys.exit(f"ingot could not measure {model} on {target}")
            self.results[model, target, flag, reuse] = json.loads(result.stdout)
        return self.results[model, target, flag, reuse]

    def tflite_micro(self, model: str, target: str) -> Figures:
        path = self.shared / "baselines/cortex-m.tsv"
        for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t"):
            if (row["model"], row["core"], row["engine"]) == (model, target, "tflm-cmsisnn"):
                return {key: int(value) for key, value in row.items() if value.isdigit()}
        sys.exit(f"{path} has no row for {model} on {target}")

    def cmsis_nn_layers(self, model: str, target: str) -> int:
        path = self.shared / "baselines/cmsis-nn-layers.tsv"
        for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t"):
            if (row["model"], row["core"]) == (model, target):
                return int(row["instructions"])
        sys.exit(f"{path} has no row for {model} on {target}")

    def by_step(self, folder: Path, target: str) -> dict[str, Any] | None:
        """Gives nothing for a model that does not fit the board."""
        (path,) = folder.glob("model.*")
        # Their shapes settle the open dimensions.
        inputs = ",".join(map(str, sorted(folder.glob("case0/input*.npy"))))
        words = [
            self.command,
            "bench",
            path,
            "--target",
            target,
            "--json",
            "--layers",
            *["-d", inputs] * bool(inputs),
        ]
        result = subprocess.run(
            list(map(str, words)),
            env=os.environ | {"INGOT_TIMEOUT": "3600"},
            capture_output=True,
            text=True,
            check=False,
        )
        if "does not fit" in result.stderr:
            return None
        if result.returncode != 0:
            sys.exit(f"ingot could not measure {folder.name} on {target}:\n{result.stderr}")
        report: dict[str, Any] = json.loads(result.stdout)
        return report


@dataclass
class Measure:
    title: str
    target: str
    of: Callable[[Figures], int]
    reuse: bool = False  # the inputs' memory, as TFLite Micro does


def instructions(figures: Figures) -> int:
    return figures["instructions"]


def ram(figures: Figures) -> int:
    return figures["ram_bytes"]


MEASURES = [
    Measure("Instructions under QEMU, Cortex-M4", "cortex-m4", instructions),
    Measure("Instructions under QEMU, Cortex-M55", "cortex-m55", instructions),
    Measure("Bytes of RAM with the stack, Cortex-M4, with --reuse-inputs", "cortex-m4", ram, reuse=True),
    Measure("Bytes of RAM with the stack, Cortex-M4, with the inputs kept", "cortex-m4", ram),
    Measure(
        "Bytes of flash for code and model, Cortex-M4",
        "cortex-m4",
        lambda figures: figures["flash_code_bytes"] + figures["flash_model_bytes"],
    ),
]


def print_table(title: str, heads: list[str], rows: list[list[str]]) -> None:
    print(f"### {title}\n\n| {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def compared(label: str, ours: int, theirs: int) -> list[str]:
    return [label, f"{ours:,}", f"{theirs:,}", f"{theirs / ours:.2f}"]


def mean_row(label: str, pairs: dict[str, tuple[int, int]]) -> list[str]:
    return [
        label,
        "",
        "",
        f"{statistics.geometric_mean(theirs / ours for ours, theirs in pairs.values()):.2f}",
    ]


def comparison(pairs: dict[str, tuple[int, int]]) -> list[list[str]]:
    return [*(compared(model, *pair) for model, pair in pairs.items()), mean_row("geometric mean", pairs)]


def revived_rows(pairs: dict[str, tuple[int, int]], ours: Callable[[str], int]) -> list[list[str]]:
    """The peers take as long on dead channels as on live ones."""
    revived = {
        model: (ours(model + REVIVED), pair[1])
        for model, pair in pairs.items()
        if model in WITH_DEAD_CHANNELS
    }
    rows = [compared(model + REVIVED, *pair) for model, pair in revived.items()]
    return [*rows, mean_row("geometric mean with those", pairs | revived)]


def print_per_mac(bench: Bench, title: str, models: list[str], targets: list[str]) -> None:
    def cells(model: str, target: str) -> list[str]:
        figures = bench.ingot(model, target)
        return [f"{figures['instructions']:,}", f"{figures['instructions'] / figures['macs']:.3f}"]

    heads = [head for target in targets for head in (f"`{target}`", "per MAC")]
    rows = [[model, *(cell for target in targets for cell in cells(model, target))] for model in models]
    print_table(title, ["model", *heads], rows)


def cortex_m(bench: Bench) -> None:
    def table(measure: Measure) -> None:
        def ours(model: str) -> int:
            return measure.of(bench.ingot(model, measure.target, reuse=measure.reuse))

        pairs = {
            model: (ours(model), measure.of(bench.tflite_micro(model, measure.target))) for model in INT8
        }
        rows = comparison(pairs) + revived_rows(pairs, ours)
        print_table(measure.title, ["model", "ingot", "TFLite Micro with CMSIS-NN", "ratio"], rows)

    for measure in MEASURES:
        table(measure)


def beside_int8(bench: Bench) -> None:
    for target in ("cortex-m4", "cortex-m55"):
        pairs = {
            model: (instructions(bench.ingot(model, target)), bench.cmsis_nn_layers(model, target))
            for model in BESIDE_INT8
        }
        heads = ["model", "ingot", "CMSIS-NN's main layers", "ratio"]
        print_table(f"Instructions under QEMU, {target}", heads, comparison(pairs))
    print_per_mac(
        bench, "Instructions under QEMU, uint8", ["mobilenet_v1_025_128_uint8"], ["cortex-m4", "cortex-m55"]
    )


def cores(bench: Bench) -> None:
    def row(target: str, flag: str = "") -> list[str]:
        figures = bench.ingot("kws_int8", target, flag)
        return [
            f"`{target}` {flag}".strip(),
            f"{figures['instructions']:,}",
            f"{figures['instructions'] / figures['macs']:.2f}",
        ]

    rows = [*map(row, BOARDS), row("cortex-m4", "-ffreestanding")]
    print_table("Instructions under QEMU, kws_int8", ["target", "instructions", "per MAC"], rows)


TILE = """
#include <ingot/ingot.hpp>
using namespace ingot::detail::small_core;
void tile(const std::uint32_t* x, const std::int8_t* w, const WideChannel* channels, std::int32_t* sums) {
  DspMatrix::sum<TileLoop{4, 16, 16}>(x, w, channels, sums, 1);
}
"""


def modelled_cycles(is_scheduled: bool) -> list[str]:
    """Takes the DSP tile's eight steps, from the first weight's load to the last multiply."""
    with tempfile.TemporaryDirectory() as folder:
        compiler = [
            "arm-none-eabi-g++",
            "-std=c++20",
            "-O2",
            "-mcpu=cortex-m7",
            f"-DINGOT_DUAL_ISSUE={is_scheduled:d}",
        ]
        paths = [f"-I{ROOT}/include", f"-I{ROOT}/kernels", "-o", f"{folder}/tile.o"]
        subprocess.run([*compiler, *paths, "-c", "-x", "c++", "-"], input=TILE, text=True, check=True)
        listing = subprocess.check_output(
            ["arm-none-eabi-objdump", "-d", "--no-show-raw-insn", f"{folder}/tile.o"], text=True
        )
    lines = [line.replace(".w", "") for line in re.findall(r"^ +\w+:\t([^;@\n]+)", listing, re.MULTILINE)]
    first = next(i for i, line in enumerate(lines) if line.startswith("sxtb16")) - 2
    last = max(i for i, line in enumerate(lines) if line.startswith("smlad"))
    mca = ["llvm-mca-19", "-mtriple=thumbv7em", "-mcpu=cortex-m7", "-iterations=10", "-json"]
    summary = json.loads(subprocess.check_output(mca, input="\n".join(lines[first : last + 1]), text=True))
    totals = summary["CodeRegions"][0]["SummaryView"]
    return [f"{totals[key] / 80:.1f}" for key in ("Instructions", "TotalCycles")]


def cortex_m7(_: Bench) -> None:
    rows = [["as on an M4", *modelled_cycles(False)], ["scheduled for it", *modelled_cycles(True)]]
    print_table(
        "16 MACs of the DSP tile on llvm-mca's Cortex-M7", ["order", "instructions", "modelled cycles"], rows
    )


def corpus(bench: Bench) -> None:
    def row(folder: Path) -> list[str]:
        reports = [bench.by_step(folder, target) for target in ONE_OF_EACH_FAMILY]
        shares = [
            sum(step["instructions"] for step in report["steps"] if step["kernel"] == "reference")
            / report["instructions"]
            for report in reports
            if report
        ]
        cells = [f"{report['instructions'] / report['macs']:.2f}" if report else "" for report in reports]
        return [folder.name, *cells, f"{max(shares):.1%}" if shares else ""]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = list(
            pool.map(row, sorted(path for path in (bench.shared / "models").iterdir() if path.is_dir()))
        )
    heads = ["model", *(f"`{target}`" for target in ONE_OF_EACH_FAMILY), "in reference loops, at most"]
    print_table("Instructions per MAC under QEMU", heads, rows)


def aarch64(bench: Bench) -> None:
    print_per_mac(bench, "Instructions under QEMU, AArch64", INT8 + FLOAT, ["aarch64", "aarch64-dotprod"])


def cortex_a76(bench: Bench) -> None:
    """Takes the corpus's method, but gives ingot a real input: on zeros it would skip most of its work."""
    sys.dont_write_bytecode = True
    sys.path.append(str(bench.shared / "baselines/cycles"))
    method = importlib.import_module("cycles")
    work = bench.command.parent / "cycles"
    method.prepare(work)
    (work / "root/proc/cpuinfo").write_text("".join(map(method.CPUINFO.format, range(os.cpu_count() or 1))))

    def cycles(*words: object) -> int:
        return int(method.cost(method.blocks(work, *words))[1])

    def ours(model: str) -> int:
        folder, program = bench.folder(model), work / "program"
        method.run(
            bench.command, "build", folder / "model.tflite", "--target", "aarch64-dotprod", "-o", program
        )
        return cycles(program, "-N", "-d", folder / "case0/input0.npy", "-I")

    def theirs(model: str) -> int:
        return cycles(
            work / "root/usr/bin/python3.11", "-c", method.GUEST, bench.folder(model) / "model.tflite"
        )

    pairs = {model: (ours(model), theirs(model)) for model in BESIDE_XNNPACK}
    rows = comparison(pairs) + revived_rows(pairs, ours)
    print_table("Modelled cycles, Cortex-A76", ["model", "ingot", "XNNPACK", "ratio"], rows)


def armv7(bench: Bench) -> None:
    print_per_mac(bench, "Instructions under QEMU, ARMv7", INT8 + FLOAT, ["armv7"])


PARTS = {
    "cortex-m": cortex_m,
    "beside-int8": beside_int8,
    "cores": cores,
    "cortex-m7": cortex_m7,
    "corpus": corpus,
    "aarch64": aarch64,
    "cortex-a76": cortex_a76,
    "armv7": armv7,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"among {', '.join(PARTS)} (default: all)")
    parser.add_argument("--ingot", type=Path, default=ROOT / "build/ingot", help="the ingot command")
    shared = os.environ.get("INGOT_SHARED", ROOT.parent / "shared")
    parser.add_argument("--shared", type=Path, default=shared, help="holds models/ and baselines/")
    options = parser.parse_args()
    for part in options.parts:
        if part not in PARTS:
            parser.error(f"there is no part {part}")
    if not options.ingot.is_file():
        sys.exit(f"{options.ingot} does not exist: scripts/demo.sh builds it, and --ingot names another")
    for folder in ("models", "baselines"):
        if not (options.shared / folder).is_dir():
            sys.exit(f"{options.shared} must hold {folder}/; --shared or INGOT_SHARED chooses the folder")

    bench = Bench(options.ingot.resolve(), options.shared)
    for part in options.parts or PARTS:
        PARTS[part](bench)


if __name__ == "__main__":
    main()
