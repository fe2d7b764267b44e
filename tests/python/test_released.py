"""What earlier releases wrote keeps working."""

import json

import numpy as np
import pytest

from helpers import (
    assert_matches,
    cases_in,
    compile_cpp,
    in_parallel,
    numbered,
    output_of,
    run_case,
    share_for,
)


@pytest.fixture(scope="module")
def releases(shared):
    found = [path for path in (shared / "released").iterdir() if path.is_dir()]
    assert found
    return found


@pytest.mark.full
def test_weight_files_give_their_outputs(ingot, shared, releases, tmp_path):
    def check(file):
        case = cases_in(shared / "models" / file.parent.name)[0]
        pairs = run_case(ingot, case, tmp_path, "--weights", file)
        for (actual, _), golden in zip(pairs, numbered(file.parent, "output"), strict=True):
            assert_matches(actual, np.load(golden), file, share_for(file.parent.name))

    in_parallel(check, [file for release in releases for file in release.glob("*/retrained.weights")])


@pytest.mark.full
def test_a_program_from_the_manual_builds_on_its_old_headers(releases, tmp_path):
    for release in releases:
        (tmp_path / "program.cpp").write_text((release / "program.cpp").read_text())
        compile_cpp(tmp_path / "program.cpp", f"-I{release}", "-O1", "-march=native", "-pthread")
        printed = output_of(tmp_path / "program", release / "kws_int8/retrained.weights")
        assert printed == (release / "program.txt").read_text()


def test_captures_open(ingot, releases):
    for capture in (file for release in releases for file in release.glob("*/profile.capture")):
        report = ingot("timeline", capture, "--format", "json").stdout
        assert json.loads(report) == json.loads(capture.with_suffix(".json").read_text())
