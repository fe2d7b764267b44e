"""Sparse and blockwise weights, and MediaPipe's transposed convolution, against their definitions."""

import struct

import numpy as np

from batches import BACKENDS, Trial, check_trials
from tflite_builder import Builder

RANDOM = np.random.default_rng(19)


def sparse_blocks():
    blocks = (
        RANDOM.normal(size=(3, 2, 1, 4)).astype(np.float32)
        * np.float32([[1, 0], [0, 0], [1, 1]])[..., None, None]
    )
    listed = {"segments_type": "Words", "segments": {"values": [0, 1, 1, 3]}}
    listed |= {"indices_type": "Bytes", "indices": {"values": [0, 0, 1]}}
    axes = [{"size": 3}, {"compressed": 1, **listed}, {"size": 4}]
    b = Builder()
    stored = b.constant(blocks[blocks != 0], sparse={"order": [0, 1, 2], "blocked_axes": [1], "axes": axes})
    b.graph["tensors"][stored]["dims"] = [3, 8]
    operands = [b.input([1, 8]), b.operator("DENSIFY", [stored], [b.tensor([3, 8])])]
    x = RANDOM.normal(size=(1, 8)).astype(np.float32)
    y = b.operator("FULLY_CONNECTED", operands, [b.tensor([1, 3])], "Dense")
    return Trial(b, {y: x @ blocks.reshape(3, 8).T}, [x], "FullyConnected")


def blockwise():
    steps, scales = RANDOM.integers(-8, 8, (5, 64)), RANDOM.uniform(0.1, 1, (5, 2)).astype(np.float16)
    b = Builder()
    details = {"scales": b.constant(scales, "float16"), "zero_points": -1, "block": 32}
    pairs = (steps[:, ::2] & 15) | (steps[:, 1::2] & 15) << 4
    weights = b.constant(pairs, "uint8", scaling={"details_type": "BlockScaling", "details": details})
    b.graph["tensors"][weights] |= {"dims": [5, 64], "element": 17}
    # The layer first rounds its input to 8 bits, which leaves these as they are.
    x = np.float32([[-128, 127, *RANDOM.integers(-128, 128, 62)]])
    y = b.operator("FULLY_CONNECTED", [b.input([1, 64]), weights], [b.tensor([1, 5])], "Dense")
    return Trial(b, {y: x @ np.float32(steps * np.float32(scales).repeat(32, 1)).T}, [x])


def transposed_with_bias():
    x, weights, bias = (RANDOM.normal(size=s).astype(np.float32) for s in [(1, 2, 4, 5), (2, 2, 2, 5), 2])
    b = Builder()
    operands = [b.input(x.shape), b.constant(weights), b.constant(bias)]
    y = b.operator("CUSTOM", operands, [b.tensor([1, 4, 8, 2])], custom_name="Convolution2DTransposeBias")
    b.graph["operators"][0]["custom_options"] = list(struct.pack("3i", 1, 2, 2))
    return Trial(b, {y: np.einsum("nhwc,oijc->nhiwjo", x, weights).reshape(1, 4, 8, 2) + bias}, [x])


def test_they_match_their_definitions(ingot, tmp_path):
    check_trials(ingot, tmp_path, [sparse_blocks, blockwise, transposed_with_bias], BACKENDS)
