"""One step of a GPT-2 with a key/value cache, in the operators that PyTorch's exporter writes for it."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

HEAD_DEPTH = 64


class Step:
    def __init__(self, weights: dict[str, NDArray[Any]]) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.heads = weights["transformer.wte.weight"].shape[1] // HEAD_DEPTH

    def name(self, operand: str | float | list[int] | NDArray[Any]) -> str:
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand, np.float32 if isinstance(operand, float) else None)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def add(self, operator: str, *operands: Any, output: str = "", **attributes: Any) -> str:
        output = output or f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, list(map(self.name, operands)), [output], **attributes))
        return output

    def parameters(self, layer: str) -> list[NDArray[Any]]:
        return [self.weights[f"transformer.{layer}.{part}"] for part in ("weight", "bias")]

    def norm(self, x: str, layer: str) -> str:
        return self.add("LayerNormalization", x, *self.parameters(layer), epsilon=1e-5)

    def dense(self, x: str, layer: str) -> str:
        weights, bias = self.parameters(layer)
        product = self.add("Gemm", self.add("Reshape", x, [-1, len(weights)]), weights, bias)
        return self.add("Reshape", product, [1, 1, -1])

    def gelu(self, x: str) -> str:
        inner = self.add("Add", x, self.add("Mul", self.add("Pow", x, 3.0), 0.044715))
        gate = self.add("Add", self.add("Tanh", self.add("Mul", inner, (2 / np.pi) ** 0.5)), 1.0)
        return self.add("Mul", self.add("Mul", x, 0.5), gate)

    def attention(self, x: str, layer: int, mask: str) -> str:
        parts = [f"{part}{layer}" for part in ("query", "key", "value_")]
        self.nodes.append(helper.make_node("Split", [self.dense(x, f"h.{layer}.attn.c_attn")], parts, axis=2))
        query, *own = (
            self.add(
                "Transpose", self.add("Reshape", part, [1, 1, self.heads, HEAD_DEPTH]), perm=[0, 2, 1, 3]
            )
            for part in parts
        )
        keys, values = (
            self.add("Concat", f"past.{layer}.{kind}", new, axis=2, output=f"present.{layer}.{kind}")
            for kind, new in zip(("key", "value"), own, strict=True)
        )
        scores = self.add("MatMul", query, self.add("Transpose", keys, perm=[0, 1, 3, 2]))
        shares = self.add("Softmax", self.add("Add", self.add("Div", scores, HEAD_DEPTH**0.5), mask), axis=-1)
        mixed = self.add("Transpose", self.add("MatMul", shares, values), perm=[0, 2, 1, 3])
        return self.dense(self.add("Reshape", mixed, [1, 1, -1]), f"h.{layer}.attn.c_proj")


def gpt2_step(weights: dict[str, NDArray[Any]], cached: int) -> onnx.ModelProto:
    s = Step(weights)
    tokens, positions = (weights[f"transformer.{name}.weight"] for name in ("wte", "wpe"))
    x = s.add("Add", s.add("Gather", tokens, "input_ids"), s.add("Gather", positions, "position_ids"))
    seen = s.add("Cast", s.add("Unsqueeze", "attention_mask", [1, 2]), to=TensorProto.FLOAT)
    mask = s.add("Mul", s.add("Sub", 1.0, seen), float(np.finfo(np.float32).min))
    layers = range(sum(name.endswith("ln_1.weight") for name in weights))
    for layer in layers:
        x = s.add("Add", x, s.attention(s.norm(x, f"h.{layer}.ln_1"), layer, mask))
        hidden = s.gelu(s.dense(s.norm(x, f"h.{layer}.ln_2"), f"h.{layer}.mlp.c_fc"))
        x = s.add("Add", x, s.dense(hidden, f"h.{layer}.mlp.c_proj"))
    s.add("MatMul", s.norm(x, "ln_f"), tokens.T, output="logits")

    def caches(stem: str, length: int) -> list[onnx.ValueInfoProto]:
        names = [f"{stem}.{layer}.{kind}" for layer in layers for kind in ("key", "value")]
        return [
            helper.make_tensor_value_info(n, TensorProto.FLOAT, [1, s.heads, length, HEAD_DEPTH])
            for n in names
        ]

    lengths = {"input_ids": 1, "attention_mask": cached + 1, "position_ids": 1}
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, n]) for name, n in lengths.items()]
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, 1, len(tokens)])
    graph = helper.make_graph(
        s.nodes,
        "step",
        inputs + caches("past", cached),
        [logits, *caches("present", cached + 1)],
        s.constants,
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
