"""Writes tiny_encoder.onnx: one untrained layer of attention, with the inputs and the output of BERT."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser

GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
encoder (int64[batch_size, sequence_length] input_ids, int64[batch_size, sequence_length] attention_mask,
         int64[batch_size, sequence_length] token_type_ids)
     => (float[batch_size, sequence_length, 8] last_hidden_state) {
  length = Shape<start = 1>(input_ids)
  own_places = Slice(places, zero, length)
  own_words = Gather(words, input_ids)
  own_kinds = Gather(kinds, token_type_ids)
  x = Sum(own_words, own_kinds, own_places)
  queries = MatMul(x, to_queries)
  keys = Transpose<perm = [0, 2, 1]>(x)
  scores = MatMul(queries, keys)
  seen = Cast<to = 1>(attention_mask)
  row = Unsqueeze(seen, one)
  mask = Log(row)
  masked = Add(scores, mask)
  shares = Softmax(masked)
  mixed = MatMul(shares, x)
  sum = Add(x, mixed)
  last_hidden_state = LayerNormalization(sum, gains)
}
"""
SHAPES = {"words": (100, 8), "kinds": (2, 8), "places": (128, 8), "to_queries": (8, 8), "gains": (8,)}


def main() -> None:
    model = onnx.parser.parse_model(GRAPH)
    random = np.random.default_rng(0)
    weights = {name: random.normal(0, 0.5, shape).astype(np.float32) for name, shape in SHAPES.items()}
    for name, array in {**weights, "zero": np.array([0]), "one": np.array([1])}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    onnx.save(model, Path(__file__).with_suffix(".onnx"))


if __name__ == "__main__":
    main()
