"""--ram-limit and --fast-ram."""

import re

import pytest

from helpers import assert_matches, model_in, report_of, run_case


@pytest.fixture
def vww(shared):
    return model_in(shared / "models/vww_int8")


def plan_of(ingot, model, *flags):
    return report_of(ingot, "inspect", model, "--target", "cortex-m4", *flags)


def test_a_limit_chooses_rows_only_if_it_must(ingot, vww):
    usual, lean = (plan_of(ingot, vww, *flags)["arena_bytes"] for flags in ([], ["--row-by-row"]))
    assert plan_of(ingot, vww, "--ram-limit", usual)["arena_bytes"] == usual
    assert plan_of(ingot, vww, "--ram-limit", usual - 1)["arena_bytes"] == lean
    message = ingot.refusal("inspect", vww, "--target", "cortex-m4", "--ram-limit", "40K")
    assert f"needs {lean:,} bytes" in message
    assert "with --reuse-inputs it needs" in message
    assert "QAsymmS8[1,96,96,3]: 27,648 bytes" in message
    alive = [int(count.replace(",", "")) for count in re.findall(r": ([\d,]+) bytes$", message, re.M)]
    assert 0.9 * lean < sum(alive) <= lean


def test_the_state_counts_and_every_subcommand_checks(ingot, shared, tmp_path):
    model = model_in(shared / "models/dtln_int8")
    for words in (["run"], ["bench"], ["build", "-o", tmp_path / "x"], ["export", "-o", tmp_path / "x"]):
        assert "the state: " in ingot.refusal(*words, model, "--ram-limit", 100)
    assert not list(tmp_path.iterdir())
    assert "--ram-limit" in ingot.refusal("inspect", model, "--ram-limit", "much", status=2)


def test_a_model_that_was_fitted_gives_the_same_bits(ingot, shared, tmp_path):
    folder = shared / "models/resnet8_int8"
    lean = report_of(ingot, "inspect", model_in(folder), "--row-by-row")["arena_bytes"]
    for actual, golden in run_case(ingot, folder / "case0", tmp_path, "--ram-limit", lean):
        assert_matches(actual, golden, "fitted")


def test_fast_ram_takes_the_scratch_first_and_everything_if_it_can(ingot, vww):
    whole = plan_of(ingot, vww)
    most = max(step["scratch_bytes"] for step in whole["steps"])
    small = plan_of(ingot, vww, "--fast-ram", most + 8)["in_fast_ram"]
    assert "scratch 2" in small
    assert "conv0" not in small
    assert plan_of(ingot, vww, "--fast-ram", whole["arena_bytes"])["arena_bytes"] == 0
