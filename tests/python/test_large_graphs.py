"""Large graphs compile with the compilers' default constexpr limits, in bounded memory."""

import resource
import sys

import pytest

from helpers import ROOT, compile_cpp, output_of

sys.path.append(str(ROOT / "bench"))
from large_graphs import deep_graph, program, wide_graph


def test_a_graph_that_takes_several_stages_runs(tmp_path):
    (tmp_path / "deep.cpp").write_text(program(deep_graph(nodes=300, distinct=4)))
    compile_cpp(tmp_path / "deep.cpp", "-O1")
    assert output_of(tmp_path / "deep") == "1\n"


@pytest.mark.full
def test_a_very_deep_int8_layer_is_packed_within_the_constexpr_limits(tmp_path):
    """With VNNI, each bias takes the sum of its channel's weights."""
    (tmp_path / "dense.cpp").write_text("""
        #include <ingot/ingot.hpp>
        using namespace ingot;
        struct Model : Sequential<Tensor<QAsymmS8, 1, 40001>, Named<"y", FullyConnected<{.units = 16}>>> {
          static constexpr std::int8_t weights[16 * 40001] = {1};
          static constexpr std::int32_t bias[16] = {};
          static constexpr Numbers numbers[] = {{"input", {.scale = 1}}, {"y", {.scale = 1}},
                                                {"y.weights", weights, {.scale = 1}}, {"y.bias", bias}};
        };
        void run(Network<Model, Backends<CpuAcc>>& net) { net.run(); }
    """)
    compile_cpp(tmp_path / "dense.cpp", "-fsyntax-only", "-march=cascadelake")


@pytest.mark.full
@pytest.mark.parametrize(
    "graph", [deep_graph(nodes=1000, distinct=100), wide_graph(nodes=1000)], ids=["deep", "wide"]
)
def test_a_thousand_nodes(tmp_path, graph):
    described = """
        void draw(const TextWriter& out) { write_dot(out, network_details<decltype(net)>); }
        struct Idle { static constexpr const char* name = "Idle"; };
        static_assert(assignment<Model, Backends<Idle, CpuRef>>.diagnostics.size() == 1000);
    """
    (tmp_path / "large.cpp").write_text(program(graph) + described)
    compile_cpp(tmp_path / "large.cpp", "-O2", "-march=native")
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 2 * 1024 * 1024
    assert output_of(tmp_path / "large") == "1\n"
