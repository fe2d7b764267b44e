import csv
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("INGOT_BUILD", ROOT / "build"))
SHARED = Path(os.environ.get("INGOT_SHARED", ROOT.parent / "shared"))
CXX = os.environ.get("CXX", "g++")
DIGITS = ROOT / "examples/digits/digits.tflite"
DRAWINGS = ROOT / "examples/digits/drawings"
CXX_COMMAND = [CXX, "-std=c++20", f"-I{ROOT}/include", f"-I{ROOT}/kernels"]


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
