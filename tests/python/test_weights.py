"""`ingot weights`, and the programs that load its files."""

import struct
import subprocess
import zlib

import numpy as np
import pytest

from helpers import (
    CXX_COMMAND,
    DIGITS,
    DRAWINGS,
    ROOT,
    assert_matches,
    cases_in,
    compile_cpp,
    in_parallel,
    model_in,
    numbered,
    output_of,
    require,
    run_on_board,
    share_for,
)
from tflite_builder import dense_model
from tflite_fields import write_model

STORED = ROOT / "tests/python/stored/digits-v1.weights"
WARNINGS = ["-Wall", "-Wextra", "-Werror"]

# For each file: the two verdicts, and then what each network gives.
LOADER = """
#include <cstdio>
#include <ingot/ingot.hpp>
#include <ingot/weight_file.hpp>
#include "dense.hpp"
using namespace ingot;
using List = Backends<CpuAcc, CpuRef>;
Weights<dense::Model, List> copied;
WeightsInPlace<dense::Model, List> packed;
alignas(weight_file_alignment) std::byte files[32][4096];
float result(auto&& net) {
  const float x[] = {1, 10};
  float y[] = {-1};
  net.run(x, y);
  return y[0];
}
int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::span file(files[i], std::fread(files[i], 1, 4096, std::fopen(argv[i], "rb")));
    const Status verdicts[] = {load_weight_file(copied, file), packed.attach(file)};
    std::printf("%s|%s|%g|%g\\n", verdicts[0].reason(), verdicts[1].reason(),
                result(Network<dense::Model, List, Loadable>(copied)),
                result(Network<dense::Model, List, InPlace>(packed)));
  }
}
"""


def changed(file, offset, data, summed=False):
    file = file[:offset] + data + file[offset + len(data) :]
    return file[:12] + struct.pack("<I", zlib.crc32(file[16:])) + file[16:] if summed else file


def test_new_weights_replace_the_old_and_bad_files_change_nothing(ingot, tmp_path):
    def file_of(weights, *flags, **options):
        model = dense_model(tmp_path / "other", weights, **options)
        ingot("weights", model, "-o", tmp_path / "file", *flags, CXXFLAGS="-O0")
        return (tmp_path / "file").read_bytes()

    ingot("compile", dense_model(tmp_path, [[1, 1]]), "-o", tmp_path / "dense.hpp")
    (tmp_path / "loader.cpp").write_text(LOADER)
    compile_cpp(tmp_path / "loader.cpp", "-march=native", *WARNINGS)
    good = file_of([[2, 3]], "--target", "host", name="renamed")
    refused = {
        "is empty": b"",
        "not a weight file": DIGITS.read_bytes(),
        "is cut short": good[:-1],
        "cut short": good[:20],
        "checksum is wrong": changed(good, len(good) - 1, b"\x55"),
        "later version": changed(good, 8, b"\x03"),
        "do not fit it": changed(good, 72, struct.pack("<I", 1 << 20), summed=True),
        "another architecture": file_of([[1, 2, 3]]),
        "for another architecture": file_of([[1, 2]], activation=1),
    }
    files = [
        b"",
        good,
        *refused.values(),
        file_of([[4, 5]]),
        changed(good, 32, b"stale", summed=True) + bytes(99),
    ]
    for number, content in enumerate(files):
        (tmp_path / f"{number}.bin").write_bytes(content)
    report = output_of(tmp_path / "loader", *(tmp_path / f"{number}.bin" for number in range(len(files))))
    unloaded, loaded, *refusals, plain, stale = (line.split("|") for line in report.splitlines())
    assert (unloaded[2:], loaded) == (["-1", "-1"], ["", "", "32", "32"])
    for cause, line in zip(refused, refusals, strict=True):
        assert (cause in line[0], cause in line[1], *line[2:]) == (True, True, "32", "32"), line
    assert (plain[0], "no packed form" in plain[1], *plain[2:]) == ("", True, "54", "32")
    assert (stale[0], "packed for another" in stale[1], *stale[2:]) == ("", True, "32", "32")


def test_the_command_takes_a_weight_file(ingot, tmp_path):
    ingot("weights", dense_model(tmp_path, [[7]]), "-o", tmp_path / "seven")
    ingot("compile", tmp_path / "model.tflite", "-o", tmp_path / "wanted.hpp", "--namespace", "m")
    model = dense_model(tmp_path, [[1]])
    ingot("compile", model, "--weights", tmp_path / "seven", "-o", tmp_path / "got.hpp", "--namespace", "m")
    assert (tmp_path / "got.hpp").read_text() == (tmp_path / "wanted.hpp").read_text()
    assert "seven: the weight file is for another architecture" in ingot.refusal(
        "run", DIGITS, "--weights", tmp_path / "seven"
    )
    assert "--target" in ingot.refusal("weights", model, "-o", tmp_path / "x", "-c", "CpuRef", status=2)
    assert "also an input" in ingot.refusal("weights", model, "-o", model)


def test_a_stored_file_of_version_1_still_opens_whole(ingot, tmp_path):
    headers = [
        ingot("compile", DIGITS, "-o", "/dev/stdout", *flags).stdout for flags in ([], ["--weights", STORED])
    ]
    assert headers[0] == headers[1]


@pytest.mark.parametrize(
    "file", sorted(STORED.with_name("0.1.0").glob("*.weights")), ids=lambda file: file.stem
)
def test_a_file_for_a_graph_that_has_been_corrected_since_is_migrated(ingot, tmp_path, file):
    """Release 0.1.0 wrote each from the model with seed 0."""
    original, other = (write_model(file.stem, tmp_path / str(seed), seed) for seed in (0, 1))
    ingot("weights", original, "--level", "0", "-o", tmp_path / "as released")
    assert (tmp_path / "as released").read_bytes() == file.read_bytes()
    ingot("weights", original, "-o", tmp_path / "wanted")
    ingot("weights", other, "--weights", file, "-o", tmp_path / "migrated")
    assert (tmp_path / "migrated").read_bytes() == (tmp_path / "wanted").read_bytes()


FIRMWARE = """
#include <cstring>
#include <ingot/ingot.hpp>
#include <ingot/weight_file.hpp>
#include "digits.hpp"
#include "semihosting.hpp"
using List = ingot::Backends<ingot::CpuAcc, ingot::CpuRef>;
alignas(ingot::weight_file_alignment) const unsigned char file[] = {FILE};
const float image[] = {IMAGE};
const float expected[] = {EXPECTED};
constinit ingot::WeightsInPlace<digits::Model, List> weights;
constinit ingot::Network<digits::Model, List, ingot::InPlace> net(weights);
int main() {
  float result[10];
  board::log(weights.attach(std::as_bytes(std::span(file))).reason());
  return net.run(image, result).ok() && std::memcmp(result, expected, sizeof result) == 0 ? 0 : 1;
}
"""


@pytest.mark.parametrize(
    ("packed_for", "cpu"),
    [
        ("cortex-m4", "cortex-m4"),
        pytest.param("cortex-m0", "cortex-m0", marks=pytest.mark.full),
        pytest.param("cortex-m55", "cortex-m55", marks=pytest.mark.full),
        pytest.param("cortex-m4", "cortex-m55", marks=pytest.mark.full),
    ],
)
def test_a_cortex_m_reads_its_own_packed_form_from_flash(ingot, tmp_path, packed_for, cpu):
    require(cpu)
    ingot("compile", DIGITS, "-o", tmp_path / "digits.hpp")
    ingot("weights", DIGITS, "--target", packed_for, "-o", tmp_path / "file")
    source = FIRMWARE.replace("FILE", ",".join(map(str, (tmp_path / "file").read_bytes())))
    for key, name in [("IMAGE", "7.npy"), ("EXPECTED", "7.expected.npy")]:
        source = source.replace(key, ",".join(float(value).hex() for value in np.load(DRAWINGS / name).flat))
    (tmp_path / "main.cpp").write_text(source)
    finished = run_on_board(tmp_path, [tmp_path / "main.cpp"], cpu, *CXX_COMMAND[2:], *WARNINGS)
    assert (finished.returncode, "packed for another" in finished.stderr) == (
        (0, False) if packed_for == cpu else (1, True)
    )
    assert "pack_tables" not in output_of("arm-none-eabi-nm", "-C", tmp_path / "image.elf")


# Runs on buffers that are aligned to their elements alone: first with copied weights, then in place.
ON_BUFFERS = """
#include <cstdio>
#include <ingot/ingot.hpp>
#include <ingot/weight_file.hpp>
#include <vector>
#include "model.hpp"
using namespace ingot;
using List = Backends<CpuAcc, CpuRef>;
Weights<model::Model, List> copied;
WeightsInPlace<model::Model, List> packed;
Network<model::Model, List, Loadable, CallerBuffers> first(copied);
Network<model::Model, List, InPlace, CallerBuffers> second(packed);
using Net = decltype(first);
alignas(weight_file_alignment) std::byte memory[1 << 26];
template <TensorInfo Info>
auto buffer() {
  return std::span(new Storage<Info.type>[Info.shape.elements() + 1] + 1, Info.shape.elements());
}
template <int... I, int... O>
bool serve(std::integer_sequence<int, I...>, std::integer_sequence<int, O...>) {
  const std::tuple in(buffer<Net::input_info<I>>()...);
  const std::tuple out(buffer<Net::output_info<O>>()...);
  const auto run = [&](auto& net) {
    return net.run(get<I>(in)..., get<O>(out)...).ok() &&
           (fwrite(get<O>(out).data(), get<O>(out).size_bytes(), 1, stdout) && ...);
  };
  return (fread(get<I>(in).data(), get<I>(in).size_bytes(), 1, stdin) && ...) && run(first) && run(second);
}
int main(int, char** argv) {
  const std::span file(memory, std::fread(memory, 1, sizeof memory, std::fopen(argv[1], "rb")));
  return !(load_weight_file(copied, file).ok() && packed.attach(file).ok() &&
           serve(std::make_integer_sequence<int, Net::input_count>{},
                 std::make_integer_sequence<int, Net::output_count>{}));
}
"""
SAMPLE = """
    models/resnet8_int8 models/mnist_onnx ops/sequence_lstm_batch_major_int8 ops/while_counted_loop_f32
    ops/detection_postprocess_fast_nms_f32 ops/conv2d_3x3_same_relu_int16x8
""".split()  # noqa: SIM905


@pytest.mark.full
def test_real_models_give_their_goldens_from_a_file_on_the_callers_buffers(ingot, shared, tmp_path):
    def check(name):
        (folder := tmp_path / name).mkdir(parents=True)
        ingot("compile", model_in(shared / name), "-o", folder / "model.hpp")
        ingot("weights", model_in(shared / name), "--target", "host", "-o", folder / "file")
        (folder / "main.cpp").write_text(ON_BUFFERS)
        compile_cpp(folder / "main.cpp", "-O1", "-march=native")
        case = cases_in(shared / name)[0]
        inputs, goldens = (
            [np.load(path)[0 if case.name.startswith("sequence") else ...] for path in numbered(case, stem)]
            for stem in ("input", "output")
        )
        data = b"".join(array.tobytes() for array in inputs)
        rest = subprocess.run(
            [folder / "main", folder / "file"], input=data, capture_output=True, check=True
        ).stdout
        for golden in goldens * 2:
            actual, rest = np.frombuffer(rest[: golden.nbytes], golden.dtype), rest[golden.nbytes :]
            assert_matches(actual, golden.ravel(), name, share_for(name))

    in_parallel(check, SAMPLE)
