import os
import shutil
import signal
import time

import pytest

from helpers import CXX, DIGITS
from tflite_builder import Builder

QUICK = {"CXXFLAGS": "-O0"}


def constant_model(folder, value):
    b = Builder()
    return b.write(folder, b.operator("ADD", [b.input([1]), b.constant([value])], [b.tensor([], name="y")]))


@pytest.fixture
def model(tmp_path):
    return constant_model(tmp_path, 1.0)


def compiles(ingot, model, *words, **environment):
    return "compiling" in ingot("run", model, *words, **QUICK | environment).stderr


def wrapper(folder, script):
    path = folder / "wrapper"
    path.write_text(f'#!/bin/sh\n{script}\nexec {CXX} "$@"\n')
    path.chmod(0o755)
    return path


def test_the_key_covers_the_model_the_backends_the_flags_and_the_compiler(fresh_ingot, model, tmp_path):
    assert compiles(fresh_ingot, model)
    assert not compiles(fresh_ingot, shutil.copy(model, tmp_path / "renamed.tflite"))
    assert compiles(fresh_ingot, model, "-c", "CpuRef")
    assert compiles(fresh_ingot, model, CXXFLAGS="-O0 -DOTHER")
    assert compiles(fresh_ingot, model, CXX=wrapper(tmp_path, ""))
    assert compiles(fresh_ingot, model, CXX=wrapper(tmp_path, "# upgraded"))
    assert fresh_ingot("run", constant_model(tmp_path, 2.0), **QUICK).stdout == "y: 2.000000 \n"


def test_runs_at_once_share_one_build(fresh_ingot, model, tmp_path):
    compiler = wrapper(tmp_path, f'[ "$1" = --version ] || echo build >> {tmp_path}/log')
    runs = [fresh_ingot.start("run", model, CXX=compiler, **QUICK) for _ in range(3)]
    assert [run.communicate()[0] for run in runs] == ["y: 1.000000 \n"] * 3
    assert (tmp_path / "log").read_text() == "build\n"


def test_a_killed_build_and_a_damaged_program_are_built_again(fresh_ingot, model):
    run = fresh_ingot.start("run", model, **QUICK)
    while run.poll() is None and not list(fresh_ingot.cache.glob("*/build-*/model.hpp")):
        time.sleep(0.01)
    os.killpg(run.pid, signal.SIGKILL)
    run.communicate()
    assert fresh_ingot("run", model, **QUICK).stdout == "y: 1.000000 \n"
    assert not list(fresh_ingot.cache.glob("*/build-*"))

    (program,) = fresh_ingot.cache.glob("*/program")
    program.write_bytes(program.read_bytes()[:1000])
    assert fresh_ingot("run", model, **QUICK).stdout == "y: 1.000000 \n"


def test_what_stops_a_build_is_named(fresh_ingot, tmp_path):
    assert "no-such-compiler" in fresh_ingot.refusal("run", DIGITS, CXX="no-such-compiler")
    assert "-fno-such-flag" in fresh_ingot.refusal("run", DIGITS, CXXFLAGS="-fno-such-flag")
    assert not list(fresh_ingot.cache.glob("*/program"))
    (tmp_path / "file").touch()
    assert "cache folder" in fresh_ingot.refusal("run", DIGITS, INGOT_CACHE=tmp_path / "file/cache")
