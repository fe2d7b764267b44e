"""`ingot export`, built as a C project would."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest

from helpers import CXX, DIGITS, DRAWINGS, ROOT, in_parallel, model_in, output_of, require, run_on_board
from onnx_builder import OnnxBuilder
from tflite_builder import dense_model

FLAGS = ["-std=c++20", "-O2", "-fno-exceptions", "-fno-rtti", "-Wall", "-Wextra", "-Werror"]
C_FLAGS = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]


def test_a_c_program_links_two_exports_with_no_include_path(ingot, tmp_path):
    ingot("export", DIGITS, "-o", tmp_path / "out/digits", "-d", DRAWINGS / "7.npy")
    ingot(
        "export",
        dense_model(tmp_path, [[2]]),
        "-o",
        tmp_path / "out/digits/",
        "--name",
        "net",
        "--loadable",
        "--no-self-test",
    )
    ingot("weights", dense_model(tmp_path, [[5]]), "-o", tmp_path / "five")
    folder = (tmp_path / "out/digits").rename(tmp_path / "moved")
    in_parallel(lambda source: output_of(CXX, *FLAGS, "-c", source, cwd=tmp_path), folder.glob("*.cpp"))
    headers = output_of(CXX, "-std=c++20", "-M", folder / "net.cpp").split()
    assert not [path for path in headers if re.search("/(xsimd|ingot)/", path) and str(folder) not in path]
    (tmp_path / "main.c").write_text(r"""
        #include <stdio.h>
        #include "moved/digits.h"
        #include "moved/net.h"
        static void show(void) {
          net_input0()[0] = 3;
          printf("%d ", net_run());
          printf("%g ", net_output0()[0]);
        }
        int main(void) {
          uint64_t file[64];
          const size_t size = fread(file, 1, sizeof file, stdin);
          printf("%d %d ", digits_self_test(), DIGITS_INPUT0_SIZE);
          show();
          printf("%d ", net_load_weights(file, size));
          printf("%d ", net_load_weights(file, size - 1));
          show();
          puts(net_error());
          return 0;
        }
    """)
    output_of("gcc", *C_FLAGS, "main.c", *tmp_path.glob("*.o"), "-lm", cwd=tmp_path)
    with (tmp_path / "five").open("rb") as file:
        assert output_of(tmp_path / "a.out", stdin=file) == "0 64 0 6 0 1 0 15 the weight file is cut short\n"


@pytest.mark.full
def test_the_self_test_notices_a_wrong_weight(ingot, tmp_path):
    ingot("export", dense_model(tmp_path, [[2]]), "-o", tmp_path / "m")
    ingot("export", dense_model(tmp_path, [[2.001]]), "-o", tmp_path / "m", "--no-self-test")
    output_of(CXX, *FLAGS, "-DM_SELF_TEST_MAIN", *(tmp_path / "m").glob("*.cpp"), "-o", tmp_path / "test")
    result = subprocess.run([tmp_path / "test"], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (1, "m: output0: it differs from the known one\n")


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "cpu"),
    [
        ("models/kws_int8", "cortex-m4"),
        ("models/kws_f32", "cortex-m55"),
        ("ops/sequence_lstm_batch_major_int8", "cortex-m0"),
    ],
)
def test_the_self_test_passes_on_a_cortex_m(ingot, shared, tmp_path, name, cpu):
    require(cpu)
    ingot("export", model_in(shared / name), "-o", tmp_path / "m")
    (tmp_path / "main.cpp").write_text('#include "m/m.h"\nint main() { return m_self_test(); }\n')
    sources = [tmp_path / "main.cpp", *(tmp_path / "m").glob("*.cpp")]
    assert run_on_board(tmp_path, sources, cpu, *FLAGS).returncode == 0
    assert not re.findall(
        "alloc|_GLOBAL__sub_I|__cxa_", output_of("arm-none-eabi-nm", tmp_path / "image.elf")
    )


@pytest.mark.full
def test_an_export_holds_its_custom_layer_and_takes_any_type(ingot, tmp_path):
    b = OnnxBuilder()
    y = b("RmsNorm", b.input([2, 2], "float16"), np.ones(2), epsilon=0.5, domain="mine")
    model = b.write(tmp_path, y, b("Not", b.input([3], "bool")), b("Neg", b.input([1], "int64")))
    layer = [
        "--include",
        ROOT / "examples/custom_layer/rms_norm.hpp",
        "--custom-op",
        "RmsNorm=RmsNorm<@epsilon>",
    ]
    ingot("export", model, "-o", tmp_path / "m", *layer)
    sources = (tmp_path / "m").glob("*.cpp")
    output_of(
        CXX, *FLAGS, "-isystem/usr/include/eigen3", "-DM_SELF_TEST_MAIN", *sources, "-o", tmp_path / "test"
    )
    assert output_of(tmp_path / "test") == "m: the self-test passed\n"


def test_a_refused_export_leaves_nothing(ingot, tmp_path):
    (tmp_path / "file").write_text("mine")
    assert "not a folder" in ingot.refusal("export", DIGITS, "-o", tmp_path / "file")
    assert "Eigen" in ingot.refusal("export", DIGITS, "-o", tmp_path / "m", "-c", "CpuEigen", status=2)
    assert "--name" in ingot.refusal("export", DIGITS, "-o", tmp_path / "m", "--name", "a b", status=2)
    (tmp_path / "m/m.cpp").mkdir(parents=True)
    assert "it is a folder" in ingot.refusal("export", DIGITS, "-o", tmp_path / "m", "--no-self-test")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "m", "m.cpp"]


@pytest.mark.parametrize("flags", [[], ["--prebuilt"]])
def test_the_folder_is_a_cmake_project_for_each_of_its_models(ingot, tmp_path, flags):
    ingot("export", dense_model(tmp_path, [[2]]), "-o", tmp_path / "net", *flags)
    ingot("export", dense_model(tmp_path, [[3]]), "-o", tmp_path / "net", "--name", "other", *flags)
    output_of("cmake", "-S", tmp_path / "net", "-B", tmp_path / "build")
    output_of("cmake", "--build", tmp_path / "build", "-j2", "--target", "net_example", "other_example")
    assert output_of(tmp_path / "build/other_example").startswith("other ran")
    assert "includes=net.h,other.h" in (tmp_path / "net/library.properties").read_text()
    assert json.loads((tmp_path / "net/library.json").read_text())["name"] == "net"


def test_the_users_own_build_files_stay(ingot, tmp_path):
    export = ["export", DIGITS, "-o", tmp_path, "--name", "m", "--no-self-test"]
    (tmp_path / "CMakeLists.txt").write_text("mine")
    assert "CMakeLists.txt is yours" in ingot(*export).stderr
    (tmp_path / "library.json").write_text("{}")
    assert ingot(*export).stderr.count("stays as it is") == 2
    assert [(tmp_path / name).read_text() for name in ("CMakeLists.txt", "library.json")] == ["mine", "{}"]


def test_c_has_a_shared_arena_weights_in_place_fast_memory_and_a_hook(ingot, tmp_path):
    export = ["--target", "host", "--shared-arena", "--hook", "-o", tmp_path / "m"]
    ingot("export", DIGITS, *export, "--in-place", "--fast-ram", 512)
    ingot("export", dense_model(tmp_path, [[2]]), *export, "--name", "small")
    (tmp_path / "main.c").write_text(r"""
        #include <stdio.h>
        #include "m/m.h"
        #include "m/small.h"
        static char arena[M_ARENA_BYTES + SMALL_ARENA_BYTES] __attribute__((aligned(M_ARENA_ALIGNMENT)));
        static char file[1 << 18] __attribute__((aligned(64)));
        static void count(void* calls, int step, const char* name, bool is_done) {
          if (step == 0 && is_done) puts(name);
          ++*(int*)calls;
        }
        static void show(int status) { puts(status == 0 ? "ok" : m_error()); }
        int main(void) {
          int calls = 0;
          show(m_input0() == NULL ? m_run() : 0);
          show(m_use_arena(arena, M_ARENA_BYTES - 1));
          show(m_use_arena(arena + 1, M_ARENA_BYTES));
          show(m_use_arena(arena, M_ARENA_BYTES) + small_use_arena(arena, SMALL_ARENA_BYTES));
          show(m_run());
          show(m_attach_weights(file, fread(file, 1, sizeof file, stdin)));
          small_set_hook(count, &calls);
          show(m_self_test() + small_self_test() + m_self_test());
          return calls == 2 * small_step_count() ? 0 : 1;
        }
    """)
    sources = (tmp_path / "m").glob("*.cpp")
    in_parallel(lambda source: output_of(CXX, *FLAGS, "-march=native", "-c", source, cwd=tmp_path), sources)
    output_of("gcc", *C_FLAGS, "main.c", *tmp_path.glob("*.o"), "-lm", cwd=tmp_path)
    (weights,) = tmp_path.glob("m/m_for_*.weights")
    with weights.open("rb") as file:
        lines = output_of(tmp_path / "a.out", stdin=file).splitlines()
    refusals = ["call m_use_arena first", "the arena is too small", "the arena is not aligned"]
    assert lines == [*refusals, "ok", "no weights are loaded", "ok", "dense0", "ok"]


def test_it_holds_what_a_users_header_includes(ingot, tmp_path):
    for folder in ("own/inner", "elsewhere"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "own/layer.hpp").write_text('#include "inner/layer.hpp"\nusing Mine = Inner;\n')
    (tmp_path / "own/inner/layer.hpp").write_text("#pragma once\n#include <far.h>\nusing Inner = Far;\n")
    (tmp_path / "elsewhere/far.h").write_text("#include <ingot/model.hpp>\nusing Far = ingot::Neg;\n")
    b = OnnxBuilder()
    model = b.write(tmp_path, b("Mine", b.input([2]), domain="mine"))
    layer = ["--include", tmp_path / "own/layer.hpp", "--custom-op", "Mine=Mine", "--no-self-test"]
    ingot("export", model, "-o", tmp_path / "m", *layer, CXXFLAGS=f"-I{tmp_path}/elsewhere")
    for folder in ("own", "elsewhere"):
        shutil.rmtree(tmp_path / folder)
    assert output_of(CXX, *FLAGS, "-fsyntax-only", tmp_path / "m/m.cpp") == ""
