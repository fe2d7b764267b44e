"""Large graphs compile with the compilers' default constexpr limits, in bounded memory."""

import resource
import sys

import pytest

from helpers import ROOT, compile_cpp, output_of

sys.path.append(str(ROOT / "bench"))
from compile_time import deep_graph, program, wide_graph


def test_a_graph_that_takes_several_stages_runs(tmp_path):
    (tmp_path / "deep.cpp").write_text(program(deep_graph(nodes=300, distinct=4)))
    compile_cpp(tmp_path / "deep.cpp", "-O1")
    assert output_of(tmp_path / "deep") == "1\n"


@pytest.mark.full
@pytest.mark.parametrize(
    "graph", [deep_graph(nodes=1000, distinct=100), wide_graph(nodes=1000)], ids=["deep", "wide"]
)
def test_a_thousand_nodes(tmp_path, graph):
    (tmp_path / "large.cpp").write_text(program(graph))
    compile_cpp(tmp_path / "large.cpp", "-O2", "-march=native")
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 2 * 1024 * 1024
    assert output_of(tmp_path / "large") == "1\n"
