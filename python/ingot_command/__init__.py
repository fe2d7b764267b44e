"""Holds an install of ingot, and starts its command.

It is apart from the package `ingot` so that the command does not wait for NumPy's import.
"""

import os
import signal
import sys
from pathlib import Path

PATH = Path(__file__).parent / "bin" / "ingot"


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    os.execv(PATH, ["ingot", *sys.argv[1:]])
