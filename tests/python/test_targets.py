"""`--target` on run, bench and inspect."""

import os
import re
import shutil

import numpy as np
import pytest

from conftest import Command
from helpers import (
    BOARDS,
    BUILD,
    DIGITS,
    DRAWINGS,
    ROOT,
    TOOLS_OF_TARGET,
    output_of,
    report_of,
    require,
)
from tflite_builder import Builder

INSTRUCTION_SETS = {
    "aarch64": "neon",
    "aarch64-dotprod": "neon_dotprod",
    "armv7": "neon_v7",
    **dict.fromkeys(["cortex-m0", "cortex-m3", "rv32imc"], "scalar"),
    **dict.fromkeys(["cortex-m4", "cortex-m7", "cortex-m33"], "dsp"),
    **dict.fromkeys(["cortex-m55", "cortex-m85"], "helium"),
}
BOARD_KEYS = {"flash_code_bytes", "flash_model_bytes", "ram_bytes", "stack_bytes"}
STACK_BYTES = 64 * 1024

# Takes the place of a model's inference. Its input says how many bytes of stack it takes, and how
# many rounds it loops.
PROBE = r"""
#include "semihosting.hpp"
extern "C" {
unsigned orders[2] = {256, 1};
void __wrap__ZN5ingot6runner14receive_inputsEv() { board::Console().read(orders, sizeof orders); }
[[gnu::naked]] void __wrap__ZN5ingot6runner5inferEv() {
  asm(".syntax unified\n ldr r0, =orders\n ldm r0!, {r1, r2}\n"
      "mov r3, sp\n subs r0, r3, r1\n mov sp, r0\n str r0, [r0]\n"
      "1: subs r2, #1\n bne 1b\n mov sp, r3\n bx lr\n .ltorg");
}
}
"""
PROBE_OVERHEAD = 9  # the call, six instructions before the loop and two after it


def adder(folder, constant):
    b = Builder()
    return b.write(
        folder, b.operator("ADD", [b.input([len(constant)]), b.constant(constant)], [b.tensor([])])
    )


def script(path, text):
    path.write_text(f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)
    return path


def check_digits(ingot, target, folder, **environment):
    np.save(folder / "x.npy", [np.load(DRAWINGS / f"{digit}.npy") for digit in "247"])
    files = ["-d", folder / "x.npy", "-w", folder / "y.npy"]
    result = ingot("run", DIGITS, "--target", target, "--sequence", *files, **environment)
    expected = [np.load(DRAWINGS / f"{digit}.expected.npy") for digit in "247"]
    np.testing.assert_array_equal(np.load(folder / "y.npy"), expected)
    return result


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    """Gives the words and the environment that bench the probe."""
    folder = tmp_path_factory.mktemp("probe")
    (folder / "probe.cpp").write_text(PROBE)
    model = adder(folder, [1, 2])
    wraps = "-Wl,--wrap=_ZN5ingot6runner14receive_inputsEv,--wrap=_ZN5ingot6runner5inferEv"
    flags = f'"{folder}/probe.cpp" "-I{ROOT}/boards/common" {wraps}'

    def orders(target, depth=256, rounds=1):
        require(target)
        np.save(folder / "orders.npy", np.array([depth, rounds], np.uint32).view(np.float32))
        words = ["bench", model, "--target", target, "-d", folder / "orders.npy"]
        return words, {"INGOT_TARGET_CXXFLAGS": flags}

    return orders


# One of each family of kernels. .ci/full has the others.
QUICK_TARGETS = ("aarch64", "aarch64-dotprod", "armv7", "cortex-m0", "cortex-m4", "cortex-m55")


@pytest.mark.parametrize(
    "target",
    [one if one in QUICK_TARGETS else pytest.param(one, marks=pytest.mark.full) for one in TOOLS_OF_TARGET],
)
def test_each_target_gives_the_bits_of_tflite_and_a_count(ingot, target, tmp_path):
    require(target)
    check_digits(ingot, target, tmp_path, CXXFLAGS="-fno-such-flag")  # the host's flags do not apply
    report = report_of(ingot, "bench", DIGITS, "--target", target, CXXFLAGS="-fno-such-flag")
    assert report == report_of(ingot, "bench", DIGITS, "--target", target)
    assert report["instruction_set"] == INSTRUCTION_SETS[target]
    assert report["macs"] / 16 < report["instructions"] < report["macs"] * 20
    common = {"instructions", "arena_bytes", "macs", "instruction_set"}
    assert set(report) == common | (BOARD_KEYS if target in BOARDS else set())

    plan = report_of(ingot, "inspect", DIGITS, "--target", target)
    assert (plan["instruction_set"], plan["arena_bytes"]) == (
        report["instruction_set"],
        report["arena_bytes"],
    )
    if "flash_model_bytes" in report:
        assert 0.9 * plan["weight_bytes"] < report["flash_model_bytes"] <= plan["weight_bytes"]


@pytest.mark.full
@pytest.mark.parametrize("target", ["cortex-m55", "aarch64", "rv32imc"])
def test_clang_builds_for_a_target(fresh_ingot, target, tmp_path):
    require(target, "clang++-19")
    result = check_digits(fresh_ingot, target, tmp_path, INGOT_TARGET_CXX="clang++-19")
    assert "with clang++-19" in result.stderr


@pytest.mark.parametrize("target", ["aarch64", "cortex-m4"])
def test_the_steps_add_up_and_change_no_other_figure(ingot, target):
    require(target)
    words = ["bench", DIGITS, "--target", target]
    report = report_of(ingot, *words, "--layers")
    steps = report.pop("steps")
    assert report == report_of(ingot, *words)
    assert abs(sum(step["instructions"] for step in steps) - report["instructions"]) <= 8 * len(steps)
    assert [step["instructions"] <= 2 for step in steps] == [step["kernel"] == "view" for step in steps]
    text = ingot(*words, "--layers").stdout
    assert f"{report['instructions']:,} instructions under QEMU" in text
    assert f"{steps[1]['instructions']:,}" in text
    assert not re.search(r"cycle|\bus\b", text)


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m55"])
def test_instructions_and_stack_are_exact(ingot, probe, target):
    for depth, rounds in [(256, 1), (260, 2), (4000, 777), (256, 5_000_003)]:
        words, environment = probe(target, depth, rounds)
        report = report_of(ingot, *words, **environment)
        assert (report["instructions"], report["stack_bytes"]) == (2 * rounds + PROBE_OVERHEAD, depth)


@pytest.mark.full
@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m55"])
def test_a_count_survives_the_timer_wrapping_twice(ingot, probe, target):
    rounds = 1_700_000_001
    words, environment = probe(target, rounds=rounds)
    assert report_of(ingot, *words, **environment)["instructions"] == 2 * rounds + PROBE_OVERHEAD


def test_an_emulator_that_cannot_count_is_refused(ingot, probe, tmp_path):
    words, environment = probe("cortex-m0")
    script(tmp_path / "qemu-system-arm", f'exec {shutil.which("qemu-system-arm")} "${{@/shift=7/shift=2}}"')
    message = ingot.refusal(*words, **environment, PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert "cannot count instructions exactly" in message


@pytest.mark.parametrize(
    ("target", "orders", "cause"),
    [
        ("cortex-m0", {"depth": 257}, "faulted on an unaligned access: pc 0x"),
        ("cortex-m0", {"depth": STACK_BYTES}, "overflowed its stack"),
        ("cortex-m55", {"depth": STACK_BYTES}, "overflowed its stack"),
        ("cortex-m0", {"rounds": 0}, "no inference ended within 2 s"),
    ],
)
def test_a_fault_or_a_hang_is_named(ingot, probe, target, orders, cause):
    words, environment = probe(target, **orders)
    message = ingot.refusal(*words, **environment, INGOT_TIMEOUT=2 if orders == {"rounds": 0} else 300)
    assert cause in message
    assert "warning" not in message


def test_flash_and_ram_are_the_models_alone_from_an_install(tmp_path):
    require("cortex-m4")
    output_of("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    installed = Command(tmp_path / "cache", tmp_path / "prefix/bin/ingot")
    model = adder(tmp_path, np.arange(1000) + 0.5)
    report = report_of(installed, "bench", model, "--target", "cortex-m4", "-c", "CpuRef")
    assert report["flash_model_bytes"] == 4000
    assert 0 < report["flash_code_bytes"] < 800
    assert 0 <= report["ram_bytes"] - report["stack_bytes"] - report["arena_bytes"] <= 8
    assert 0 < report["stack_bytes"] < 300


def test_a_model_too_large_for_the_ram_says_by_how_much_and_can_be_inspected(ingot, tmp_path):
    require("cortex-m55")
    b = Builder()
    model = b.write(tmp_path, b.operator("RELU", [b.input([1200, 1000])], [b.tensor([])]))
    excess = report_of(ingot, "inspect", model, "--target", "cortex-m55")["arena_bytes"] + STACK_BYTES - 2**22
    message = ingot.refusal("run", model, "--target", "cortex-m55")
    assert (
        f"the RAM of cortex-m55's board, mps3-an547: it needs {excess:,} bytes more than the 4,194,304"
        in message
    )
    assert "compiling" not in message


def test_an_image_that_overflows_the_flash_says_by_how_much(ingot, tmp_path):
    require("cortex-m4")
    (tmp_path / "filler.s").write_text(".section .rodata\n.global filler\nfiller: .fill 5194304, 1, 1\n")
    flags = f'"{tmp_path}/filler.s" -Wl,--undefined=filler'
    message = ingot.refusal("run", adder(tmp_path, [1]), "--target", "cortex-m4", INGOT_TARGET_CXXFLAGS=flags)
    assert re.search(
        r"the flash of cortex-m4's board, mps2-an386: it needs 1,0[01]\d,\d+ bytes more", message
    )


@pytest.mark.parametrize(
    ("target", "compiler_package", "emulator_package"),
    [
        ("aarch64", "g++-aarch64-linux-gnu", "qemu-user"),
        ("armv7", "g++-arm-linux-gnueabihf", "qemu-user"),
        ("cortex-m4", "gcc-arm-none-eabi", "qemu-system-arm"),
    ],
)
def test_a_missing_tool_names_its_package(ingot, target, compiler_package, emulator_package, tmp_path):
    words = ["run", DIGITS, "--target", target]
    assert f"install the package {compiler_package}" in ingot.refusal(*words, PATH=tmp_path)
    script(tmp_path / TOOLS_OF_TARGET[target][0], "")
    assert f"install the package {emulator_package}" in ingot.refusal(*words, PATH=tmp_path)


def test_what_stops_a_cross_build_is_named(ingot, tmp_path):
    require("cortex-m4")
    words = ["run", DIGITS, "--target", "cortex-m4"]
    bare = script(tmp_path / "bare", 'exec arm-none-eabi-g++ -nostdinc++ "$@"')
    assert "install the package libstdc++-arm-none-eabi-newlib" in ingot.refusal(
        *words, INGOT_TARGET_CXX=bare
    )
    assert "no-such-compiler" in ingot.refusal(*words, INGOT_TARGET_CXX="no-such-compiler")
    assert "-fno-such-flag" in ingot.refusal(*words, INGOT_TARGET_CXXFLAGS="-fno-such-flag")
    assert "INGOT_TIMEOUT must be" in ingot.refusal(*words, INGOT_TIMEOUT="soon")


def test_a_backend_list_that_cannot_run_a_layer_on_a_board_says_why(ingot, tmp_path):
    require("cortex-m4")
    b = Builder()
    y = b.operator("CUMSUM", [b.input([2]), b.constant(0, "int32")], [b.tensor([])])
    message = ingot.refusal("run", b.write(tmp_path, y), "-c", "CpuAcc", "--target", "cortex-m4")
    assert "node `cumsum0` (CumSum): no backend takes it" in message


@pytest.mark.full
@pytest.mark.parametrize("target", BOARDS)
def test_a_board_names_the_kernels_that_its_compiler_chooses(ingot, target, tmp_path):
    require(target)
    ingot("weights", DIGITS, "--target", target, "-o", tmp_path / "named")
    ingot("weights", DIGITS, "--target", target, "-o", tmp_path / "asked", INGOT_TARGET_CXXFLAGS="-DASK")
    assert (tmp_path / "named").read_bytes() == (tmp_path / "asked").read_bytes()


def test_a_folder_is_a_board_of_the_users_own(ingot, tmp_path):
    require("cortex-m4")
    board = tmp_path / "my board"
    board.mkdir()
    description = board / "board.json"
    description.write_text('{"flags": "-mcpu=cortex-m4 -mfloat-abi=soft", "qemu": "mps2-an386"}')
    assert "memory.ld" in ingot.refusal("inspect", DIGITS, "--target", board)
    memory = (ROOT / "boards/cortex-m4/memory.ld").read_text()
    (board / "memory.ld").write_text(memory.replace("LENGTH = 16M", "LENGTH = 0x20000"))
    check_digits(ingot, board, tmp_path)
    (board / "memory.ld").write_text(memory.replace("LENGTH = 16M", "LENGTH = 64K"))
    assert "does not fit the RAM" in ingot.refusal("run", DIGITS, "--target", board)
    for text, cause in [
        ('{"flag": ""}', "'flag' is not one of the keys"),
        ("{}", "flags"),
        ("{", "parse error"),
    ]:
        description.write_text(text)
        assert cause in ingot.refusal("inspect", DIGITS, "--target", board)


def test_compile_and_export_report_what_falls_back_on_a_target(ingot, tmp_path):
    b = Builder()
    model = b.write(tmp_path, b.operator("CUMSUM", [b.input([2]), b.constant(0, "int32")], [b.tensor([])]))
    for words in (["compile", "-o", tmp_path / "m.hpp"], ["export", "-o", tmp_path / "m", "--no-self-test"]):
        assert "on dsp, node `cumsum0` (CumSum)" in ingot(*words, model, "--target", "cortex-m4").stderr
