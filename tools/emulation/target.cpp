#include "emulation/target.hpp"

#include "error.hpp"

namespace ingot::tool {
namespace {

Target linux_on(const char* name, const std::string& triple, const char* emulator, const std::string& cpu,
                const char* kernels, std::vector<std::string> flags = {}) {
  flags.insert(flags.begin(), "-mcpu=" + cpu);
  const std::string package = "g++-" + triple;
  return {name,
          System::emulated_linux,
          {triple + "-g++", package},
          package,
          flags,
          {emulator, "qemu-user"},
          cpu,
          kernels};
}

Target cortex_m(const std::string& cpu, const std::string& float_abi, const char* board,
                const char* kernels) {
  return {cpu,
          System::board,
          {"arm-none-eabi-g++", "gcc-arm-none-eabi"},
          "libstdc++-arm-none-eabi-newlib",
          {"-mcpu=" + cpu, "-mfloat-abi=" + float_abi},
          {"qemu-system-arm", "qemu-system-arm"},
          board,
          kernels};
}

}  // namespace

const std::vector<Target>& targets() {
  static const std::vector<Target> all = {
      {"host"},
      linux_on("aarch64", "aarch64-linux-gnu", "qemu-aarch64", "cortex-a53", "neon"),
      linux_on("aarch64-dotprod", "aarch64-linux-gnu", "qemu-aarch64", "cortex-a76", "neon_dotprod"),
      linux_on("armv7", "arm-linux-gnueabihf", "qemu-arm", "cortex-a7", "neon_v7",
               {"-mfpu=neon-vfpv4", "-mfloat-abi=hard"}),
      // QEMU's only Cortex-M0 board has 16 KiB of RAM, so M0 code runs on this one's Cortex-M3.
      cortex_m("cortex-m0", "soft", "mps2-an385", "scalar_with_thumb1_with_soft_float"),
      cortex_m("cortex-m4", "hard", "mps2-an386", "dsp"),
      cortex_m("cortex-m55", "hard", "mps3-an547", "helium"),
  };
  return all;
}

const Target& target_named(const std::string& name) {
  for (const Target& target : targets()) {
    if (target.name == name) return target;
  }
  throw UsageError("there is no target " + name);
}

}  // namespace ingot::tool
