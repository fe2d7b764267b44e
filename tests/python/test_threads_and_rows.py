"""--threads and --row-by-row."""

import json

import pytest

from helpers import DIGITS, assert_matches, cases_in, model_in, require, run_case, share_for


def plan_of(ingot, folder, *flags):
    return json.loads(ingot("inspect", model_in(folder), "--json", *flags).stdout)


@pytest.mark.full
@pytest.mark.parametrize("name", ["mobilenet_v2_int8", "yunet_onnx"])
def test_threads_change_no_bit_of_a_real_model(ingot, shared, name, tmp_path):
    folder = shared / "models" / name
    for case in cases_in(folder):
        alone, threaded = (run_case(ingot, case, tmp_path, "--threads", count) for count in "13")
        for (expected, golden), (actual, _) in zip(alone, threaded, strict=True):
            assert actual.tobytes() == expected.tobytes()
            assert_matches(actual, golden, case, share_for(name))
    assert any(
        step["kernel"].endswith("3 threads") for step in plan_of(ingot, folder, "--threads", 3)["steps"]
    )
    if name == "mobilenet_v2_int8":
        assert plan_of(ingot, folder)["arena_bytes"] <= 112 * 112 * 96 * 5 // 4 // 2


def test_a_small_model_stays_on_one_thread(ingot):
    assert "2 threads" in ingot("bench", DIGITS, "--seconds", "0.01", "--threads", "2").stdout
    assert "threads" not in ingot("inspect", DIGITS, "--number-of-threads", "2").stdout


@pytest.mark.full
def test_row_by_row_saves_ram_on_a_board(ingot, shared, tmp_path):
    require("cortex-m4")
    folder, board = shared / "models/vww_int8", ["--target", "cortex-m4"]
    plain, lean = (plan_of(ingot, folder, *board, *flags)["arena_bytes"] for flags in ([], ["--row-by-row"]))
    assert lean < plain
    for actual, golden in run_case(ingot, cases_in(folder)[0], tmp_path, *board, "--row-by-row"):
        assert_matches(actual, golden, folder)


def test_an_export_runs_row_by_row(ingot, tmp_path):
    ingot("export", DIGITS, "-o", tmp_path / "lean", "--no-self-test", "--row-by-row")
    assert "List, ingot::RowByRow>" in (tmp_path / "lean/lean.cpp").read_text()


@pytest.mark.full
def test_the_table_of_steps_wraps_a_pipeline(ingot, shared):
    words = ["inspect", model_in(shared / "models/vww_int8"), "--row-by-row"]
    steps, table = json.loads(ingot(*words, "--json").stdout)["steps"], ingot(*words).stdout
    assert all(f"{layer['name']} ({layer['type']})" in table for step in steps for layer in step["layers"])
    assert any(line.lstrip().startswith("+ ") for line in table.splitlines())


def test_a_board_has_no_threads(ingot):
    require("cortex-m4")
    refusal = ingot.refusal("run", DIGITS, "--threads", "2", "--target", "cortex-m4", status=2)
    assert "--threads needs Linux" in refusal
