"""`run --tolerance` turns a comparison into an exit status."""

import numpy as np
import pytest

from helpers import DIGITS
from tflite_builder import dense_model


@pytest.fixture
def check(ingot, tmp_path):
    """Runs a model whose output is 21, 43, against a file of other values."""
    model = dense_model(tmp_path, [[1, 2], [3, 4]])
    (tmp_path / "x.txt").write_text("1 10")

    def run(expected, *flags, status):
        np.save(tmp_path / "y.npy", np.array(expected, np.float32))
        return ingot("run", model, "-d", tmp_path / "x.txt", "-C", tmp_path / "y.npy", *flags, status=status)

    return run


@pytest.mark.parametrize(
    ("expected", "tolerance", "status"),
    [
        ([21, 43], "0", 0),
        ([21, 48], "5", 0),
        ([21, 48], "4.99", 1),
        ([21, 50], "14%", 0),
        ([21, 50], "13.9%", 1),
        ([21, np.nan], "1e30", 1),
        ([21, np.inf], "1000%", 1),
    ],
)
def test_an_error_past_the_tolerance_fails(check, expected, tolerance, status):
    result = check(expected, "--tolerance", tolerance, status=status)
    assert ("the tolerance was exceeded" in result.stderr) == (status == 1)


def test_a_failure_names_the_output_and_still_writes_it(check, tmp_path):
    errors = check([26, 43], "--tolerance", "1", "-w", tmp_path / "out.npy", status=1).stderr
    assert "output 'y'" in errors
    assert "largest error: 5 at element 0" in errors
    assert np.load(tmp_path / "out.npy").tolist() == [[21, 43]]
    check([26, 43], status=0)


@pytest.mark.parametrize("tolerance", ["-1", "nan", "inf", "%", "0,5", "1%%", ""])
def test_a_tolerance_must_be_a_number(check, tolerance):
    assert "--tolerance" in check([21, 43], "--tolerance", tolerance, status=2).stderr


def test_a_tolerance_never_passes_unchecked(ingot, check, tmp_path):
    assert "give -C or -B" in ingot.refusal("run", DIGITS, "--tolerance", "1", status=2)
    errors = check([21, 43], "-C", tmp_path / "y.npy", "--tolerance", "1", status=2).stderr
    assert "would leave some unchecked" in errors


@pytest.mark.full
def test_it_also_judges_a_second_backend(ingot, tmp_path):
    rng = np.random.default_rng(0)
    np.save(tmp_path / "x.npy", rng.normal(size=500))
    model = dense_model(tmp_path, rng.normal(size=(3, 500)))
    words = ["run", model, "-d", tmp_path / "x.npy", "-B", "CpuRef", "--tolerance"]
    ingot(*words, "0.01%")
    # The kernels sum floats in another order.
    assert "Against CpuRef" in ingot(*words, "0", status=1).stderr
