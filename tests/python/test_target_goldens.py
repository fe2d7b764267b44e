"""Real models on the other targets, through `ingot run --target`."""

import pytest

from helpers import (
    BOARDS,
    MLPERF_TINY,
    TOOLS_OF_TARGET,
    check_model,
    in_parallel,
    model_in,
    report_of,
    require,
)

FAMILIES = """
    arg_max_last_axis_int8 batch_matmul_adj_y_broadcast_int8 conv2d_3x3_same_relu_int16x8
    conv2d_3x3_wide_hybrid conv2d_stride2_same_relu6_uint8 detection_postprocess_fast_nms_f32
    floor_div_mod_int32 gather_nd_slices_int8 layer_norm_composed_f32 less_broadcast_int8
    mirror_pad_reflect_f32 prelu_per_channel_f32 resize_bilinear_half_pixel_int8 resource_variable_ring_f32
    sequence_lstm_batch_major_int8 sequence_lstm_projection_layer_norm_f32 sin_f32
    strided_slice_negative_stride_int8 sum_axes_0_2_int8 svdf_rank2_int8 tanh_int16x8
    transpose_conv_3x3_stride2_same_int8 while_counted_loop_f32
""".split()  # noqa: SIM905
OTHER_KINDS = ["mnist_onnx"]
BESIDE_INT8 = """
    dtln_int8 mnist_lstm_int8 kws_int16x8 keyword_svdf_int8 mobilenet_v1_025_128_uint8 kws_hybrid
    wakeword_vad_int8
""".split()  # noqa: SIM905


@pytest.mark.full
@pytest.mark.parametrize("name", MLPERF_TINY)
def test_every_target_gives_the_goldens(ingot, shared, name, tmp_path):
    for target in TOOLS_OF_TARGET:
        require(target)
    folder = shared / "models" / name
    in_parallel(lambda target: check_model(ingot, folder, "CpuAcc,CpuRef", tmp_path, target), TOOLS_OF_TARGET)


@pytest.mark.full
@pytest.mark.parametrize("target", ["aarch64-dotprod", "armv7", "cortex-m4", "cortex-m55", "rv32imc"])
def test_a_sample_of_every_family_of_operators(ingot, shared, target, tmp_path):
    require(target)
    folders = [shared / "ops" / name for name in FAMILIES] + [
        shared / "models" / name for name in OTHER_KINDS
    ]
    in_parallel(lambda folder: check_model(ingot, folder, "CpuAcc,CpuRef", tmp_path, target), folders)


@pytest.mark.full
@pytest.mark.parametrize("target", BOARDS)
def test_recurrent_int16_and_uint8_models_leave_nothing_to_cpu_ref(ingot, shared, target, tmp_path):
    require(target)
    folders = [shared / "models" / name for name in BESIDE_INT8] + [
        shared / "cases/recurrent" / name for name in ("keras3_stacked_lstm_while", "prelu_16x8")
    ]
    in_parallel(lambda folder: check_model(ingot, folder, "CpuAcc", tmp_path, target), folders)


def test_hybrid_weights_stay_narrow_in_flash(ingot, shared):
    model = model_in(shared / "models/kws_hybrid")
    assert report_of(ingot, "inspect", model, "--target", "cortex-m4")["weight_bytes"] < model.stat().st_size


def test_keyword_spotting_on_a_cortex_m4(ingot, shared, tmp_path):
    require("cortex-m4")
    check_model(ingot, shared / "models/kws_int8", "CpuAcc,CpuRef", tmp_path, "cortex-m4")


def test_weights_that_cannot_fit_are_refused_before_any_build(fresh_ingot, shared):
    require("cortex-m4")
    model = shared / "models/mobilenet_v2_f32/model.tflite"
    message = fresh_ingot.refusal("bench", model, "--target", "cortex-m4")
    assert "does not fit the flash of cortex-m4's board, mps2-an386: it needs at least 9," in message
    assert "compiling" not in message
