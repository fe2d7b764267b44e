"""Exports in the hands of other build systems, and the keyword firmware."""

import re
import subprocess

import pytest

from helpers import DIGITS, ROOT, model_in, output_of, report_of, require, run_image, run_on_board

pytestmark = pytest.mark.full
COMMON = ROOT / "boards/common"

# QEMU's -icount ties this board's first timer to the instructions: one tick is 40 of them.
C_PROGRAM = r"""
#include "kws/kws.h"
int main(void) {
  volatile uint32_t* const timer = (volatile uint32_t*)0x40000000;
  uint32_t counted;
  if (kws_self_test() != 0) return 1;
  timer[2] = timer[1] = 0xffffffff;
  timer[0] = 1;
  counted = timer[1];
  kws_run();
  counted = 40 * (counted - timer[1]);
  return counted > EXPECTED / 100 * 98 && counted < EXPECTED / 100 * 102 ? 0 : 1;
}
"""


def link_c_program(folder, cpu_flags, *words):
    start = [
        "arm-none-eabi-g++",
        *cpu_flags,
        "-std=c++20",
        "-O2",
        "-fno-exceptions",
        "-c",
        COMMON / "startup.cpp",
    ]
    output_of(*start, cwd=folder)
    c99 = ["arm-none-eabi-gcc", *cpu_flags, "-std=c99", "-O0", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    link = ["--specs=nano.specs", "-nostartfiles", f"-L{COMMON}", f"-T{ROOT}/boards/cortex-m4/memory.ld"]
    return subprocess.run(
        [*c99, *link, "startup.o", *words, "-o", "image.elf"],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(("own", "other"), [("hard", "softfp"), ("softfp", "hard")])
def test_a_prebuilt_library_runs_at_full_speed_in_unoptimized_c(ingot, shared, tmp_path, own, other):
    require("cortex-m4")
    model = model_in(shared / "models/kws_int8")
    ingot(
        "export",
        model,
        "-o",
        tmp_path / "kws",
        "--target",
        "cortex-m4",
        "--prebuilt",
        f"--flags=-mfloat-abi={own}",
    )
    expected = report_of(ingot, "bench", model, "--target", "cortex-m4")["instructions"]
    (tmp_path / "main.c").write_text(C_PROGRAM)
    words = ["main.c", f"-DEXPECTED={expected}", "kws/libkws.a"]
    assert (
        "VFP register arguments"
        in link_c_program(tmp_path, ["-mcpu=cortex-m4", f"-mfloat-abi={other}"], *words).stderr
    )
    assert link_c_program(tmp_path, ["-mcpu=cortex-m4", f"-mfloat-abi={own}"], *words).stderr == ""
    assert run_image(tmp_path / "image.elf", "cortex-m4", "-icount", "shift=0").returncode == 0
    symbols = output_of("arm-none-eabi-nm", "-g", "-j", tmp_path / "kws/libkws.a").split()
    assert {name for name in symbols if not name.startswith("kws")} <= {"memset", "memcpy"}


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m85", "rv32imc", "aarch64"])
def test_each_kind_of_target_can_be_prebuilt(ingot, tmp_path, target):
    require(target)
    ingot("export", DIGITS, "-o", tmp_path / "m", "--target", target, "--prebuilt")
    symbols = output_of("llvm-nm-19", "-g", "-j", tmp_path / "m/libm.a").split()
    assert "m_run" in symbols
    assert not [name for name in symbols if name.startswith("_Z")]


def test_a_new_target_leaves_no_stale_library(ingot, tmp_path):
    require("cortex-m4")
    for target in ("cortex-m3", "cortex-m4"):
        ingot("export", DIGITS, "-o", tmp_path / "m", "--target", target, "--prebuilt", "--no-self-test")
    assert [path.parent.name for path in tmp_path.glob("m/src/*/*.a")] == ["cortex-m4"]
    assert "only one kind" in ingot.refusal("export", DIGITS, "-o", tmp_path / "m", "--name", "other")
    (tmp_path / "m/libm.a").write_text("mine")
    assert "no export wrote it" in ingot.refusal(
        "export", DIGITS, "-o", tmp_path / "m", "--prebuilt", "--no-self-test"
    )


@pytest.mark.parametrize(("target", "other"), [("cortex-m4", "cortex-m55"), ("cortex-m55", "cortex-m4")])
def test_sources_for_one_core_hold_only_its_kernels_and_still_run_on_another(
    ingot, shared, tmp_path, target, other
):
    require(target)
    ingot(
        "export",
        model_in(shared / "cases/signal/audio_preprocessor_int8"),
        "-o",
        tmp_path / "m",
        "--target",
        target,
    )
    paths = " ".join(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*"))
    assert not re.findall("simd|x86|neon|" + ("helium" if target == "cortex-m4" else "dsp_matrix"), paths)
    (tmp_path / "main.cpp").write_text('#include "m/m.h"\nint main() { return m_self_test(); }\n')
    for cpu in (target, other):
        assert run_on_board(tmp_path, [tmp_path / "main.cpp", *tmp_path.glob("m/*.cpp")], cpu).returncode == 0


# A board for Arduino's builder. Like the Nano 33 BLE's core, it compiles as C++14.
ARDUINO_PLATFORM = """name=mps2
version=1.0.0
tools.ctags.pattern=true
flags=-mcpu=cortex-m4 -mfloat-abi=hard -fno-exceptions -Os
recipe.preproc.macros=arm-none-eabi-g++ {flags} -std=STANDARD -w -x c++ -E -CC {includes} \
"{source_file}" -o "{preprocessed_file_path}"
recipe.cpp.o.pattern=arm-none-eabi-g++ {flags} -std=STANDARD -c {includes} "{source_file}" -o "{object_file}"
recipe.c.o.pattern=arm-none-eabi-gcc {flags} -c {includes} "{source_file}" -o "{object_file}"
recipe.ar.pattern=arm-none-eabi-ar rcs "{archive_file_path}" "{object_file}"
recipe.c.combine.pattern=arm-none-eabi-g++ {flags} -std=c++20 LINK {object_files} LIBRARIES \
"{build.path}/{archive_file}" -o "{build.path}/image.elf"
"""
ARDUINO_CORE = """
#include <stdio.h>
void board_log(const char* text);
void board_stop();
struct Console {
  void begin(int) {}
  void println(const char* text) { board_log(text); }
  void println(long) { board_log(", and ran"); }
};
static Console Serial;
inline void delay(int) { board_stop(); }
"""
ARDUINO_MAIN = """
#include "semihosting.hpp"
void setup();
void loop();
void board_log(const char* text) { board::log(text); }
void board_stop() { board::stop(true); }
int main() { for (setup();; loop()); }
"""


@pytest.mark.parametrize("flags", [[], ["--prebuilt"]])
def test_arduinos_builder_makes_the_example_sketch(ingot, tmp_path, flags):
    require("cortex-m4", "arduino-builder")
    ingot("export", DIGITS, "-o", tmp_path / "libraries/digits", "--target", "cortex-m4", *flags)
    core = tmp_path / "hardware/arm/mps2/cores/bare"
    core.mkdir(parents=True)
    (core / "Arduino.h").write_text(ARDUINO_CORE)
    (core / "empty.c").write_text("int nothing;\n")
    (tmp_path / "main.cpp").write_text(ARDUINO_MAIN)
    link = f"--specs=nano.specs -nostartfiles -I{COMMON} -L{COMMON} -T{ROOT}/boards/cortex-m4/memory.ld"
    platform = ARDUINO_PLATFORM.replace("STANDARD", "gnu++14" if flags else "gnu++20")
    platform = platform.replace("LINK", f"{link} {COMMON}/startup.cpp {tmp_path}/main.cpp")
    # Debian's builder is older than `precompiled`, so the recipe names the folder that newer ones search.
    platform = platform.replace(
        "LIBRARIES", f"-L{tmp_path}/libraries/digits/src/{{build.mcu}} -ldigits" if flags else ""
    )
    (core.parents[1] / "platform.txt").write_text(platform)
    (core.parents[1] / "boards.txt").write_text(
        "m4.name=M4\nm4.build.core=bare\nm4.build.mcu=cortex-m4\nm4.build.board=M4\n"
    )
    (tmp_path / "build").mkdir()
    folders = [
        "-hardware",
        "/usr/share/arduino-builder",
        "-hardware",
        tmp_path / "hardware",
        "-tools",
        tmp_path / "build",
    ]
    sketch = tmp_path / "libraries/digits/examples/digits/digits.ino"
    output_of(
        "arduino-builder",
        *folders,
        "-libraries",
        tmp_path / "libraries",
        "-fqbn",
        "arm:mps2:m4",
        "-build-path",
        tmp_path / "build",
        sketch,
    )
    assert run_image(tmp_path / "build/image.elf", "cortex-m4").stderr == "digits is ready, and ran"


def test_the_keyword_firmware_hears_yes_once(ingot, shared, tmp_path):
    require("cortex-m4")
    front = shared / "cases/signal/audio_preprocessor_int8"
    models = [
        f"-DFRONT_END={model_in(front)}",
        f"-DCLASSIFIER={model_in(shared / 'models/micro_speech_int8')}",
    ]
    output_of(
        "cmake", "-S", ROOT / "examples/keywords", "-B", tmp_path, f"-DINGOT_COMMAND={ingot.path}", *models
    )
    output_of("cmake", "--build", tmp_path)
    word = (front / "yes.wav").read_bytes()[44:]

    def heard(samples):
        (tmp_path / "sound.pcm").write_bytes(samples)
        with (tmp_path / "sound.pcm").open("rb") as file:
            return run_image(tmp_path / "keywords.elf", "cortex-m4", stdin=file).stderr.splitlines()

    first, last = heard(word)
    assert (first.split()[0], last) == ("yes", "last scores: -128 -128 127 -128")
    assert [line.split()[0] for line in heard((word + bytes(32000)) * 2)] == ["yes", "yes", "last"]
    assert len(heard(bytes(32000))) == 1
