"""Writes the files that each fuzzer starts from: seeds.py FOLDER, with INGOT_BUILD's command."""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

import numpy as np
from PIL import Image

import test_awkward_cases
import test_rewrites
from array_files import ARRAYS, npz, safetensors
from helpers import BUILD, DIGITS, DRAWINGS, ROOT


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def images():
    pixels = Image.fromarray(np.arange(9 * 11 * 3, dtype=np.uint8).reshape(9, 11, 3))
    kinds = [("PNG", mode, {}) for mode in ("1", "L", "P", "RGB", "RGBA")]
    kinds += [("JPEG", "L", {}), ("JPEG", "RGB", {}), ("JPEG", "RGB", {"progressive": True})]
    for kind, mode, options in kinds:
        file = io.BytesIO()
        pixels.convert(mode).save(file, kind, **options)
        yield file.getvalue()


def capture(scratch):
    flags = ["-a", "-g", "--timeline-profiling", "-u", "1000", "-I", "2"]
    words = [BUILD / "ingot", "run", DIGITS, *flags, "-j", scratch / "capture"]
    subprocess.run(
        words, check=True, capture_output=True, env=os.environ | {"INGOT_CACHE": str(scratch / "cache")}
    )
    return (scratch / "capture").read_bytes()


def models(scratch):
    """Those of the importers' tests."""
    for case in [*test_awkward_cases.CASES, *test_rewrites.CASES]:
        trial = case()
        yield trial.builder.write(scratch, *trial.expected)
    yield DIGITS


def main(folder, scratch):
    odd = np.asfortranarray(np.ones((2, 3), ">i2"))
    seeds = {
        "tflite": [],
        "onnx": [],
        "npy": [(DRAWINGS / "7.npy").read_bytes(), saved(lambda file: np.save(file, odd))],
        "text": [b"1 2\n3,4", b"y, Float32 : 0.5 -1e3 inf nan", b'"1";"0"\r\n', "1\t2".encode("utf-16")],
        "image": list(images()),
        "capture": [capture(scratch)],
        "weights": [(ROOT / "tests/python/stored/digits-v1.weights").read_bytes()],
        "npz": [npz(ARRAYS), npz(ARRAYS, np.savez_compressed)],
        "safetensors": [safetensors(ARRAYS)],
        "tuning": [b"ingot tuning 1\n12345 4 4 2 64\n"],
    }
    for path in models(scratch):
        seeds[path.suffix[1:]].append(path.read_bytes())
    for name, files in seeds.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(files):
            (folder / name / f"seed{number}").write_bytes(content)


with tempfile.TemporaryDirectory() as temporary:
    main(Path(sys.argv[1]), Path(temporary))
