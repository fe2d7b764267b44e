"""examples/firmware, built and run as its README says."""

import json
import re
import subprocess

import pytest

from helpers import BOARDS, BUILD, DRAWINGS, ROOT, output_of, require

EXAMPLE = ROOT / "examples/firmware"
FORBIDDEN = re.compile(
    r"alloc|\b_?free(_r)?\b|sbrk|operator new|operator delete|__cxa_|_Unwind|__aeabi_unwind|personality"
    r"|typeinfo|vtable|_GLOBAL__sub_I"
)


@pytest.mark.parametrize(
    ("cpu", "kernels"),
    [
        pytest.param("cortex-m0", "scalar", marks=pytest.mark.full),
        ("cortex-m4", "dsp"),
        ("cortex-m55", "helium"),
    ],
)
def test_the_firmware_classifies_without_heap_exceptions_or_rtti(ingot, cpu, kernels, tmp_path):
    require(cpu)
    options = [f"-DCPU={cpu}", f"-DINGOT_COMMAND={BUILD}/ingot", "-DCMAKE_CXX_FLAGS=-Werror"]
    output_of("cmake", "-S", EXAMPLE, "-B", tmp_path, *options)
    output_of("cmake", "--build", tmp_path)
    image = tmp_path / "firmware.elf"
    qemu = [
        "qemu-system-arm",
        "-M",
        BOARDS[cpu]["qemu"],
        "-display",
        "none",
        "-monitor",
        "none",
    ]
    qemu += ["-serial", f"file:{tmp_path}/capture.bin", "-semihosting", "-kernel", image]

    for digit in "247":
        answer = output_of(*qemu, input=(DRAWINGS / f"{digit}.txt").read_text(), timeout=60)
        assert re.fullmatch(rf"{digit} \(probability \d+%, {kernels} kernels\)\n", answer)
    decoded = ingot("timeline", tmp_path / "capture.bin", "--format", "json")
    assert decoded.stderr == ""
    layers = json.loads(decoded.stdout)["ArmNN"]
    assert (next(iter(layers)), layers["conv1_4"]["backendId"]) == ("image_0", "CpuAcc")
    assert layers["conv1_4"]["raw"][0] > 0

    short = subprocess.run(qemu, input=b"#", capture_output=True, timeout=60, check=False)
    assert (short.returncode, short.stdout) == (1, b"")

    symbols = output_of("arm-none-eabi-nm", "-C", image)
    assert "ingot_packed_" in symbols
    assert "EmbeddedTable" not in symbols
    assert not [line for line in symbols.splitlines() if FORBIDDEN.search(line)]


def test_a_bare_metal_project_finds_the_package_without_this_machines_headers(tmp_path):
    require("cortex-m4")
    output_of("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    (tmp_path / "user.cpp").write_text("#include <ingot/ingot.hpp>\n")
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.22)
        project(user CXX)
        find_package(ingot 0.1 REQUIRED)
        add_library(user user.cpp)
        target_compile_options(user PRIVATE ${CPU_FLAGS})
        target_link_libraries(user PRIVATE ingot::ingot)
    """)
    options = ["--toolchain", EXAMPLE / "cortex-m.cmake", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix"]
    output_of("cmake", "-S", tmp_path, "-B", tmp_path / "build", *options)
    commands = output_of("cmake", "--build", tmp_path / "build", "--verbose")
    assert re.findall(r"(?:-isystem |-I)(/\S+)", commands) == [f"{tmp_path}/prefix/include"]
