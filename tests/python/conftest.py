import os
import shutil
import subprocess
from pathlib import Path

import pytest

from helpers import BUILD, ROOT, SHARED, skip_or_fail


class Command:
    """The built `ingot`, with a cache other than the user's."""

    def __init__(self, cache, path=BUILD / "ingot"):
        self.path = path
        self.cache = cache

    def environment(self, **extra):
        return {**os.environ, "INGOT_CACHE": str(self.cache), **{k: str(v) for k, v in extra.items()}}

    def __call__(self, *words, status=0, **environment):
        result = subprocess.run(
            [self.path, *map(str, words)],
            capture_output=True,
            text=True,
            errors="replace",
            env=self.environment(**environment),
            check=False,
        )
        assert status is None or result.returncode == status, result.stderr
        return result

    def refusal(self, *words, status=1, **environment):
        result = self(*words, status=status, **environment)
        assert result.stdout == ""
        return result.stderr

    def start(self, *words, **environment):
        return subprocess.Popen(
            [self.path, *map(str, words)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=self.environment(**environment),
            start_new_session=True,
        )


@pytest.fixture(scope="session")
def ingot():
    """All the test files share this cache, and so its precompiled headers and its runner."""
    return Command(BUILD / "tests/cache")


@pytest.fixture
def fresh_ingot(tmp_path):
    return Command(tmp_path / "cache")


@pytest.fixture(scope="session")
def gpu(ingot):
    listing = ingot("devices", status=None)
    if listing.returncode != 0:
        skip_or_fail(listing.stderr)
    return listing.stdout


@pytest.fixture(scope="session")
def shared() -> Path:
    if not (SHARED / "models").is_dir():
        skip_or_fail(f"needs the test corpus in {SHARED}")
    return SHARED


@pytest.fixture(scope="session")
def clang():
    if not shutil.which("clang++-19"):
        skip_or_fail("needs clang++-19: run scripts/setup.sh targets")
    return "clang++-19"


@pytest.fixture(scope="session")
def peers() -> Path:
    """A Python that has the newest ONNX and LiteRT that the importers were checked against."""
    python = ROOT / "build/peers/bin/python"
    if not python.exists():
        skip_or_fail("needs ONNX and LiteRT: run scripts/setup.sh peers")
    return python


# Skipped, not deselected: pytest fails a file that has no test left.
def pytest_runtest_setup(item):
    if item.get_closest_marker("full") and not os.environ.get("INGOT_FULL"):
        pytest.skip("only with INGOT_FULL=1")
