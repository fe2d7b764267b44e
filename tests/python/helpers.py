import csv
import os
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
BOARD_TOOLS = ["arm-none-eabi-g++", "qemu-system-arm"]
TOOLS_OF_TARGET = {
    "aarch64": ["aarch64-linux-gnu-g++", "qemu-aarch64"],
    "aarch64-dotprod": ["aarch64-linux-gnu-g++", "qemu-aarch64"],
    "armv7": ["arm-linux-gnueabihf-g++", "qemu-arm"],
    "cortex-m0": BOARD_TOOLS,
    "cortex-m4": BOARD_TOOLS,
    "cortex-m55": BOARD_TOOLS,
}
CXX_COMMAND = [CXX, "-std=c++20", f"-I{ROOT}/include", f"-I{ROOT}/kernels"]


def require(target, *other_tools):
    """Skips the test if the target's tools are missing."""
    missing = [tool for tool in [*TOOLS_OF_TARGET[target], *other_tools] if not shutil.which(tool)]
    if missing:
        stop = pytest.fail if os.environ.get("INGOT_REQUIRE_SHARED") else pytest.skip
        stop(f"needs {', '.join(missing)}: run scripts/setup.sh targets")


def compile_cpp(source, *flags, check=True):
    """Builds `source` into a program beside it."""
    words = [*CXX_COMMAND, *flags, source, "-o", source.with_suffix("")]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    assert not check or result.returncode == 0, result.stderr[:4000]
    return result


def output_of(*words, **options):
    result = subprocess.run(words, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
    return result.stdout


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


def assert_matches(actual, golden, label, exact=False):
    """Integers exactly; floats within 1e-4 of the golden's largest magnitude."""
    assert (actual.dtype, actual.shape) == (golden.dtype, golden.shape), label
    bound = 0 if exact or golden.dtype.kind != "f" else 1e-4 * np.abs(golden).max()
    np.testing.assert_allclose(actual, golden, rtol=0, atol=bound, err_msg=str(label))


def check_model(ingot, folder, backend, scratch, target="host"):
    cases = sorted(folder.glob("case*"))
    assert cases
    for case in cases:
        goldens = numbered(case, "output")
        outputs = [scratch / f"{target}-{backend.replace(',', '-')}{i}.npy" for i in range(len(goldens))]
        files = ["-d", listed(numbered(case, "input")), "-w", listed(outputs)]
        ingot("run", folder / "model.tflite", "-c", backend, "--target", target, *files)
        for output, golden in zip(outputs, goldens, strict=True):
            assert_matches(np.load(output), np.load(golden), (golden, backend, target))
