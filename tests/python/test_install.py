"""The ways into a user's build, each from outside the checkout."""

import os
import re
import shutil

import pytest

from conftest import Command
from helpers import BUILD, CXX, DIGITS, ROOT, output_of, require
from tflite_builder import dense_model

PROGRAM = "add_executable(user main.cpp)\ningot_add_model(user scaler model.tflite)\n"
SCALER = """
#include <cstdio>
#include <ingot/backends/cpu_ref.hpp>
#include <ingot/runtime/network.hpp>
#include "scaler.hpp"
int main() {
  ingot::Network<scaler::Model, ingot::Backends<ingot::CpuRef>> net;
  *net.input<"x">().data() = 3;
  net.run();
  std::printf("%g", *net.output<"y">().data());
}
"""


@pytest.fixture
def prefix(tmp_path):
    """An install that has been moved since."""
    output_of("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "moved here")


def test_the_installed_command_uses_its_own_headers_and_notices_a_change(prefix, tmp_path):
    ingot = Command(tmp_path / "cache", prefix / "bin/ingot")
    assert len(ingot("run", DIGITS).stdout.split()) == 11
    with (prefix / "include/ingot/simd/tile.hpp").open("a") as header:
        header.write("#error the header has changed\n")
    assert "the header has changed" in ingot.refusal("run", DIGITS)


def project(folder, lines, source=SCALER):
    dense_model(folder, [[2.0]])
    (folder / "main.cpp").write_text(source)
    (folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.22)\nproject(user CXX)\n{lines}"
    )
    return folder


def build(folder, *options):
    output_of("cmake", "-S", folder, "-B", folder / "build", *options)
    return output_of("cmake", "--build", folder / "build", "-j", "2")


def test_a_project_finds_the_package_and_follows_its_model(prefix, tmp_path):
    folder = project(tmp_path / "my project", f"find_package(ingot 0.1 REQUIRED)\n{PROGRAM}")
    build(folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert output_of(folder / "build/user") == "6"
    assert "scaler.hpp" not in build(folder)
    dense_model(folder, [[5.0]])
    build(folder)
    assert output_of(folder / "build/user") == "15"


def test_a_subdirectory_needs_none_of_the_commands_dependencies(tmp_path):
    folder = project(tmp_path, f'add_subdirectory("{ROOT}" ingot)\n{PROGRAM}')
    build(folder, f"-DINGOT_COMMAND={BUILD}/ingot")
    assert output_of(folder / "build/user") == "6"
    assert not re.findall(
        "CLI11|FLATC|nlohmann|PROTOZERO|STB|doctest", (folder / "build/CMakeCache.txt").read_text()
    )


KINDS = ["STATIC", "SHARED", "OBJECT", "INTERFACE"]


@pytest.mark.parametrize(
    "options",
    [
        [],
        pytest.param(
            ["-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON", "-DCMAKE_UNITY_BUILD=ON"], marks=pytest.mark.full
        ),
        pytest.param(["-DCMAKE_CXX_COMPILER=clang++-19"], marks=pytest.mark.full),
    ],
)
def test_every_kind_of_library_links_its_packed_weights(tmp_path, options):
    lines = f'add_subdirectory("{ROOT}" ingot)\nadd_library(fast INTERFACE)\n'
    lines += "target_compile_options(fast INTERFACE -march=native)\n"
    for kind in KINDS:
        is_header = kind == "INTERFACE"
        lines += f"""
            add_library(lib{kind} {kind} {"" if is_header else "main.cpp"})
            ingot_add_model(lib{kind} scaler model.tflite OPTIONS -c CpuRef)
            target_link_libraries(lib{kind} {kind if is_header else "PRIVATE"} fast)
            add_executable({kind}_user {"main.cpp" if is_header else "empty.cpp"})
            target_link_libraries({kind}_user PRIVATE lib{kind})
        """
    folder = project(tmp_path / "a, b", lines + PROGRAM.replace(".tflite", ".tflite SELF_CONTAINED"))
    (folder / "empty.cpp").touch()
    build(folder, f"-DINGOT_COMMAND={BUILD}/ingot", "-DCMAKE_SKIP_RPATH=ON", *options)
    for kind in KINDS:
        assert output_of(f"./{kind}_user", cwd=folder / "build", env={"LD_LIBRARY_PATH": "."}) == "6"
        holder = "liblibSHARED.so" if kind == "SHARED" else f"{kind}_user"
        assert "ingot_packed_" in output_of("nm", folder / "build" / holder), kind
    assert output_of(folder / "build/user") == "6"
    assert [path.name for path in (folder / "build/ingot_models/user").iterdir()] == ["scaler.hpp"]


@pytest.mark.full
def test_fetch_content_builds_the_command_for_a_cross_build(tmp_path):
    require("aarch64")
    origin = shutil.copytree(
        ROOT, tmp_path / "origin", ignore=shutil.ignore_patterns(".git", "build", "build-*")
    )
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "All"]):
        output_of(*git, *words)
    fetch = f"FetchContent_Declare(ingot GIT_REPOSITORY file://{origin} GIT_TAG main)"
    folder = project(
        tmp_path / "user", f"include(FetchContent)\n{fetch}\nFetchContent_MakeAvailable(ingot)\n{PROGRAM}"
    )
    cross = ["SYSTEM_NAME=Linux", "SYSTEM_PROCESSOR=aarch64", "CXX_COMPILER=aarch64-linux-gnu-g++"]
    build(folder, *(f"-DCMAKE_{option}" for option in [*cross, "EXE_LINKER_FLAGS=-static"]))
    assert output_of("qemu-aarch64", folder / "build/user") == "6"


@pytest.mark.full
@pytest.mark.parametrize("flags", ["", "-O2 -march=native"])
def test_the_readmes_example_compiles_as_written(prefix, shared, tmp_path, flags):
    head, body = re.search(
        r"```cpp\n(.*?)\n\n(fill.*?)```", (ROOT / "README.md").read_text(), re.DOTALL
    ).groups()
    source = f"""
        #include <cstdio>
        {head}
        void fill(auto input) {{ input.data()[0] = 1; }}
        void use(auto output) {{ std::printf("%zu", output.size()); }}
        int main() {{ {body} }}
    """
    lines = f"""
        find_package(ingot REQUIRED)
        add_executable(user main.cpp)
        ingot_add_model(user kws {shared}/models/kws_int8/model.tflite)
    """
    build(
        project(tmp_path / "user", lines, source),
        f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DCMAKE_CXX_FLAGS={flags}",
    )
    assert output_of(tmp_path / "user/build/user") == "12"


def test_the_packages_hold_a_working_install_that_pkg_config_finds(tmp_path):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs dpkg-dev")
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (deb,), (tarball,) = tmp_path.glob("*.deb"), tmp_path.glob("*.tar.gz")
    assert re.search(r"libxsimd-dev.*libstdc\+\+", output_of("dpkg-deb", "--field", deb, "Depends"))
    output_of("dpkg-deb", "--extract", deb, tmp_path / "deb")
    shutil.unpack_archive(tarball, tmp_path / "tar")
    roots = [tmp_path / "deb/usr", *(tmp_path / "tar").iterdir()]
    first, second = ({path.relative_to(root) for path in root.rglob("*")} for root in roots)
    assert first == second

    folder = project(tmp_path / "user", "")
    found = {"env": {**os.environ, "PKG_CONFIG_PATH": str(roots[0] / "share/pkgconfig")}}
    command = output_of("pkg-config", "--variable=command", "ingot", **found).strip()
    output_of(command, "compile", "model.tflite", "-o", "scaler.hpp", cwd=folder)
    output_of(CXX, *output_of("pkg-config", "--cflags", "ingot", **found).split(), "main.cpp", cwd=folder)
    assert output_of(folder / "a.out") == "6"
