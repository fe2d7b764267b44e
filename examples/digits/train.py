"""Trains the digit classifier and writes digits.tflite, and a .npy input for each drawing.

Needs tensorflow-cpu 2.19 and scikit-learn. The data is scikit-learn's copy of "Optical Recognition
of Handwritten Digits" by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0).
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

HERE = Path(__file__).parent
INK = {".": 0.0, "+": 0.5, "#": 1.0}

Images = NDArray[np.float32]


def build() -> Any:
    layers = tf.keras.layers
    image = layers.Input((8, 8, 1), batch_size=None, name="image")
    x = layers.Conv2D(16, 3, padding="same", activation="relu")(image)
    x = layers.DepthwiseConv2D(3, padding="same", activation="relu")(x)
    x = layers.Conv2D(24, 1, activation="relu")(x)
    x = layers.Flatten()(layers.MaxPooling2D()(x))
    return tf.keras.Model(image, layers.Dense(10, activation="softmax")(layers.Dropout(0.3)(x)))


def convert(model: Any, images: Images) -> bytes:
    """Int8 inside, with float at both ends."""

    def samples() -> Iterator[list[Images]]:
        yield from ([image[None]] for image in images[:500])

    function = tf.function(lambda image: tf.identity(model(image), name="probabilities"))
    graph = function.get_concrete_function(tf.TensorSpec((1, 8, 8, 1), name="image"))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([graph])
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = samples
    return bytes(converter.convert())


def classify(model: bytes, images: Images) -> Images:
    """With TFLite's reference kernels, whose bits ingot must give."""
    reference = tf.lite.experimental.OpResolverType.BUILTIN_REF
    interpreter = tf.lite.Interpreter(model_content=model, experimental_op_resolver_type=reference)
    interpreter.allocate_tensors()
    rows = []
    for image in images:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], image[None])
        interpreter.invoke()
        rows.append(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))
    return np.concatenate(rows)


def main() -> None:
    tf.keras.utils.set_random_seed(1)
    tf.config.experimental.enable_op_determinism()
    digits = load_digits()
    images = (digits.images[..., None] / 16).astype(np.float32)
    train, test, train_labels, test_labels = train_test_split(
        images, digits.target, test_size=0.2, random_state=1, stratify=digits.target
    )
    # Drawings are not always centred, so the network also sees each digit a pixel to either side.
    shifted = np.concatenate([np.roll(train, shift, axis=2) for shift in (-1, 0, 1)])
    model = build()
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(shifted, np.tile(train_labels, 3), epochs=25, verbose=0)

    converted = convert(model, train)
    (HERE / "digits.tflite").write_bytes(converted)
    correct = int((classify(converted, test).argmax(axis=1) == test_labels).sum())
    print(f"{correct} of {len(test)} held-out digits are classified correctly")

    for drawing in sorted((HERE / "drawings").glob("*.txt")):
        pixels = [INK[mark] for mark in drawing.read_text() if mark in INK]
        image = np.array(pixels, np.float32).reshape(1, 8, 8, 1)
        np.save(drawing.with_suffix(".npy"), image)
        np.save(drawing.with_suffix(".expected.npy"), classify(converted, image))


if __name__ == "__main__":
    main()
