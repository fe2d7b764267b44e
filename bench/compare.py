"""Times whole models on ingot and on its peers, in turns, and prints the ratio to the fastest peer."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from chart import draw
from engines import PEERS, Arrays, Case, Ingot, Peer, Times, trivial_case
from revive import write_revived

MLPERF_TINY = [f"{name}_{kind}" for kind in ("int8", "f32") for name in ("kws", "vww", "resnet8", "ad")]
LARGER = ["mobilenet_v2_int8", "mobilenet_v2_f32", "face_landmark_f32", "squeezenet_onnx", "yunet_onnx"]
MODELS = [*MLPERF_TINY, *LARGER, "silero_vad_static_onnx"]
HAVE_DEAD_CHANNELS = ["vww_int8", "vww_f32"]
ENGINES = [Ingot.name, *(peer.name for peer in PEERS)]


@dataclass
class Result:
    name: str
    times: dict[str, Times]  # by engine
    errors: dict[str, str]
    steps: list[Any]  # as `ingot bench --layers --json` gives them

    def fastest_peer(self) -> str | None:
        peers = [engine for engine in self.times if engine != Ingot.name]
        return min(peers, key=lambda engine: self.times[engine].fastest, default=None)

    def ratio(self, statistic: str) -> float:
        times: dict[str, float] = {engine: getattr(own, statistic) for engine, own in self.times.items()}
        ours = times.pop(Ingot.name)
        return min(times.values()) / ours


def error(outputs: Arrays, goldens: Arrays) -> str:
    """Quantization steps for integers; a share of the largest magnitude for floats."""
    if [(a.dtype, a.size) for a in outputs] != [(b.dtype, b.size) for b in goldens]:
        return "other outputs"
    pairs = [(a.astype(np.float64).ravel(), b.ravel()) for a, b in zip(outputs, goldens, strict=True)]
    if goldens[0].dtype.kind != "f":
        return f"{max(np.abs(a - b).max() for a, b in pairs):.0f} steps"
    return f"{max(np.abs(a - b).max() / (np.abs(b).max() or 1) for a, b in pairs):.0e}"


def take_turn(engine: Ingot | Peer, seconds: float) -> Times:
    times = engine.time(seconds)
    # A peer's idle threads spin for a while, and would slow the next engine.
    deadline, used = time.monotonic() + 2, -1.0
    while engine.threads > 1 and time.process_time() - used > 0.002 and time.monotonic() < deadline:
        used = time.process_time()
        time.sleep(0.02)
    return times


def measure(folder: Path, options: argparse.Namespace, scratch: Path) -> Result:
    case = Case.of(folder)
    ingot = Ingot(options.ingot, case, options.threads)
    errors = {ingot.name: error(ingot.outputs(), case.goldens)}
    peers: list[tuple[Peer, Peer]] = []
    for kind in (
        kind for kind in PEERS if case.model.suffix in kind.formats and kind.name in (options.peer or ENGINES)
    ):
        idle = kind(trivial_case(scratch, case.model.suffix), 1)
        try:
            peer = kind(case, options.threads)
            errors[peer.name] = error(peer.outputs(), case.goldens)
            peers.append((peer, idle))
        except Exception as refusal:  # each peer has types of its own
            errors[kind.name] = "fails"
            print(f"{kind.name} cannot run {folder.name}: {str(refusal).strip()[-200:]}", file=sys.stderr)

    players: list[tuple[Ingot | Peer, float]] = [(ingot, options.seconds)]
    for peer, idle in peers:
        players += [(peer, options.seconds), (idle, options.seconds / 10)]
    turns = [[take_turn(*player) for player in players] for _ in range(options.turns)]
    ours, *others = (Times.over(list(column)) for column in zip(*turns, strict=True))
    times = {ingot.name: ours}
    for (peer, _), gross, call in zip(peers, others[::2], others[1::2], strict=True):
        if gross.fastest > 1.1 * call.fastest and gross.median > 1.1 * call.median:
            times[peer.name] = Times(gross.fastest - call.fastest, gross.median - call.median)
        else:
            print(
                f"{peer.name}'s time on {folder.name} is lost in that of a call from Python", file=sys.stderr
            )
    steps = ingot.report("bench", "--layers", "--seconds", str(options.seconds))["steps"]
    return Result(folder.name, times, errors, steps)


def share_of_peak(steps: list[Any], microseconds: float, peaks: dict[str, float]) -> str:
    """The time that the steps' MACs would take at the peak rate, over the time that they took."""
    if not peaks:
        return ""
    steps = [step for step in steps if step["macs"] > 0]
    kinds = ["int8" if step["inputs"][0].startswith(("Q", "int8", "uint8")) else "float" for step in steps]
    least = sum(step["macs"] / peaks[kind] / 1e3 for step, kind in zip(steps, kinds, strict=True))
    return f"{least / max(microseconds, 1e-3):.0%}"


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def heading(*cells: str, texts: int = 1) -> None:
    print()
    row(*cells)
    print("|---" * texts + "|--:" * (len(cells) - texts) + "|")


def print_times(result: Result, peaks: dict[str, float]) -> None:
    times = [f"{result.times[e].fastest:,.1f}" if e in result.times else "" for e in ENGINES]
    ratios = [f"{result.ratio(kind):.2f}" if result.fastest_peer() else "" for kind in ("fastest", "median")]
    row(result.name, *times, *ratios, share_of_peak(result.steps, result.times[Ingot.name].fastest, peaks))


def print_mean(label: str, results: list[Result]) -> None:
    if results:
        means = [statistics.geometric_mean(r.ratio(kind) for r in results) for kind in ("fastest", "median")]
        row(label, *[""] * len(ENGINES), *(f"{mean:.2f}" for mean in means), "")


def print_steps(result: Result, peaks: dict[str, float]) -> None:
    heading(result.name, "kernel", "input", "output", "µs", "of the time", "of the peak", texts=4)
    whole = sum(step["min_us"] for step in result.steps)
    for step in result.steps:
        layers, own = "+".join(layer["name"] for layer in step["layers"]), step["min_us"]
        figures = (
            f"{own:.2f}",
            f"{own / whole:.1%}",
            share_of_peak([step], own, peaks) * (step["macs"] > 0),
        )
        row(layers, step["kernel"], " ".join(step["inputs"][:1]), " ".join(step["outputs"][:1]), *figures)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="folders under --models, or `all` (default: the headline ones)"
    )
    parser.add_argument("--ingot", type=Path, required=True, help="the ingot command")
    parser.add_argument("--peak", type=Path, required=True, help="the program of peak.cpp")
    parser.add_argument("--models", type=Path, required=True, help="holds NAME/model.tflite or model.onnx")
    parser.add_argument("--threads", type=int, default=1, help="threads and cores for each engine")
    parser.add_argument("--peer", action="append", choices=ENGINES[1:], help="compare only with these")
    parser.add_argument("--turns", type=int, default=15, help="turns per engine and model")
    parser.add_argument("--seconds", type=float, default=0.2, help="length of a turn")
    parser.add_argument("--layers", action="store_true", help="also print where ingot's time goes")
    parser.add_argument("--chart", type=Path, help="draw the ratios in this .svg or .png file")
    options = parser.parse_args()
    if not options.names:
        options.names = MODELS if (options.models / MODELS[0]).exists() else ["all"]
    if options.names == ["all"]:
        options.names = sorted(path.parent.name for path in options.models.glob("*/model.*[xe]"))
    if not options.names or options.turns < 1:
        parser.error("there is nothing to time")
    if not 1 <= options.threads <= len(os.sched_getaffinity(0)):
        parser.error(
            f"--threads must be from 1 to the {len(os.sched_getaffinity(0))} cores that are available"
        )
    for folder in (options.models / name for name in options.names):
        if not any(folder.glob("model.*[xe]")) or not any(folder.glob("*0/input0.npy")):
            parser.error(f"{folder} must hold a model, and case0/ or sequence0/; --models chooses the folder")
    return options


def main() -> None:
    options = parse_options()
    # All the engines run on the same cores: ingot's processes inherit this.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-options.threads :])
    peaks = json.loads(subprocess.run([options.peak], check=True, stdout=subprocess.PIPE).stdout)
    for kind, rate in peaks.items():
        print(f"The peak in {kind} is {rate} GMAC/s for each core.")
        peaks[kind] = rate * options.threads

    heading("model", "ingot, µs", *ENGINES[1:], "ratio", "by medians", "ingot's share of the peak")
    results, revived = [], {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.names:
            results.append(measure(options.models / name, options, Path(scratch)))
            print_times(results[-1], peaks)
        compared = [result for result in results if result.fastest_peer()]
        print_mean("geometric mean", compared)
        for name in (name for name in options.names if name in HAVE_DEAD_CHANNELS):
            copy = write_revived(options.models / name, Path(scratch) / f"{name}_revived")
            revived[name] = measure(copy, options, Path(scratch))
            print_times(revived[name], peaks)
    if revived:
        print_mean("geometric mean with those", [revived.get(result.name, result) for result in compared])

    heading("error", *ENGINES)
    for result in results:
        row(result.name, *(result.errors.get(engine, "") for engine in ENGINES))
    for result in results if options.layers else []:
        print_steps(result, peaks)
    if options.chart:
        if not compared:
            sys.exit("There is no ratio to draw.")
        bars = [(r.name, str(r.fastest_peer()), r.ratio("fastest")) for r in compared]
        draw(options.chart, bars, options.threads)


if __name__ == "__main__":
    main()
