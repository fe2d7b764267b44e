"""The command plans and packs with the functions that a compiler uses, and gets the same answers."""

import json
import os
import re
from pathlib import Path

import pytest

from helpers import DIGITS, TOOLS_OF_TARGET, in_parallel, model_in, require

NO_COMPILER = {"CXX": "false", "INGOT_TARGET_CXX": "false", "PATH": ""}
TARGETS = ["host", *TOOLS_OF_TARGET]
PACKINGS = Path(__file__).with_name("stored") / "packings.txt"
MACHINES = """
    sse2 avx2_with_fma avx512_vnni_with_fma aarch64 aarch64-dotprod neon_i8mm cortex-m0 cortex-m4 cortex-m55
    rv32imc
""".split()  # noqa: SIM905
MODELS = """
    kws_int8 resnet8_int8 vww_int8 resnet8_f32 kws_f32 kws_int16x8 kws_hybrid mnist_lstm_int8
    keyword_svdf_int8 wakeword_vad_int8 mnist_onnx mobilenet_v1_025_128_uint8
""".split()  # noqa: SIM905
QUICK = [("mnist_lstm_int8", "host"), ("kws_int8", "cortex-m4")]


@pytest.mark.parametrize("target", TARGETS)
def test_plans_and_packed_weights_need_no_compiler_and_no_emulator(ingot, tmp_path, target):
    report = json.loads(ingot("inspect", DIGITS, "--target", target, "--json", **NO_COMPILER).stdout)
    assert report["arena_bytes"] > 0
    ingot("weights", DIGITS, "--target", target, "-o", tmp_path / "file", **NO_COMPILER)
    assert (tmp_path / "file").read_bytes()[32:40] != bytes(8)


def everywhere():
    """The slow cases take each model to two targets, in turn."""
    slow = [
        (name, TARGETS[(index + step) % len(TARGETS)]) for index, name in enumerate(MODELS) for step in (0, 4)
    ]
    return QUICK + [pytest.param(*case, marks=pytest.mark.full) for case in slow if case not in QUICK]


@pytest.mark.parametrize(("name", "target"), everywhere())
def test_the_command_and_the_compiler_agree(ingot, shared, tmp_path, name, target):
    """A user's header may hold any layer, so with one the command leaves everything to the compiler."""
    if target != "host":
        require(target)
    (tmp_path / "empty.hpp").touch()
    words = [model_in(shared / "models" / name), "--target", target]

    def answers(*flags, **environment):
        plan = json.loads(ingot("inspect", *words, "--json", *flags, **environment).stdout)
        ingot("weights", *words, "-o", tmp_path / "file", *flags, **environment)
        return plan, (tmp_path / "file").read_bytes()

    assert answers(**NO_COMPILER) == answers("--include", tmp_path / "empty.hpp")


def test_one_key_never_stands_for_two_packings(ingot, shared, tmp_path):
    """Other bytes need a higher `packing_version` in the planner. INGOT_UPDATE_DOCS=1 records new keys."""

    def packings(name):
        header = tmp_path / f"{name}.hpp"
        ingot("compile", model_in(shared / "models" / name), "-o", header, "--target", ",".join(MACHINES))
        found = re.findall(r"{0x(\w+), ingot_packed_(\w+),", header.read_text())
        assert len(MACHINES) - len(found) in (0, 1)  # two cores without vectors may share their float kernels
        return [((name, key), contents) for key, contents in found]

    found = dict(pair for pairs in in_parallel(packings, MODELS) for pair in pairs)
    stored = {
        (name, key): contents for name, key, contents in map(str.split, PACKINGS.read_text().splitlines())
    }
    assert [key for key in found if stored.get(key, found[key]) != found[key]] == []
    if os.environ.get("INGOT_UPDATE_DOCS"):
        PACKINGS.write_text("".join(f"{name} {key} {contents}\n" for (name, key), contents in found.items()))
    else:
        assert found == stored
