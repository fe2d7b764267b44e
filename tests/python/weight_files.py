"""Reads weight files as docs/weights.md describes them, without ingot's own code."""

import struct
import subprocess
from dataclasses import dataclass

OWN_ROLE = 0


@dataclass
class WeightFile:
    architecture: int
    source: int
    level: int
    entries: (
        dict  # by name: the type, the bytes of the dimensions, values and channel scales, and the scaling
    )


def parse(data):
    def region(at):
        offset, size = struct.unpack_from("<II", data, at)
        return data[offset : offset + size]

    version, _, _, count, architecture = struct.unpack_from("<IIIIQ", data, 8)
    if version == 1:
        return WeightFile(architecture, 0, 0, {})
    entries = {}
    for at in range(64, 64 + 56 * count, 56):
        if struct.unpack_from("<I", data, at + 48) == (OWN_ROLE,):
            fields = [data[at + 4 : at + 8], region(at + 40), region(at + 8), region(at + 16)]
            entries[region(at + 32)[:-1].decode()] = b"".join(fields) + data[at + 24 : at + 32]
    return WeightFile(architecture, *struct.unpack_from("<QI", data, 48), entries)


def weights_of(ingot, model, *flags):
    words = [ingot.path, "weights", model, "-o", "/dev/stdout", *flags]
    return parse(subprocess.run(words, capture_output=True, check=True).stdout)
