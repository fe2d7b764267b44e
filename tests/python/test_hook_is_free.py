"""A hook that is off leaves no code."""

from helpers import BUILD, CXX_COMMAND, in_parallel, output_of

SOURCE = """
#include <ingot/ingot.hpp>
#include <ingot/profiling.hpp>
#include "digits.hpp"
using namespace ingot;
struct Clock { static std::uint64_t now(); };
struct Idle {
  void before(const StepInfo&) {}
  void after(const StepInfo&) {}
};
template <bool On>
using Choice = std::conditional_t<On, LayerTimer<Clock>, NoProfiling>;
using Net = Network<digits::Model, Backends<CpuAcc> POLICY>;
extern "C" std::size_t infer(Net& net) { return net.run(), sizeof net; }
"""


def test_the_machine_code_is_that_of_no_hook(tmp_path):
    def machine_code(numbered):
        stem = tmp_path / str(numbered[0])
        stem.with_suffix(".cpp").write_text(SOURCE.replace("POLICY", numbered[1]))
        output_of(
            *CXX_COMMAND,
            "-O2",
            f"-I{BUILD}/examples/ingot_models/digits",
            "-c",
            f"{stem}.cpp",
            "-o",
            f"{stem}.o",
        )
        output_of(
            "ld", "--unresolved-symbols=ignore-all", "-e", "infer", "--gc-sections", f"{stem}.o", "-o", stem
        )
        output_of("objcopy", "-O", "binary", "-j", ".text", stem, f"{stem}.bin")
        return stem.with_suffix(".bin").read_bytes()

    policies = ["", ", Hooked<Choice<false>>", ", Hooked<Idle>", ", Hooked<Choice<true>>"]
    plain, off, idle, on = in_parallel(machine_code, enumerate(policies))
    assert len(plain) > 5000
    assert off == plain
    assert idle == plain
    assert len(on) > len(plain)
