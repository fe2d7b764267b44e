import json
import resource
import signal
import subprocess

import numpy as np
import pytest

from helpers import DIGITS, DRAWINGS, listed, report_of
from onnx_builder import OnnxBuilder
from tflite_builder import Builder

SEVEN = DRAWINGS / "7.npy"


@pytest.fixture(scope="module")
def halves(tmp_path_factory):
    """Adds two [2,4] inputs, and gives the left and the right half of the sum."""
    b = Builder()
    total = b.operator("ADD", [b.input([2, 4], name="a"), b.input([2, 4], name="b")], [b.tensor([])])
    parts = [b.tensor([], name="left"), b.tensor([], name="right")]
    b.operator("SPLIT", [b.constant(1, "int32"), total], parts, "Split", count=2)
    return b.write(tmp_path_factory.mktemp("halves"), *parts)


def saved(folder, *arrays):
    for index, array in enumerate(arrays):
        np.save(folder / f"in{index}.npy", array)
    return listed(folder / f"in{index}.npy" for index in range(len(arrays)))


@pytest.mark.parametrize("backend", ["CpuAcc", "CpuRef"])
def test_run_gives_the_bits_of_tflite(ingot, tmp_path, backend):
    for digit in (2, 4, 7):
        ingot("run", "-c", backend, DIGITS, "-d", DRAWINGS / f"{digit}.npy", "-w", tmp_path / "y.npy")
        expected = np.load(DRAWINGS / f"{digit}.expected.npy")
        np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), expected)
        assert expected.argmax() == digit


def test_outputs_are_printed_in_order_and_inputs_default_to_zeros(ingot, halves, tmp_path):
    a = np.arange(8, dtype=np.float32).reshape(2, 4)
    printed = ingot("run", halves, "-d", saved(tmp_path, a, a / 2)).stdout
    assert (
        printed
        == "left: 0.000000 1.500000 6.000000 7.500000 \nright: 3.000000 4.500000 9.000000 10.500000 \n"
    )
    result = ingot("run", halves, "--target", "host")
    assert result.stdout.split() == ["left:", *["0.000000"] * 4, "right:", *["0.000000"] * 4]
    assert "zeros" in result.stderr


def test_sequences_in_either_byte_order_and_element_order(ingot, halves, tmp_path):
    a = np.arange(24, dtype=np.float32).reshape(3, 2, 4)
    outputs = [tmp_path / "left.npy", tmp_path / "right.npy"]
    inputs = saved(tmp_path, np.asfortranarray(a), (100 * a).astype(">f4"))
    ingot("run", halves, "--sequence", "-d", inputs, "-w", listed(outputs))
    np.testing.assert_array_equal(np.concatenate([np.load(p) for p in outputs], axis=2), 101 * a)
    assert "has 2 steps" in ingot.refusal("run", halves, "--sequence", "-d", saved(tmp_path, a, a[:2]))


def test_other_widths_archives_and_raw_values_give_the_same_result(ingot, halves, tmp_path):
    a = np.arange(8, dtype=np.float32).reshape(2, 4)
    expected = ingot("run", halves, "-d", saved(tmp_path, a, 3 * a)).stdout
    np.savez_compressed(tmp_path / "both.npz", b=3 * a, a=a.astype(float))
    for name, array in (("a.bin", a), ("b.bin", 3 * a)):
        array.tofile(tmp_path / name)
    raw = listed(tmp_path / name for name in ("a.bin", "b.bin"))
    for files in (saved(tmp_path, a.astype(float), (3 * a).astype(np.int64)), tmp_path / "both.npz", raw):
        assert ingot("run", halves, "-d", files).stdout == expected
    a[:1].tofile(tmp_path / "a.bin")
    assert "16 bytes" in ingot.refusal("run", halves, "-d", raw)


def test_inputs_are_kept_unless_the_flag_says_otherwise(ingot, tmp_path):
    kept, reused = (
        json.loads(ingot("inspect", DIGITS, "--json", *flags).stdout) for flags in ([], ["--reuse-inputs"])
    )
    assert reused["arena_bytes"] < kept["arena_bytes"] <= reused["arena_bytes"] + 8 * 8 * 4
    for name, flags in (("kept", []), ("reused", ["--reuse-inputs"])):
        ingot("export", DIGITS, "-o", tmp_path / name, "--no-self-test", *flags)
        assert ("ReuseInputs" in (tmp_path / name / f"{name}.cpp").read_text()) == bool(flags)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.full((1, 8, 8, 1), 1e300), "does not fit the float32"),
        (np.zeros((4, 16), np.float32), "holds float32[4,16]"),
        (np.zeros((3, 8, 8, 1), np.float32), "--sequence"),
        (np.array(["text"]), "does not hold plain numbers"),
    ],
)
def test_an_input_that_does_not_fit_is_refused(ingot, tmp_path, array, cause):
    message = ingot.refusal("run", DIGITS, "-d", saved(tmp_path, array))
    assert "in0.npy" in message
    assert cause in message


def test_a_cut_input_is_refused_at_every_length(ingot, tmp_path):
    for length in range(0, SEVEN.stat().st_size, 7):
        (tmp_path / "cut.npy").write_bytes(SEVEN.read_bytes()[:length])
        assert "cut.npy" in ingot.refusal("run", DIGITS, "-d", tmp_path / "cut.npy")


def test_bad_paths_are_refused_before_any_build(fresh_ingot, halves, tmp_path):
    refusal, y = fresh_ingot.refusal, tmp_path / "y.npy"
    assert "No such file" in refusal("run", tmp_path / "none.tflite")
    assert "Is a directory" in refusal("run", tmp_path)
    assert "has 2 inputs, but -d names 1 file" in refusal("run", halves, "-d", SEVEN)
    assert "has 2 outputs, but -w names 1 file" in refusal("run", halves, "-w", y)
    assert "twice" in refusal("run", halves, "-w", listed([y, y]))
    assert ".npy" in refusal("run", DIGITS, "-w", tmp_path / "y.png")
    assert "No such file" in refusal("run", halves, "-w", listed([y, tmp_path / "no/y.npy"]))
    assert "also an input" in refusal("compile", halves, "-o", halves)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "subcommand"),
        (["walk"], "walk"),
        (["run"], "MODEL"),
        (["run", DIGITS, "-c", "Tpu"], "Tpu"),
        (["run", DIGITS, "-c", ""], "-c"),
        (["run", DIGITS, "--target", "z80"], "z80"),
        (["run", DIGITS, "--sequence"], "--input-tensor-data"),
        (["bench", DIGITS, "--threads", "65"], "--threads"),
        (["bench", DIGITS, "--threads", "2", "--target", "aarch64"], "--threads is for the host"),
        (["bench", DIGITS, "--seconds", "nan"], "--seconds"),
        (["bench", DIGITS, "--seconds", "1", "--target", "cortex-m4"], "--seconds is for the host"),
        (["inspect", DIGITS, "--target", "cortex-m9"], "cortex-m55"),
        (["compile", DIGITS, "-o", "/dev/null", "--target", "armv7"], "--target"),
        (["compile", DIGITS], "--output"),
        (["compile", DIGITS, "-o", "/dev/null", "--namespace", "a b"], "a b"),
    ],
)
def test_wrong_usage_has_status_2(ingot, words, cause):
    assert cause in ingot.refusal(*words, status=2)


def test_a_failed_write_keeps_the_old_file(ingot, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    header = tmp_path / "digits.hpp"
    header.write_text("old")
    words = [ingot.path, "compile", DIGITS, "-o", header]
    result = subprocess.run(words, preexec_fn=limit_file_size, capture_output=True, check=False)
    assert result.returncode == 1
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(header, "old")]


def test_the_header_reads_like_a_hand_written_graph(ingot, tmp_path):
    ingot("compile", DIGITS, "-o", tmp_path / "model.hpp", "--namespace", "ocr")
    text = (tmp_path / "model.hpp").read_text()
    assert "namespace ocr::inline INGOT_ISA {" in text
    assert 'Input<"image", Tensor<float, 1, 8, 8, 1>>,' in text
    assert 'Node<"conv1", Conv2d<{.padding = same, .activation = relu}>, "quantize0", ' in text


def test_inspect(ingot):
    report = json.loads(ingot("inspect", DIGITS, "--json").stdout)
    conv = report["steps"][1]
    assert conv["layers"] == [{"name": "conv1", "type": "Conv2d"}]
    assert (conv["backend"], conv["macs"]) == ("CpuAcc", 8 * 8 * 16 * 9)
    assert (conv["inputs"], conv["outputs"]) == (["QAsymmS8[1,8,8,1]"], ["QAsymmS8[1,8,8,16]"])
    assert report["arena_bytes"] == max(step["live_bytes"] for step in report["steps"])
    table = ingot("inspect", DIGITS).stdout
    row = next(line for line in table.splitlines() if "conv1 (Conv2d)" in line)
    assert all(cell in row for cell in ("CpuAcc", conv["kernel"], "QAsymmS8[1,8,8,16]", "9,216"))
    assert f"arena: {report['arena_bytes']:,} bytes" in table


def test_bench(ingot):
    words = ["bench", DIGITS, "--seconds", "0.05", "--threads", "1", "--layers"]
    report = json.loads(ingot(*words, "--json").stdout)
    assert 0 < report["min_us"] <= report["median_us"]
    assert report["arena_bytes"] == json.loads(ingot("inspect", DIGITS, "--json").stdout)["arena_bytes"]
    assert all(step["min_us"] > 0 for step in report["steps"] if step["macs"] > 0)
    assert "GMAC/s" in ingot(*words).stdout


def test_a_large_share_in_a_reference_loop_is_reported(ingot, tmp_path):
    b = OnnxBuilder()
    model = b.write(tmp_path, b("Softmax", b.input([1, 64, 64]), axis=1))
    (warning,) = report_of(ingot, "inspect", model)["warnings"]
    assert "in a reference loop, which may take 100%" in warning["reason"]
    assert (
        "(Softmax): CpuAcc runs it in"
        in ingot("compile", model, "--target", "host", "-o", tmp_path / "a.hpp").stderr
    )
