"""Fetches published transformers, and writes them as compare.py takes them, with ONNX Runtime's outputs."""

import argparse
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.tools.onnx_model_utils import make_dim_param_fixed
from safetensors.numpy import load_file

from gpt2_step import gpt2_step

TOKENS = 128
CACHED_TOKENS = 512
CASES = ["cnn_dynamic", "cnn_qdq_u8_perchannel"]


def fetch(repository: str, file: str, **sizes: int) -> onnx.ModelProto:
    """Only the first output stays, and every engine is told the sizes."""
    model = onnx.load(hf_hub_download(repository, f"onnx/{file}.onnx"))
    del model.graph.output[1:]
    for name, size in sizes.items():
        make_dim_param_fixed(model.graph, name, size)
    return model


def minilm(file: str = "model") -> onnx.ModelProto:
    return fetch("Xenova/all-MiniLM-L6-v2", file, batch_size=1, sequence_length=TOKENS)


def minilm_4_bit() -> onnx.ModelProto:
    quantizer = MatMulNBitsQuantizer(minilm(), block_size=32, is_symmetric=True)
    quantizer.process()
    model: onnx.ModelProto = quantizer.model.model
    return model


def whisper_encoder() -> onnx.ModelProto:
    sizes = {"batch_size": 1, "feature_size": 80, "encoder_sequence_length": 3000}
    return fetch("Xenova/whisper-tiny", "encoder_model", **sizes)


def distilgpt2_step() -> onnx.ModelProto:
    return gpt2_step(load_file(hf_hub_download("distilbert/distilgpt2", "model.safetensors")), CACHED_TOKENS)


MODELS: dict[str, Callable[[], onnx.ModelProto]] = {
    "minilm_f32": minilm,
    "minilm_int8": lambda: minilm("model_quantized"),
    "minilm_4_bit": minilm_4_bit,
    "whisper_tiny_encoder": whisper_encoder,
    "distilgpt2_step": distilgpt2_step,
}


def sample(name: str, shape: list[int], random: np.random.Generator) -> NDArray[Any]:
    if name == "input_ids":
        return random.integers(1000, 20000, shape)
    if name in ("attention_mask", "token_type_ids"):
        return np.full(shape, name == "attention_mask", np.int64)
    if name == "position_ids":
        return np.full(shape, CACHED_TOKENS, np.int64)
    return random.normal(0, 0.5, shape).astype(np.float32)


def write(model: onnx.ModelProto, folder: Path) -> None:
    (folder / "case0").mkdir(parents=True, exist_ok=True)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    random = np.random.default_rng(0)
    inputs = {port.name: sample(port.name, port.shape, random) for port in session.get_inputs()}
    for stem, arrays in (("input", inputs.values()), ("output", session.run(None, inputs))):
        for index, array in enumerate(arrays):
            np.save(folder / f"case0/{stem}{index}.npy", array)
    onnx.save(model, folder / "model.onnx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="models that are already in it stay")
    parser.add_argument("--shared", type=Path, required=True, help="holds cases/modern/")
    options = parser.parse_args()
    for name in CASES:
        shutil.copytree(options.shared / "cases/modern" / name, options.folder / name, dirs_exist_ok=True)
    for name, make in MODELS.items():
        if not (options.folder / name / "model.onnx").exists():
            write(make(), options.folder / name)


if __name__ == "__main__":
    main()
