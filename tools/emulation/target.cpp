#include "emulation/target.hpp"

#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "bundled_sources.hpp"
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

Target board_from(const std::string& name, const nlohmann::json& board) {
  std::istringstream flags(board.at("flags").get<std::string>());
  return {name,
          System::board,
          {"arm-none-eabi-g++", "gcc-arm-none-eabi"},
          "libstdc++-arm-none-eabi-newlib",
          {std::istream_iterator<std::string>(flags), {}},
          {"qemu-system-arm", "qemu-system-arm"},
          board.at("qemu"),
          board.at("kernels")};
}

std::vector<Target> with_boards(std::vector<Target> all) {
  for (const BundledSource& file : bundled_sources) {
    if (file.name.ends_with("/board.json"))
      all.push_back(board_from(std::string(file.name.substr(0, file.name.find('/'))),
                               nlohmann::json::parse(file.text)));
  }
  return all;
}

}  // namespace

const std::vector<Target>& targets() {
  static const std::vector<Target> all = with_boards({
      {"host"},
      linux_on("aarch64", "aarch64-linux-gnu", "qemu-aarch64", "cortex-a53", "neon"),
      linux_on("aarch64-dotprod", "aarch64-linux-gnu", "qemu-aarch64", "cortex-a76", "neon_dotprod"),
      linux_on("armv7", "arm-linux-gnueabihf", "qemu-arm", "cortex-a7", "neon_v7",
               {"-mfpu=neon-vfpv4", "-mfloat-abi=hard"}),
  });
  return all;
}

const Target& target_named(const std::string& name) {
  for (const Target& target : targets()) {
    if (target.name == name) return target;
  }
  throw UsageError("there is no target " + name);
}

}  // namespace ingot::tool
