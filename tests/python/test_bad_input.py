"""Files of the wrong kind, models past the limits, hostile names, and writes that fail."""

import io
import pickle
import resource
import signal
import subprocess
import zipfile

import numpy as np
import pytest

from array_files import ARRAYS, npz, safetensors
from helpers import CXX, DIGITS, DRAWINGS, output_of
from onnx_builder import OnnxBuilder


def archive(*names):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as members:
        for name in names:
            members.writestr(name, "x")
    return file.getvalue()


FOREIGN = {
    "a web page": (b"\n<!DOCTYPE html>\n<html>", "download the raw file"),
    "a Git LFS pointer": (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
    "a Keras file in HDF5": (b"\x89HDF\r\n\x1a\n" + bytes(99), "from_keras_model"),
    "a Keras file": (archive("metadata.json", "config.json", "model.weights.h5"), "from_keras_model"),
    "a PyTorch file": (archive("model/data.pkl"), "torch.onnx.export"),
    "a Python pickle": (pickle.dumps([1], 2), "torch.onnx.export"),
    "a NumPy .npz archive": (npz(ARRAYS), "ArrayFile"),
    "a .safetensors file": (safetensors(ARRAYS), "ArrayFile"),
    "JSON": (b'{"layers": []}', "ArrayFile"),
}
READERS = [("inspect",), ("run", DIGITS, "-d"), ("run", DIGITS, "--weights"), ("timeline",)]


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_file_of_another_kind_is_named(ingot, tmp_path, kind):
    content, advice = FOREIGN[kind]
    for name in ("model.tflite", "model.onnx", "x.npy"):
        (tmp_path / name).write_bytes(content)
        messages = [ingot.refusal(*words, tmp_path / name) for words in READERS]
        if ".npz" in kind:  # which -d reads
            del messages[1]
        assert all(f"{name}: it is {kind}" in message for message in messages), messages
        assert advice in messages[0]


@pytest.mark.parametrize("words", READERS, ids=["model", "tensor", "weights", "capture"])
def test_empty_huge_and_missing_files(ingot, tmp_path, words):
    path = tmp_path / "file.npy"
    assert "file.npy: cannot read it: No such file" in ingot.refusal(*words, path)
    assert "Is a directory" in ingot.refusal(*words, tmp_path)
    with path.open("wb") as file:
        assert "empty" in ingot.refusal(*words, path)
        file.truncate(1 << 31)
    assert "file.npy: it is larger than the limit of 2 GiB" in ingot.refusal(*words, path)


def test_files_in_the_wrong_place(ingot, tmp_path):
    assert "give it with -d" in ingot.refusal("run", DRAWINGS / "7.npy")
    assert "it is a TFLite model, not a tensor" in ingot.refusal("run", DIGITS, "-d", DIGITS)
    (tmp_path / "saved_model.pb").write_bytes(b"\x08\x01\x12\x00")
    assert "from_saved_model" in ingot.refusal("run", tmp_path)


def chain(b):
    x = b.input([1])
    for _ in range(50_001):
        x = b("Neg", x)
    return x


def nested(b, depth=17):
    inner = OnnxBuilder()
    result = nested(inner, depth - 1) if depth > 1 else inner("Identity", [1.0])
    other = OnnxBuilder()
    return b(
        "If",
        np.array(True),
        then_branch=inner.graph(result),
        else_branch=other.graph(other("Identity", [1.0])),
    )


def loops_in_loops(b, depth=4):
    body = OnnxBuilder()
    body.input([], "int64")
    going, value = body.input([], "bool"), body.input([1])
    result = loops_in_loops(body, depth - 1) if depth > 1 else body("Neg", value)
    return b("Loop", np.array(1000), np.array(True), [1.0], body=body.graph(going, result))


def many_constants(b):
    return b("Sum", *(b("Range", float(start), 16e6, 1.0) for start in range(99)))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (chain, "limit of 50,000 operators"),
        (loops_in_loops, "limit of 50,000 operators"),
        (nested, "deeper than the limit of 16"),
        (many_constants, "more constants than the limit"),
        (lambda b: b("Sum", *(b.input([1]) for _ in range(1025))), "limit of 1,024 inputs"),
        (lambda b: b("Neg", b.input([1] * 7)), "more than 6 dimensions"),
        (lambda b: b("Neg", b.input([1 << 15, 1 << 14])), "fewer than 2^29 elements"),
    ],
)
def test_a_model_past_a_limit_is_refused(ingot, tmp_path, build, cause):
    b = OnnxBuilder()
    assert cause in ingot.refusal("compile", b.write(tmp_path, build(b)), "-o", tmp_path / "model.hpp")


HOSTILE = [
    '"); int evil; //',
    "*/ evil /*",
    "evil\\",
    "a\n#error evil",
    "??/",
    "$name $ports",
    "\0",
    "class",
    "9",
    "\u202e",
]


def test_names_stay_text(ingot, tmp_path):
    b = OnnxBuilder()
    for name in HOSTILE:
        b("Add", b.input([1], name=name), b.input([1], name=name + "fixed"), outputs=[name + "!"], name=name)
    model = b.write(tmp_path, *(name + "!" for name in HOSTILE)).rename(tmp_path / "a\n#error evil\\")
    fixed = [f"--fix={name}fixed=1" for name in ("class", "9", "??/", "*/ evil /*")]
    ingot("export", model, "-o", tmp_path / "m", "--no-self-test", "-c", "CpuRef", *fixed)
    (tmp_path / "main.cpp").write_text(
        '#include "m/m.h"\n#include "m/m_model.hpp"\nvoid evil();\n'
        'static_assert(std::string_view(m_model::Model::declarations[0].label) == R"x("); int evil; //)x");\n'
    )
    output_of(CXX, "-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", tmp_path / "main.cpp")


WRITERS = [("compile", "out.hpp"), ("weights", "out.bin"), ("export", "out", "--no-self-test")]


@pytest.mark.parametrize("words", WRITERS, ids=lambda words: words[0])
def test_a_full_disk_leaves_the_old_output(ingot, tmp_path, words):
    if words[0] != "export":
        (tmp_path / words[1]).write_text("old")
    result = subprocess.run(
        [ingot.path, words[0], DIGITS, "-o", *words[1:]],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert (result.returncode, "cannot write it: File too large" in result.stderr) == (1, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * (words[0] != "export")


def test_ctrl_c_leaves_all_or_nothing(ingot, tmp_path):
    ingot("export", DIGITS, "-o", tmp_path / "whole/m", "--no-self-test")
    run = subprocess.Popen(
        [ingot.path, "export", DIGITS, "-o", tmp_path / "cut/m", "--no-self-test"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while run.poll() is None and not (tmp_path / "cut").exists():
        pass
    run.send_signal(signal.SIGINT)
    run.wait()
    whole, cut = ({path.name for path in (tmp_path / name).rglob("*")} for name in ("whole", "cut"))
    assert cut in (set(), whole)
