"""The command replaces only what it was told to, and leaves no process behind."""

import shlex
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from helpers import DIGITS, DRAWINGS
from tflite_builder import dense_model

SEVEN = ["run", DIGITS, "-d", DRAWINGS / "7.npy"]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def in_shell(ingot, words, rest):
    line = f"{shlex.join(map(str, [ingot.path, *words]))} {rest}"
    subprocess.run(["sh", "-c", line], env=ingot.environment(), capture_output=True, check=True)


@pytest.mark.parametrize("name", ["blink.cpp", "blink.h", "blink_model.hpp", "ingot/ingot.hpp"])
def test_an_export_does_not_replace_the_users_file(ingot, tmp_path, name):
    (tmp_path / "blink" / name).parent.mkdir(parents=True)
    (tmp_path / "blink" / name).write_text("mine")
    before = contents(tmp_path)
    assert "no export wrote it" in ingot.refusal("export", DIGITS, "-o", "blink", "--no-self-test")
    assert contents(tmp_path) == before


def test_an_export_replaces_its_own_files_until_they_are_edited(ingot, tmp_path):
    headers = set()
    for weight in (2, 3):
        ingot("export", dense_model(tmp_path, [[weight]]), "-o", "m", "--no-self-test")
        headers.add((tmp_path / "m/m_model.hpp").read_text())
    assert len(headers) == 2
    source = tmp_path / "m/m.cpp"
    source.write_text("// mine\n" + source.read_text())
    before = contents(tmp_path)
    assert "m.cpp: it was changed" in ingot.refusal("export", DIGITS, "-o", "m", "--no-self-test")
    assert contents(tmp_path) == before


def test_a_path_may_hold_a_comma(ingot, tmp_path):
    (tmp_path / "results").write_text("mine")
    (tmp_path / "a,b.npy").write_bytes((DRAWINGS / "7.npy").read_bytes())
    ingot("run", DIGITS, "-d", "a,b.npy", "-w", "results, final.npy")
    ingot("run", DIGITS, "-d", "a,b.npy", "-w", "y.1\\,2.npy")
    assert (tmp_path / "results").read_text() == "mine"
    assert [np.load(name).argmax() for name in ("results, final.npy", "y.1,2.npy")] == [7, 7]


def test_standard_output_is_appended_to(ingot, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    in_shell(ingot, [*SEVEN, "-N", "-w", "/dev/stdout"], ">> log")
    assert (tmp_path / "log").read_text().startswith("earlier\nIdentity, Float32 : ")


def test_a_reader_that_stops_early_leaves_no_stale_file(ingot, tmp_path):
    (tmp_path / "y.npy").write_text("stale")
    in_shell(ingot, [*SEVEN, "-I", 3000, "-w", "y.npy"], "| head -c 1")
    assert np.load("y.npy").argmax() == 7


def test_a_file_keeps_its_mode(ingot, tmp_path):
    (tmp_path / "y.npy").touch(0o600)
    ingot(*SEVEN, "-w", "y.npy")
    assert (tmp_path / "y.npy").stat().st_mode & 0o777 == 0o600


def running_in(session):
    """The processes of a session that have not ended."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, own = path.read_text().rpartition(")")[2].split()[:4]
        except OSError:
            continue
        if int(own) == session and state != "Z":
            found.append(int(path.parent.name))
    return found


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_models_process_ends_with_the_command(ingot, ending):
    ingot("bench", DIGITS, "--seconds", 0.01)
    run = ingot.start("bench", DIGITS, "--seconds", 600)
    wait_until(lambda: len(running_in(run.pid)) >= 3)
    time.sleep(1)
    run.send_signal(ending)
    assert run.wait() == -ending
    wait_until(lambda: not running_in(run.pid))
