"""The signal operators of each format, against TFLite Micro, LiteRT and NumPy."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest

from batches import BACKENDS, Batch, Trial, check_trials, in_batches
from helpers import assert_matches, in_parallel, numbered, output_of
from onnx_builder import OnnxBuilder
from tflite_builder import ELEMENTS, Builder

rng = np.random.default_rng(0)
STEPS = 12


def noise(dims, dtype):
    """Each step of integers has another loudness, and the first has only extremes."""
    shape = (STEPS, *dims)
    if dtype == "float32":
        return rng.normal(0, 1, shape).astype(dtype)
    limits = np.iinfo(dtype)
    values = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    shifts = (np.arange(STEPS) * limits.bits // STEPS).astype(dtype).reshape(-1, *[1] * len(dims))
    values[0] = rng.choice(np.array([limits.min, limits.max], dtype), dims)
    return values >> shifts


def one(name, given, *results, constants=(), **options):
    """A model of one operator. Each tensor is its shape and its type."""

    def build(b):
        inputs = [b.input(dims, dtype=dtype) for dims, dtype in given]
        outputs = [b.tensor(*result) for result in results]
        b.custom(name, inputs + [b.constant(values, "int16") for values in constants], outputs, **options)
        return outputs

    return build


def transforms():
    for dtype in ("int16", "int32", "float32"):
        for length in (8, 60, 100, 256):
            values, bins, kind = ([2, length], dtype), ([2, length + 2], dtype), ELEMENTS[dtype]
            yield (
                f"rfft_{dtype}_{length}",
                one("SignalRfft", [([2, length - 3], dtype)], bins, T=kind, fft_length=length),
            )
            yield f"irfft_{dtype}_{length}", one("SignalIrfft", [bins], values, T=kind, fft_length=length)


def root(b):
    outputs = [b.tensor([99], "uint32")]
    b.custom("SignalFilterBankSquareRoot", [b.input([99], dtype="uint64"), b.constant(3, "int32")], outputs)
    return outputs


def buffers(b, cycles):
    scaled = {"dtype": "int8", "scales": [0.1], "zero_point": -3}
    x = b.input([1, 1, 2, 3], **scaled)
    for slots in (3, 2):
        window = b.tensor([1, slots, 2, 3], variable=True, **scaled)
        b.custom("CIRCULAR_BUFFER", [x], [window], cycles_max=cycles)
        pool = {"padding": 1, "stride_x": 1, "stride_y": 1, "width": 1, "height": slots}
        x = b.operator("AVERAGE_POOL_2D", [window], [b.tensor([1, 1, 2, 3], **scaled)], "Pool", **pool)
    return [x]


CHANNELS, SAMPLES, VALID = ([9], "uint32"), ([2, 12], "int16"), ([], "bool")
SMOOTHING = {"smoothing": 409, "one_minus_smoothing": 15975, "alternate_smoothing": 983, "num_channels": 9}
SMOOTHING |= {"alternate_one_minus_smoothing": 15401, "min_signal_remaining": 819, "smoothing_bits": 10}
SMOOTHING |= {"spectral_subtraction_bits": 14}
BANDS = [*rng.integers(0, 32767, (2, 20)), [0, 3, 3, 9], [0, 4, 4, 11], [4, 0, 7, 9]]
CASES = dict(transforms()) | {
    "window": one("SignalWindow", [SAMPLES], SAMPLES, constants=[noise([12], "int16")[1]], shift=12),
    "scale": one("SignalFftAutoScale", [([37], "int16")], ([37], "int16"), ([], "int32")),
    "energy": one("SignalEnergy", [([18], "int16")], CHANNELS, start_index=0, end_index=9),
    "bank": one("SignalFilterBank", [([18], "uint32")], ([3], "uint64"), constants=BANDS, num_channels=3),
    "root": root,
    "noise": one(
        "SignalFilterBankSpectralSubtraction", [CHANNELS], CHANNELS, CHANNELS, clamping=False, **SMOOTHING
    ),
    "clamped": one(
        "SignalFilterBankSpectralSubtraction", [CHANNELS], CHANNELS, CHANNELS, clamping=True, **SMOOTHING
    ),
    "pcan": one(
        "SignalPCAN",
        [([99], "uint32")] * 2,
        ([99], "uint32"),
        constants=[noise([125], "int16")[1]],
        snr_shift=6,
    ),
    "log": one(
        "SignalFilterBankLog",
        [([999], "uint32")],
        ([999], "int16"),
        output_scale=1600,
        input_correction_bits=2,
    ),
    "delay": one("SignalDelay", [SAMPLES], SAMPLES, delay_length=17),
    "prefilled": one(
        "SignalFramer", [SAMPLES], ([2, 3, 11], "int16"), VALID, frame_size=11, frame_step=4, prefill=True
    ),
    "waiting": one(
        "SignalFramer", [SAMPLES], ([2, 2, 27], "int16"), VALID, frame_size=27, frame_step=6, prefill=False
    ),
    "stacked": one(
        "SignalStacker",
        [([5], "int16")],
        ([30], "int16"),
        VALID,
        num_channels=5,
        stacker_left_context=3,
        stacker_right_context=2,
        stacker_step=2,
    ),
    "overlap": one("SignalOverlapAdd", [([2, 3, 10], "int16")], SAMPLES, T=7, frame_step=4),
    "overlap_float": one("SignalOverlapAdd", [([3, 10], "float32")], ([12], "float32"), T=0, frame_step=4),
    "buffers": partial(buffers, cycles=1),
    "strided_buffers": partial(buffers, cycles=2),
}


def compare_with(script, cases, ingot, peers, root_folder):
    names = {code: name for name, code in ELEMENTS.items()}
    for name, build in cases.items():
        (folder := root_folder / name).mkdir()
        b = Builder()
        ingot("compile", b.write(folder, *build(b)), "-o", root_folder / f"case_{name}.hpp")
        for index, tensor in enumerate(b.graph["tensors"][i] for i in b.graph["inputs"]):
            np.save(folder / f"input{index}.npy", noise(tensor["dims"], names[tensor["element"]]))
    output_of(peers, Path(__file__).with_name(script), *(root_folder / name for name in cases))

    def check(some):
        batch = Batch(root_folder, [f"case_{name}" for name in some], "-O0")
        for name in some:
            inputs, goldens = (
                list(map(np.load, numbered(root_folder / name, stem))) for stem in ("input", "output")
            )
            goldens = [g.view("float32").reshape(*g.shape, 2) if g.dtype.kind == "c" else g for g in goldens]
            # TFLite Micro leaves the other outputs undefined.
            valid = goldens[1].ravel() if goldens[-1].dtype == bool else slice(None)
            if name == "strided_buffers":
                valid = slice(3, None, 4)
            for backend in BACKENDS:
                for actual, golden in zip(
                    batch.run(f"case_{name}", backend, inputs, goldens), goldens, strict=True
                ):
                    steps = slice(None) if golden.dtype == bool else valid
                    assert golden[steps].any()
                    assert_matches(actual[steps], golden[steps], (name, backend), 1e-5)
                    if name == "strided_buffers":
                        assert (actual[4:7] == actual[3]).all()

    in_parallel(check, in_batches(list(cases), 21))


def test_tflite_micros_operators_give_its_bits(ingot, peers, tmp_path):
    compare_with("micro.py", CASES, ingot, peers, tmp_path)


def spectrum(b, lengths):
    bins = [2, lengths[0], lengths[1] // 2 + 1]
    return b.operator(
        "RFFT2D", [b.input([2, 3, 12]), b.constant(lengths, "int32")], [b.tensor(bins, "complex64")]
    )


def parts(b):
    x = spectrum(b, [4, 16])
    turns = b.constant(np.exp(1j * np.arange(9)), "complex64")
    x = b.operator("MUL", [x, turns], [b.tensor([2, 4, 9], "complex64")], "Mul")
    x = b.operator("RESHAPE", [x, b.constant([8, 9], "int32")], [b.tensor([8, 9], "complex64")])
    return [b.operator(name, [x], [b.tensor([8, 9])]) for name in ("REAL", "IMAG", "COMPLEX_ABS")]


def test_complex_tensors_give_the_results_of_litert(ingot, peers, tmp_path):
    compare_with(
        "litert.py", {"parts": parts, "whole": lambda b: [spectrum(b, [1, 8])]}, ingot, peers, tmp_path
    )


def pairs(numbers):
    return np.stack([numbers.real, numbers.imag], -1).astype(np.float32)


def onnx_transforms():
    b, expected = OnnxBuilder(), {}
    real, both = (rng.normal(0, 1, (2, 20, 3, count)).astype(np.float32) for count in (1, 2))
    x, z, numbers = b.input(real.shape), b.input(both.shape), both[..., 0] + 1j * both[..., 1]
    for n in (7, 14, 15, 24):
        length = np.int64(n)
        expected[b("DFT", x, length, onesided=1)] = pairs(np.fft.rfft(real[..., 0], n, 1))
        expected[b("DFT", x, length)] = pairs(np.fft.fft(real[..., 0], n, 1))
        expected[b("DFT", z, length, inverse=1, axis=2)] = pairs(np.fft.ifft(numbers, n, 2))
        expected[b("DFT", z, length, inverse=1, onesided=1)] = pairs(np.fft.irfft(numbers, n, 1))[..., :1]
    signal = real.reshape(2, 60, 1)
    window = np.hanning(12).astype(np.float32)
    frames = np.stack([signal[:, at : at + 12, 0] * window for at in range(0, 49, 9)], 1)
    expected[b("STFT", b("Reshape", x, [2, 60, 1]), np.int64(9), window)] = pairs(np.fft.rfft(frames))
    b.write = partial(b.write, opset=17)
    return Trial(b, expected, [real, both])


def test_onnx_transforms_of_any_length(ingot, tmp_path):
    check_trials(ingot, tmp_path, [onnx_transforms], BACKENDS)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (one("SignalRfft", [([14], "int16")], ([16], "int16"), T=7, fft_length=14), "product of 2, 3 and 5"),
        (one("SignalWindow", [SAMPLES], SAMPLES, constants=[[1] * 12]), "shift is missing"),
        (
            one("SignalFilterBank", [([17], "uint32")], ([3], "uint64"), constants=BANDS, num_channels=3),
            "lies outside",
        ),
        (
            lambda b: [b.operator("EXP", [spectrum(b, [1, 8])], [b.tensor([2, 1, 5], "complex64")])],
            "complex64",
        ),
        (
            lambda b: [b.operator("DIV", [b.input([2], dtype="uint32")] * 2, [b.tensor([2], "uint32")])],
            "uint32_t",
        ),
    ],
)
def test_a_form_that_cannot_run_names_its_cause(ingot, tmp_path, build, cause):
    b = Builder()
    assert cause in ingot.refusal("inspect", b.write(tmp_path, *build(b)))
