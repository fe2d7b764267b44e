"""The inner loops of the NEON matrix kernels spill nothing, and keep the multipliers busy."""

import sys

import pytest

from helpers import ROOT

sys.path.append(str(ROOT / "bench"))
import neon_loops


@pytest.mark.full
@pytest.mark.parametrize("isa", neon_loops.TARGETS)
def test_inner_loops(isa):
    target = neon_loops.TARGETS[isa]
    if missing := neon_loops.missing_tools(target):
        pytest.skip(f"needs {' and '.join(missing)}")
    for loop in neon_loops.measure(target):
        assert loop.stack_accesses == 0, loop.layer
        for core, rate in loop.rates.items():
            assert rate >= 0.75, f"{loop.layer} on {core}"
