"""Measures `ingot compile` on growing ONNX models. It needs the onnx package."""

import argparse
import multiprocessing
import tempfile
from pathlib import Path

from compile_time import ROOT, measure

SIZES = [(35, 512), (140, 512), (500, 8), (2000, 8), (8000, 8)]


def write_model(path: Path, nodes: int, width: int) -> None:
    """Each node is a square matrix product, with weights of its own."""
    import numpy as np
    from onnx import TensorProto, helper, numpy_helper

    weights = np.random.default_rng(1).random((nodes, width, width), np.float32)
    graph = helper.make_graph(
        [helper.make_node("MatMul", [f"x{i}", f"w{i}"], [f"x{i + 1}"]) for i in range(nodes)],
        "chain",
        [helper.make_tensor_value_info("x0", TensorProto.FLOAT, [1, width])],
        [helper.make_tensor_value_info(f"x{nodes}", TensorProto.FLOAT, [1, width])],
        [numpy_helper.from_array(array, f"w{i}") for i, array in enumerate(weights)],
    )
    path.write_bytes(helper.make_model(graph).SerializeToString())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ingot", default=str(ROOT / "build/ingot"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        model = Path(name) / "model.onnx"
        for nodes, width in SIZES:
            # In another process, because a child's peak memory starts at its parent's.
            writer = multiprocessing.Process(target=write_model, args=(model, nodes, width))
            writer.start()
            writer.join()
            cost = measure(options.ingot, "compile", model, "-o", f"{name}/model.hpp")
            print(f"{nodes} nodes, {model.stat().st_size / 1e6:.1f} MB: {cost}", flush=True)


if __name__ == "__main__":
    main()
