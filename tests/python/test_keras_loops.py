"""Keras's recurrent layers arrive as WHILE loops, and run at any length."""

import numpy as np
import pytest

from batches import BACKENDS, Trial, check_trials
from helpers import check_model, in_parallel, report_of, require
from keras_loops import expected_of, gate, loop_of, split, tanh
from tflite_builder import Builder

DEPTH, UNITS = 3, 5
rng = np.random.default_rng(0)


def reals(*shape):
    return rng.uniform(-0.5, 0.5, shape).astype(np.float32)


W, R, BIAS = reals(DEPTH, 4 * UNITS), reals(UNITS, 4 * UNITS), reals(2, 4 * UNITS)


def gates(count, first=0):
    return np.s_[..., first * UNITS : (first + count) * UNITS]


def lstm_cell(x, _, h, c):
    taken, kept, candidate, out = split(x @ W + h @ R + BIAS[0], 4)
    c = gate(kept) * c + gate(taken) * tanh(candidate)
    return gate(out) * tanh(c), c


def reordered_lstm_cell(x, _, h, c):
    candidate, out, kept, taken = split(h @ R + (x @ W + BIAS[0]), 4)
    c = tanh(candidate) * gate(taken) + c * gate(kept)
    return tanh(c) * gate(out), c


def gru_cell(x, _, h):
    own, past = split(x @ W[gates(3)] + BIAS[0][gates(3)], 3), split(h @ R[gates(3)] + BIAS[1][gates(3)], 3)
    update, reset = gate(own[0] + past[0]), gate(own[1] + past[1])
    return (update * h + (1 - update) * tanh(own[2] + reset * past[2]),)


def resetting_gru_cell(x, _, h):
    own, past = split(x @ W[gates(3)] + BIAS[0][gates(3)], 3), split(h @ R[gates(2)], 2)
    update, reset = gate(own[0] + past[0]), gate(own[1] + past[1])
    return (update * h + (1 - update) * tanh(own[2] + (reset * h) @ R[gates(1, 2)]),)


def rnn_cell(x, _, h):
    return (tanh(x @ W[gates(1)] + h @ R[gates(1)]),)


def lstm_that_gives_its_old_cell(x, _, h, c):
    taken, kept, candidate, out = split(x @ W + h @ R, 4)
    return gate(out) * tanh(c), gate(kept) * c + gate(taken) * tanh(candidate)


def cell_that_reads_the_time(x, time, h):
    return (tanh(x @ W[gates(1)] + h @ R[gates(1)] + tanh(time)),)


CELLS = {
    lstm_cell: (2, "Lstm"),
    reordered_lstm_cell: (2, "Lstm"),
    gru_cell: (1, "Gru"),
    resetting_gru_cell: (1, "Gru"),
    rnn_cell: (1, "Rnn"),
    lstm_that_gives_its_old_cell: (2, "Scan"),
    cell_that_reads_the_time: (1, "Scan"),
}


def model_of(folder, cell, steps, **options):
    folder.mkdir(exist_ok=True)
    b, outputs = loop_of(cell, [steps, 1, DEPTH], [np.zeros((1, UNITS))] * CELLS[cell][0], **options)
    return b.write(folder, outputs[0])


def test_long_loops_are_right(ingot, tmp_path):
    def case_of(cell):
        def case():
            x, states = reals(300, 2, DEPTH), list(reals(CELLS[cell][0], 2, UNITS))
            b, outputs = loop_of(cell, x.shape, states)
            return Trial(b, dict(zip(outputs, expected_of(cell, x, states), strict=True)), [x])

        case.__name__ = cell.__name__
        return case

    check_trials(ingot, tmp_path, map(case_of, CELLS), BACKENDS)


@pytest.mark.parametrize("cell", CELLS)
def test_a_loop_is_one_layer_at_any_length(ingot, tmp_path, cell):
    for steps in (10, 2000):
        plan = report_of(ingot, "inspect", model_of(tmp_path, cell, steps))
        assert [step["layers"][0]["type"] for step in plan["steps"]] == [CELLS[cell][1]]
        assert plan["weight_bytes"] < 4000


def test_a_loop_that_stops_early_is_unrolled_up_to_a_limit_that_is_named(ingot, tmp_path):
    assert "Lstm" not in ingot("inspect", model_of(tmp_path, lstm_cell, 4, rounds=3)).stdout
    message = ingot.refusal("inspect", model_of(tmp_path, lstm_cell, 200, rounds=199))
    assert "unrolled up to 1024 layers" in message
    assert "--tie" in message


def test_the_converters_own_files(ingot, shared, tmp_path):
    folders = sorted((shared / "cases/recurrent").iterdir())
    assert len(folders) >= 4
    in_parallel(lambda folder: check_model(ingot, folder, "CpuAcc,CpuRef", tmp_path), folders)


@pytest.mark.full
def test_a_loop_costs_what_the_fused_operator_does(ingot, tmp_path):
    require("cortex-m4")
    b = Builder()
    inputs = [
        b.input([1, 100, DEPTH]),
        *(b.constant(rows) for m in (W, R) for rows in np.split(m.T, 4)),
        -1,
        -1,
        -1,
    ]
    inputs += [
        *map(b.constant, np.split(BIAS[0], 4)),
        -1,
        -1,
        *(b.tensor([1, UNITS], variable=True) for _ in "hc"),
    ]
    y = b.operator("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, [b.tensor([])], "SequenceLstm", activation=4)
    fused, loop = (
        report_of(ingot, "bench", model, "--target", "cortex-m4")["instructions"]
        for model in (b.write(tmp_path, y), model_of(tmp_path / "loop", lstm_cell, 100))
    )
    assert loop < 1.1 * fused
