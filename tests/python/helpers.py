import csv
import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("INGOT_BUILD", ROOT / "build"))
SHARED = Path(os.environ.get("INGOT_SHARED", ROOT.parent / "shared"))
CXX = os.environ.get("CXX", "g++")
DIGITS = ROOT / "examples/digits/digits.tflite"
DRAWINGS = ROOT / "examples/digits/drawings"
MLPERF_TINY = [f"{n}_{t}" for n in ("kws", "vww", "resnet8", "ad") for t in ("int8", "f32")]
BOARDS = {path.parent.name: json.loads(path.read_text()) for path in sorted(ROOT.glob("boards/*/board.json"))}
TOOLS_OF_TARGET = {
    "aarch64": ["aarch64-linux-gnu-g++", "qemu-aarch64"],
    "aarch64-dotprod": ["aarch64-linux-gnu-g++", "qemu-aarch64"],
    "armv7": ["arm-linux-gnueabihf-g++", "qemu-arm"],
    **dict.fromkeys(BOARDS, ("arm-none-eabi-g++", "qemu-system-arm")),
    "cortex-m85": ["clang++-19", "arm-none-eabi-g++", "qemu-system-arm"],
    "rv32imc": ["riscv64-unknown-elf-g++", "arm-none-eabi-g++", "qemu-system-riscv32"],
}
CXX_COMMAND = [CXX, "-std=c++20", f"-I{ROOT}/include", f"-I{ROOT}/kernels"]
EIGEN = "-isystem/usr/include/eigen3"


def skip_or_fail(reason):
    """For a test that lacks something. CI must have everything."""
    (pytest.fail if os.environ.get("INGOT_REQUIRE_SHARED") else pytest.skip)(reason)


def require(target, *other_tools):
    """Skips the test if the target's tools are missing."""
    missing = [tool for tool in [*TOOLS_OF_TARGET[target], *other_tools] if not shutil.which(tool)]
    if missing:
        skip_or_fail(f"needs {', '.join(missing)}: run scripts/setup.sh targets riscv")


def compile_cpp(source, *flags, check=True):
    """Builds `source` into a program beside it."""
    words = [*CXX_COMMAND, source, *flags, "-o", source.with_suffix("")]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    assert not check or result.returncode == 0, [
        line[:400] for line in result.stderr.splitlines() if "error" in line
    ][:8]
    return result


def report_of(ingot, *words, **environment):
    return json.loads(ingot(*words, "--json", **environment).stdout)


def output_of(*words, **options):
    result = subprocess.run(words, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
    return result.stdout


def run_on_board(folder, sources, board, *flags):
    """Builds `sources` with the board's start-up code, and gives the finished emulator."""
    files = ROOT / "boards/common"
    machine = BOARDS[board]["flags"].split()
    bare = ["-std=c++20", "-O2", "-fno-exceptions", "-fno-rtti", "--specs=nano.specs", "-nostartfiles"]
    link = ["-Wl,--gc-sections", f"-I{files}", f"-L{files}", f"-T{ROOT}/boards/{board}/memory.ld"]
    image = folder / "image.elf"
    output_of(
        "arm-none-eabi-g++", *machine, *bare, *link, *flags, *sources, files / "startup.cpp", "-o", image
    )
    return run_image(image, board)


def run_image(image, board, *flags, **options):
    quiet = ["-display", "none", "-monitor", "none", "-serial", "none", "-semihosting"]
    words = ["qemu-system-arm", "-M", BOARDS[board]["qemu"], *quiet, *flags, "-kernel", image]
    return subprocess.run(words, capture_output=True, text=True, timeout=60, check=False, **options)


def blocks_of(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)


def in_parallel(function, items):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(function, items))


def listed(paths):
    return ",".join(map(str, paths))


def index_of(folder):
    with (folder / "index.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def numbered(case, stem):
    return [case / f"{stem}{i}.npy" for i in range(len(list(case.glob(f"{stem}*.npy"))))]


def assert_matches(actual, golden, label, share=1e-4):
    """Integers exactly; floats within a share of the golden's largest finite magnitude."""
    assert (actual.dtype, actual.shape) == (golden.dtype, golden.shape), label
    if golden.dtype.kind != "f":
        np.testing.assert_array_equal(actual, golden, err_msg=str(label))
        return
    bound = share * np.abs(golden[np.isfinite(golden)]).max(initial=0)
    np.testing.assert_allclose(actual, golden, rtol=0, atol=bound, err_msg=str(label))


def share_for(name):
    """The design's bound on a corpus model's float outputs."""
    if name.endswith("_hybrid"):
        return 0.02
    if name in ("lyra_encoder_int8", "squeezenet_qdq_onnx"):
        return 0.1
    return 0 if name.startswith("dequantize") else 1e-4


def model_in(folder):
    (path,) = folder.glob("model.*[xe]")
    return path


def cases_in(folder):
    cases = sorted(path for path in folder.iterdir() if path.is_dir())
    assert cases
    return cases


def run_case(ingot, case, scratch, *flags):
    """Gives each output beside its golden."""
    goldens = numbered(case, "output")
    stem = "".join(letter for letter in f"{case.parent.name}{flags}" if letter.isalnum())
    outputs = [scratch / f"{stem}{i}.npy" for i in range(len(goldens))]
    files = ["-d", listed(numbered(case, "input")), "-w", listed(outputs)]
    steps = ["--sequence"] if case.name.startswith("sequence") else []
    ingot("run", model_in(case.parent), "-N", *flags, *steps, *files)
    return [(np.load(output), np.load(golden)) for output, golden in zip(outputs, goldens, strict=True)]


def check_model(ingot, folder, backend, scratch, target="host"):
    for case in cases_in(folder):
        for actual, golden in run_case(ingot, case, scratch, "-c", backend, "--target", target):
            assert_matches(actual, golden, (case, backend, target), share_for(folder.name))


def check_detections(ingot, folder, backend, scratch):
    """Detections with equal scores may change places."""
    for case in cases_in(folder):
        pairs = run_case(ingot, case, scratch, "-c", backend)
        for actual, golden in pairs[2:]:
            assert_matches(actual, golden, (case, backend), 0)
        actual, golden = (np.column_stack([pair[side][0] for pair in pairs[:3]]) for side in (0, 1))
        distances = np.abs(actual[:, None] - golden[None]).max(axis=2)
        assert (distances.min(axis=0) <= 1e-4).all(), (case, backend)


def share_for_modern(name):
    if name.endswith(("q4", "q4qdq")):
        return 0.02
    return 0.1 if name.startswith("cnn_") else 1e-4
