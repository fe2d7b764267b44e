"""Files that are built for different processors never share code or data by accident."""

import platform
import subprocess

import pytest

from helpers import CXX_COMMAND, ROOT, in_parallel, output_of, require

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it builds for x86")
SHARED_STRUCT = """
#include <ingot/ingot.hpp>
struct Model : ingot::Sequential<ingot::Tensor<float, 3>, ingot::Relu> {};
struct App { ingot::Network<Model, ingot::Backends<ingot::CpuRef>> net; };
"""


@on_x86
def test_one_network_built_for_two_processors_does_not_link(tmp_path):
    (tmp_path / "main.cpp").write_text(
        SHARED_STRUCT + "bool go(App&);\nint main() { App app; return !go(app); }"
    )
    (tmp_path / "go.cpp").write_text(SHARED_STRUCT + "bool go(App& app) { return app.net.run().ok(); }")

    def compiled(words):
        name, march = words
        output_of(
            *CXX_COMMAND,
            f"-march={march}",
            "-c",
            tmp_path / f"{name}.cpp",
            "-o",
            tmp_path / f"{name}{march}.o",
        )
        return tmp_path / f"{name}{march}.o"

    main, alike, other = in_parallel(compiled, [("main", "x86-64"), ("go", "x86-64"), ("go", "haswell")])
    output_of(CXX_COMMAND[0], main, alike, "-o", tmp_path / "app")
    output_of(tmp_path / "app")
    mixed = subprocess.run(
        [CXX_COMMAND[0], main, other, "-o", tmp_path / "app"], capture_output=True, text=True, check=False
    )
    assert mixed.returncode != 0
    assert "is_built_for_two_processors" in mixed.stderr


def test_processors_that_differ_have_namespaces_of_their_own():
    require("cortex-m4", "arm-linux-gnueabihf-g++")
    bare, linux = "arm-none-eabi-g++ -mcpu=cortex-", "arm-linux-gnueabihf-g++ -march=armv7-a -mfpu="
    cores = ["m0", "m3", "m23", "m4", "m33", "m55+nomve.fp -mfloat-abi=hard"]
    cores += [f"{core} -mfloat-abi=hard" for core in ("m4", "m7", "m33", "m55")]
    commands = [*(bare + core for core in cores), linux + "neon", linux + "neon-vfpv4"]

    def namespace(command):
        words = [*command.split(), "-std=c++20", f"-I{ROOT}/include", "-E", "-P", "-x", "c++", "-"]
        return output_of(*words, input="#include <ingot/core/isa.hpp>\nINGOT_ISA").split()[-1]

    names = in_parallel(namespace, commands)
    assert len(set(names)) == len(commands), names


@on_x86
def test_variants_do_not_depend_on_the_order_of_linking(tmp_path):
    require("aarch64", "qemu-x86_64")
    (tmp_path / "twice.hpp").write_text(
        "#include <ingot/dispatch.hpp>\ntemplate <ingot::X86> float twice(float);\n"
    )
    (tmp_path / "twice.cpp").write_text("""
        #include "twice.hpp"
        [[gnu::noinline]] inline float sum(float a, float b) { return a + b; }
        template <> float twice<ingot::X86::INGOT_ISA>(float x) { return sum(x, x); }
    """)
    (tmp_path / "main.cpp").write_text("""
        #include "twice.hpp"
        const auto best = ingot::best_of<INGOT_VARIANTS>([]<ingot::X86 Set>() { return &twice<Set>; });
        int main() { return best(2) != 4; }
    """)
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(user CXX)
        add_subdirectory({ROOT} ingot)
        add_executable(app main.cpp)
        ingot_add_variants(app SOURCES twice.cpp SETS sse2 avx2)
    """)
    build = tmp_path / "build"
    output_of("cmake", "-S", tmp_path, "-B", build)
    output_of("cmake", "--build", build, "--target", "app")
    objects = [build / "app_avx2.o", build / "app_sse2.o", *build.rglob("main.cpp.o")]
    output_of(CXX_COMMAND[0], *objects, "-o", build / "backwards")
    for program in ("app", "backwards"):
        output_of("qemu-x86_64", "-cpu", "core2duo", build / program)
