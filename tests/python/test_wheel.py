"""`pip install`, from a git URL and from a wheel, in new environments outside the checkout."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from helpers import DIGITS, ROOT, blocks_of, output_of
from test_install import PROGRAM, project

pytestmark = pytest.mark.full

OUTSIDE = {name: value for name, value in os.environ.items() if not name.startswith(("INGOT_", "PYTHONPATH"))}
OUTSIDE["CMAKE_BUILD_PARALLEL_LEVEL"] = "2"


@pytest.fixture(scope="module", params=["git", "wheel"])
def prefix(request, tmp_path_factory):
    """A virtual environment with ingot, whose sources are gone."""
    folder = tmp_path_factory.mktemp(request.param)
    origin = shutil.copytree(
        ROOT, folder / "origin", ignore=shutil.ignore_patterns(".git", "build", "build-*")
    )
    if request.param == "git":
        git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
            output_of(*git, *words)
        source = f"git+{origin.as_uri()}"
    else:
        output_of(origin / "scripts/wheel.sh", folder / "dist", env=OUTSIDE)
        (source,) = (folder / "dist").glob("ingot-*-py3-none-manylinux*.whl")
    output_of(sys.executable, "-m", "venv", folder / "my env")
    output_of(folder / "my env/bin/pip", "install", source, env=OUTSIDE)
    shutil.rmtree(origin)
    return folder / "my env"


def test_a_loaded_model_gives_its_golden(prefix, shared, tmp_path):
    code = f"""if True:
        import importlib.metadata, numpy as np, ingot
        folder = "{shared}/models/kws_int8/"
        (scores,) = ingot.load(folder + "model.tflite").run([np.load(folder + "case0/input0.npy")])
        np.testing.assert_array_equal(scores, np.load(folder + "case0/output0.npy"), strict=True)
        print(ingot.__version__, importlib.metadata.version("ingot"))
    """
    versions = output_of(
        prefix / "bin/python", "-c", code, cwd=tmp_path, env=OUTSIDE | {"INGOT_CACHE": "cache"}
    )
    version = ".".join(re.findall(r"#define \w+ (\d+)", (ROOT / "include/ingot/version.hpp").read_text()))
    assert versions.split() == [version, version]


def test_only_running_needs_a_compiler(prefix, tmp_path):
    def ingot(*words):
        bare = {"PATH": str(prefix / "bin"), "HOME": str(tmp_path)}
        return subprocess.run(
            ["ingot", *words], cwd=tmp_path, env=bare, capture_output=True, text=True, check=False
        )

    for words in (
        ["inspect", "--html", "--target", "host,cortex-m4"],
        ["compile", "-o", "digits.hpp", "--target", "cortex-m55"],
        ["weights", "-o", "digits.weights", "--target", "aarch64"],
        ["export", "-o", "out"],
    ):
        assert ingot(*words, DIGITS).returncode == 0, words
    assert {"xsimd.hpp", "LICENSE"} <= set(os.listdir(tmp_path / "out/xsimd"))
    assert "install g++" in ingot("run", DIGITS).stderr
    assert "gcc-arm-none-eabi" in ingot("bench", DIGITS, "--target", "cortex-m4").stderr


def test_cmake_finds_the_package_of_an_active_environment(prefix, tmp_path):
    folder = project(tmp_path, f"find_package(ingot 0.2 REQUIRED)\n{PROGRAM}")
    active = OUTSIDE | {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    output_of("cmake", "-S", folder, "-B", folder / "build", env=active)
    output_of("cmake", "--build", folder / "build")
    assert output_of(folder / "build/user") == "6"
    assert f"XSIMD_INCLUDE_DIR:PATH={prefix}" in (folder / "build/CMakeCache.txt").read_text()


def test_a_wheel_brings_the_libraries_of_its_command(prefix):
    (command,) = prefix.glob("lib/*/site-packages/ingot_command/bin/ingot")
    (line,) = (line for line in output_of("ldd", command).splitlines() if "libsndfile" in line)
    assert (str(prefix) in line) == prefix.parent.name.startswith("wheel")


def test_the_readmes_first_example_runs(prefix, tmp_path):
    (code,) = blocks_of("../README", "python")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    printed = output_of(
        prefix / "bin/python", "-c", code, cwd=tmp_path, env=OUTSIDE | {"INGOT_CACHE": "cache"}
    )
    assert printed.split()[0] == "7"
