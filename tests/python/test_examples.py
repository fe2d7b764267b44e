import re
import shutil
import subprocess

import numpy as np
import pytest

from helpers import BUILD, DRAWINGS, ROOT, compile_cpp, output_of

FORBIDDEN = re.compile(r"alloc|free|operator new|operator delete|__cxa_|_Unwind|typeinfo|pthread")


@pytest.mark.parametrize("digit", "247")
def test_the_static_example_classifies(digit):
    drawing = (DRAWINGS / f"{digit}.txt").read_text()
    assert output_of(BUILD / "examples/digits", input=drawing).startswith(f"{digit} (probability")


def test_the_static_example_refuses_a_short_drawing():
    result = subprocess.run([BUILD / "examples/digits"], input=b"#", capture_output=True, check=False)
    assert result.returncode == 1


def test_the_static_example_needs_no_loader_heap_exceptions_or_rtti(tmp_path):
    assert "INTERP" not in output_of("readelf", "-l", BUILD / "examples/digits")
    source = tmp_path / "main.cpp"
    source.write_text((ROOT / "examples/digits/main.cpp").read_text())
    compile_cpp(
        source, "-c", "-O2", "-fno-exceptions", "-fno-rtti", f"-I{BUILD}/examples/ingot_models/digits"
    )
    symbols = output_of("nm", "-C", tmp_path / "main")
    assert "getc" in symbols
    assert not FORBIDDEN.findall(symbols)
    assert "_GLOBAL__sub_I" not in symbols, "the Network has start-up code"
    assert "numbers" not in symbols, "the weights are in the program twice"


def test_the_handwritten_example_outlines_a_square():
    lines = output_of(BUILD / "examples/handwritten").splitlines()
    assert lines[:3] == ["gradients on CpuAcc", "parts on CpuAcc", "strength on CpuRef"]
    assert lines[3] == ". . . . . . . . . . . ."
    assert lines[9] == ". . # # . . . . # # . ."


def test_the_audio_example_gives_the_same_sound_by_block_and_by_sample():
    signal = (0.5 * np.sin(np.arange(1100) / 9)).astype(np.float32)
    result = subprocess.run(
        [BUILD / "examples/audio"], input=signal.tobytes(), capture_output=True, check=True
    )
    share = np.arange(16) / 16
    kept = 1 / (1 + np.exp(2 - 5 * share))
    hidden, expected = np.zeros(16), []
    for sample in signal:
        hidden = kept * hidden + (1 - kept) * np.tanh((2 + 18 * share) * sample - 0.2 * np.roll(hidden, -1))
        expected.append(0.8 * hidden.mean())
    np.testing.assert_allclose(np.frombuffer(result.stdout, np.float32), expected, atol=1e-5)


def test_the_sentence_example_embeds_any_length_as_onnx_runtime_does(peers, tmp_path):
    sentences = [np.arange(length)[None] * 7 % 100 for length in (128, 1, 16, 37)]
    shutil.copy(ROOT / "examples/sentences/tiny_encoder.onnx", tmp_path / "model.onnx")
    (tmp_path / "ties.json").write_text("{}")
    for step, ids in enumerate(sentences):
        np.savez(
            tmp_path / f"inputs{step}", input_ids=ids, attention_mask=0 * ids + 1, token_type_ids=0 * ids
        )
    output_of(peers, ROOT / "tests/python/onnx_runtime.py", tmp_path)
    text = "".join(f"{' '.join(map(str, ids[0]))}\n" for ids in sentences)
    embeddings = np.loadtxt(output_of(BUILD / "examples/sentences", input=text).splitlines())
    sums = np.array([np.load(tmp_path / f"outputs{step}.npz")["arr_0"][0].sum(0) for step in range(4)])
    np.testing.assert_allclose(embeddings, sums / np.linalg.norm(sums, axis=1, keepdims=True), atol=1e-5)


@pytest.mark.parametrize(
    ("line", "cause"), [("1 " * 129, "past its bound"), ("1 x", "not a whole"), ("100", "outside")]
)
def test_the_sentence_example_names_a_bad_line(line, cause):
    words = [BUILD / "examples/sentences"]
    result = subprocess.run(words, input=f"1 2\n{line}\n", capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert re.match(f"line 2: .*{cause}", result.stderr)
