"""The Python package of this checkout, on the command of this build and the tests' cache."""

import importlib
import os
import sys

from helpers import BUILD, ROOT

ENVIRONMENT = {
    "INGOT_COMMAND": str(BUILD / "ingot"),
    "INGOT_CACHE": str(BUILD / "tests/cache"),
    "PYTHONPATH": str(ROOT / "python"),
}
os.environ.update(ENVIRONMENT)
sys.path.insert(0, ENVIRONMENT["PYTHONPATH"])
package = importlib.import_module("ingot")
