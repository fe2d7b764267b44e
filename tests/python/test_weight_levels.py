"""What stored weight files depend on never changes. A change to it needs a new level in model/level.hpp."""

import os
import zlib
from pathlib import Path

from helpers import in_parallel, model_in
from weight_files import weights_of

STORED = Path(__file__).with_name("stored")


def table(name):
    return dict(line.split(maxsplit=1) for line in (STORED / name).read_text().splitlines())


def test_the_first_levels_keep_their_architectures(ingot, shared):
    stored = table("architectures.txt")
    assert len(stored) >= 350

    def architectures(name):
        return {f"{weights_of(ingot, model_in(shared / name), '--level', n).architecture:016x}" for n in "01"}

    found = dict(zip(stored, in_parallel(architectures, stored), strict=True))
    assert found == {name: {architecture} for name, architecture in stored.items()}


def test_later_levels_keep_their_sources_and_their_named_numbers(ingot, shared):
    """INGOT_UPDATE_DOCS=1 writes the table of a new level, and never changes an old one."""
    names = list(table("architectures.txt"))

    def identity(name, level):
        file = weights_of(ingot, model_in(shared / name), "--level", str(level))
        numbers = b"".join(key.encode() + value for key, value in sorted(file.entries.items()))
        return f"{file.source:016x} {zlib.crc32(numbers):08x}"

    for level in range(2, weights_of(ingot, model_in(shared / names[0])).level + 1):
        found = dict(zip(names, in_parallel(lambda name, n=level: identity(name, n), names), strict=True))
        path = STORED / f"level{level}.txt"
        if os.environ.get("INGOT_UPDATE_DOCS") and not path.exists():
            path.write_text("".join(f"{name} {text}\n" for name, text in found.items()))
        assert found == table(path.name)
