import shutil

import pytest

from conftest import Command
from helpers import BUILD, DIGITS, ROOT, output_of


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


def test_a_project_finds_the_package(prefix, tmp_path):
    shutil.copy(ROOT / "examples/handwritten/main.cpp", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.22)
        project(user CXX)
        find_package(ingot 0.1 REQUIRED)
        add_executable(user main.cpp)
        target_link_libraries(user PRIVATE ingot::ingot)
    """)
    output_of("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path / "build")
    assert "gradients on CpuAcc" in output_of(tmp_path / "build/user")
