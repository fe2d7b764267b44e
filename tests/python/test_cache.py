import fcntl
import os
import re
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


def quantized_model(folder, value):
    """Its weights, its bias and its scales all follow `value`, which it gives for an input of 0."""
    b = Builder()
    x = b.operator("QUANTIZE", [b.input([1, 2])], [b.tensor([1, 2], "int8", [value])])
    weights = b.constant([[value, 0]], "int8", scales=[0.25])
    bias = b.constant([4], "int32", scales=[value / 4])
    y = b.operator("FULLY_CONNECTED", [x, weights, bias], [b.tensor([1, 1], "int8", [value / 8])], "Dense")
    return b.write(folder, b.operator("DEQUANTIZE", [y], [b.tensor([1, 1], name="y")]))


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


@pytest.mark.parametrize("make", [constant_model, quantized_model])
def test_retrained_weights_need_no_compiler(ingot, tmp_path, make):
    ingot("run", make(tmp_path, 1.0), **QUICK)
    result = ingot("run", make(tmp_path, 2.0), **QUICK)
    assert "compiling" not in result.stderr
    assert result.stdout == "y: 2.000000 \n"


def test_runs_at_once_share_one_build(fresh_ingot, model, tmp_path):
    compiler = wrapper(tmp_path, f'echo "$@" | grep -o -e "-c .*" -e "-o .*program$" >> {tmp_path}/log')
    runs = [fresh_ingot.start("run", model, CXX=compiler, **QUICK) for _ in range(3)]
    assert [run.communicate()[0] for run in runs] == ["y: 1.000000 \n"] * 3
    built = re.findall(r"(\w{32})/build-\w+/program$", (tmp_path / "log").read_text(), re.M)
    assert sorted(built) == sorted(path.parent.name for path in fresh_ingot.cache.glob("*/program"))


def test_a_killed_build_and_a_damaged_program_are_built_again(fresh_ingot, model):
    run = fresh_ingot.start("run", model, **QUICK)
    while run.poll() is None and not list(fresh_ingot.cache.glob("*/build-*/model.hpp")):
        time.sleep(0.01)
    os.killpg(run.pid, signal.SIGKILL)
    run.communicate()
    assert fresh_ingot("run", model, **QUICK).stdout == "y: 1.000000 \n"
    assert not list(fresh_ingot.cache.glob("*/build-*"))

    for product in fresh_ingot.cache.glob("*/program"):
        os.truncate(product, 1000)
    assert fresh_ingot("run", model, **QUICK).stdout == "y: 1.000000 \n"


def test_what_stops_a_build_is_named(fresh_ingot, tmp_path):
    assert "no-such-compiler" in fresh_ingot.refusal("run", DIGITS, CXX="no-such-compiler")
    assert "-fno-such-flag" in fresh_ingot.refusal("run", DIGITS, CXXFLAGS="-fno-such-flag")
    assert not list(fresh_ingot.cache.glob("*/program"))
    (tmp_path / "file").touch()
    assert "cache folder" in fresh_ingot.refusal("run", DIGITS, INGOT_CACHE=tmp_path / "file/cache")


def test_the_cache_is_bounded_and_can_be_cleared(fresh_ingot, model):
    def pretend(letter, days):
        entry = fresh_ingot.cache / (letter * 32)
        entry.mkdir()
        (entry / "lock").touch()
        (entry / "program").write_bytes(bytes(1 << 20))
        os.utime(entry, (0, time.time() - days * 86400))
        return entry

    assert "0 programs" in fresh_ingot("cache").stdout
    assert fresh_ingot.cache.stat().st_mode & 0o777 == 0o700
    busy, old, recent = pretend("a", 3), pretend("b", 2), pretend("c", 1)
    (fresh_ingot.cache / "notes.txt").write_text("not ingot's")
    lock = os.open(busy, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_SH)
    assert compiles(fresh_ingot, model)
    products = list(fresh_ingot.cache.glob("*/program"))
    total = sum(path.stat().st_size for path in fresh_ingot.cache.glob("*/*"))
    max(products, key=os.path.getmtime).unlink()  # the linked program, whose return trims the cache
    assert compiles(fresh_ingot, model, INGOT_CACHE_MIB=total >> 20)
    assert (busy.exists(), old.exists(), recent.exists()) == (True, False, True)
    assert f"{len(products) - 1} programs" in fresh_ingot("cache").stdout
    assert "in use" in fresh_ingot("cache", "--clear").stderr
    os.close(lock)
    assert "0 programs" in fresh_ingot("cache", "--clear").stdout
    assert os.listdir(fresh_ingot.cache) == ["notes.txt"]
    assert "INGOT_CACHE_MIB" in fresh_ingot.refusal("run", model, INGOT_CACHE_MIB="1G")


def test_a_cache_that_others_can_write_is_refused(fresh_ingot, model):
    fresh_ingot.cache.mkdir()
    fresh_ingot.cache.chmod(0o777)
    assert "other users may write" in fresh_ingot.refusal("run", model)
