"""Generated headers with embedded weights, on both backends, many to a translation unit."""

import subprocess

import numpy as np
import pytest

from helpers import assert_matches, compile_cpp, in_parallel, index_of, numbered

SUPPORTED_NAMES = """
    ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEQUANTIZE ELU EXPAND_DIMS FULLY_CONNECTED
    GELU HARD_SWISH LEAKY_RELU LOCAL_RESPONSE_NORMALIZATION LOGISTIC MAX_POOL_2D MEAN MUL PAD PADV2 QUANTIZE
    RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 RESHAPE RSQRT SOFTMAX SPLIT SQUEEZE SUB TANH
"""
SUPPORTED = set(SUPPORTED_NAMES.split())
BATCH = 30

RUNNER = """
#include <ingot/ingot.hpp>
#include <cstdio>
#include <cstring>

template <class Model, class... Backend>
int serve() {
  using Net = ingot::Network<Model, ingot::Backends<Backend...>>;
  static Net net;
  bool whole = true;
  [&]<int... I>(std::integer_sequence<int, I...>) {
    const auto read = [](auto tensor) { return std::fread(tensor.data(), tensor.size_bytes(), 1, stdin); };
    whole = (read(net.template input<I>()) && ...);
  }(std::make_integer_sequence<int, Net::input_count>{});
  net.run();
  [&]<int... I>(std::integer_sequence<int, I...>) {
    (std::fwrite(net.template output<I>().data(), Net::template output_info<I>.bytes(), 1, stdout), ...);
  }(std::make_integer_sequence<int, Net::output_count>{});
  return whole ? 0 : 1;
}

template <class Model>
int serve(const char* backend) {
  using namespace ingot;
  return std::strcmp(backend, "CpuAcc") == 0 ? serve<Model, CpuAcc, CpuRef>() : serve<Model, CpuRef>();
}
"""


def is_supported(row):
    operators = set(row["operators"].split())
    converts = operators <= {"QUANTIZE", "DEQUANTIZE"}
    return operators <= SUPPORTED and (converts or row["name"].endswith(("_f32", "_int8", "_f16")))


def check_case(program, folder, case, backend):
    data = b"".join(np.load(path).tobytes() for path in numbered(case, "input"))
    words = [program, folder.name, backend]
    rest = subprocess.run(words, input=data, capture_output=True, check=True).stdout
    for path in numbered(case, "output"):
        golden = np.load(path)
        actual = np.frombuffer(rest[: golden.nbytes], golden.dtype).reshape(golden.shape)
        assert_matches(actual, golden, (path, backend), exact=folder.name.startswith("dequantize"))
        rest = rest[golden.nbytes :]
    assert not rest


def check_batch(ingot, folders, scratch):
    includes, calls = "", ""
    for folder in folders:
        ingot("compile", folder / "model.tflite", "-o", scratch / f"{folder.name}.hpp")
        includes += f'#include "{folder.name}.hpp"\n'
        calls += f'if (!std::strcmp(argv[1], "{folder.name}")) return serve<{folder.name}::Model>(argv[2]);\n'
    source = scratch / f"{folders[0].name}.cpp"
    source.write_text(f"{includes}{RUNNER}int main(int, char** argv) {{\n{calls}return 1;\n}}\n")
    compile_cpp(source, "-O2", "-march=native", "-Wall", "-Wextra", "-Wpedantic", "-Werror")
    for folder in folders:
        cases = sorted(folder.glob("case*"))
        assert cases
        for case in cases:
            for backend in ("CpuAcc", "CpuRef"):
                check_case(source.with_suffix(""), folder, case, backend)


def test_supported_operators_give_the_goldens(ingot, shared, tmp_path):
    folders = [shared / "ops" / row["name"] for row in index_of(shared / "ops") if is_supported(row)]
    assert len(folders) >= 100
    batches = [folders[first : first + BATCH] for first in range(0, len(folders), BATCH)]
    in_parallel(lambda batch: check_batch(ingot, batch, tmp_path), batches)


def test_every_other_operator_is_refused_by_name(ingot, shared, tmp_path):
    for row in index_of(shared / "ops"):
        if not is_supported(row):
            model = shared / "ops" / row["name"] / "model.tflite"
            message = ingot.refusal("compile", model, "-o", tmp_path / "model.hpp")
            assert "cannot run this model" in message
            assert any(operator in message for operator in row["operators"].split()), message


@pytest.mark.parametrize(
    "names",
    [
        ["kws_int8"],
        pytest.param(["vww_int8", "resnet8_int8", "ad_int8"], marks=pytest.mark.full),
        pytest.param(["kws_f32", "vww_f32", "resnet8_f32", "ad_f32"], marks=pytest.mark.full),
    ],
)
def test_whole_models_with_embedded_weights(ingot, shared, names, tmp_path):
    in_parallel(lambda name: check_batch(ingot, [shared / "models" / name], tmp_path), names)


def test_keyword_spotting_fits_in_24_kib(ingot, shared, tmp_path):
    ingot("compile", shared / "models/kws_int8/model.tflite", "-o", tmp_path / "kws.hpp")
    source = tmp_path / "size.cpp"
    source.write_text("""
        #include <ingot/ingot.hpp>
        #include "kws.hpp"
        using Net = ingot::Network<kws::Model, ingot::Backends<ingot::CpuAcc, ingot::CpuRef>>;
        static_assert(sizeof(Net) <= 24 * 1024);
    """)
    in_parallel(lambda flag: compile_cpp(source, "-fsyntax-only", flag), ["-O0", "-march=native"])
