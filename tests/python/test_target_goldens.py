"""Real models on the Arm targets, through `ingot run --target`."""

import pytest

from helpers import MLPERF_TINY, TOOLS_OF_TARGET, check_model, in_parallel, require


@pytest.mark.full
@pytest.mark.parametrize("name", MLPERF_TINY)
def test_every_target_gives_the_goldens(ingot, shared, name, tmp_path):
    for target in TOOLS_OF_TARGET:
        require(target)
    folder = shared / "models" / name
    in_parallel(lambda target: check_model(ingot, folder, "CpuAcc,CpuRef", tmp_path, target), TOOLS_OF_TARGET)


def test_keyword_spotting_on_a_cortex_m4(ingot, shared, tmp_path):
    require("cortex-m4")
    check_model(ingot, shared / "models/kws_int8", "CpuAcc,CpuRef", tmp_path, "cortex-m4")


def test_weights_that_cannot_fit_are_refused_before_any_build(fresh_ingot, shared):
    require("cortex-m4")
    model = shared / "models/mobilenet_v2_f32/model.tflite"
    message = fresh_ingot.refusal("bench", model, "--target", "cortex-m4")
    assert "does not fit the flash of cortex-m4's board, mps2-an386: it needs at least 9," in message
    assert "compiling" not in message
