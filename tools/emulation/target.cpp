#include "emulation/target.hpp"

#include <iterator>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "bundled_sources.hpp"
#include "compiler/build.hpp"
#include "error.hpp"
#include "format.hpp"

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

// `read(file)` returns the text of one of the board's two files.
Target board_from(const std::string& name, auto read) {
  const auto board = nlohmann::json::parse(read("board.json"));
  const std::set<std::string> keys = {"architecture", "flags", "gcc_flags",   "kernels",
                                      "note",         "qemu",  "qemu_options"};
  for (const auto& entry : board.items()) {
    if (!keys.contains(entry.key()))
      throw Error(
          cat(name, "/board.json: '", printable(entry.key()), "' is not one of the keys ", join(keys)));
  }
  const auto words = [](const std::string& text) {
    std::istringstream stream(text);
    return std::vector<std::string>{std::istream_iterator<std::string>(stream), {}};
  };
  const std::string architecture = board.value("architecture", "arm");
  if (architecture != "arm" && architecture != "riscv")
    throw Error(name + "/board.json: the architecture must be arm or riscv");
  const std::string kernels = board.value("kernels", "");
  if (!kernels.empty() && *detail::Machine::named(kernels).instruction_set == '\0')
    throw Error(cat(name, "/board.json: there are no kernels named '", printable(kernels), "'"));
  const bool is_riscv = architecture == "riscv";
  return {name,
          System::board,
          is_riscv ? Packaged{"riscv64-unknown-elf-g++", "gcc-riscv64-unknown-elf"}
                   : Packaged{"arm-none-eabi-g++", "gcc-arm-none-eabi"},
          is_riscv ? "picolibc-riscv64-unknown-elf" : "libstdc++-arm-none-eabi-newlib",
          words(board.at("flags")),
          is_riscv ? Packaged{"qemu-system-riscv32", "qemu-system-misc"}
                   : Packaged{"qemu-system-arm", "qemu-system-arm"},
          board.at("qemu"),
          kernels,
          is_riscv,
          words(board.value("gcc_flags", "")),
          words(board.value("qemu_options", "")),
          read("memory.ld")};
}

std::vector<Target> with_boards(std::vector<Target> all) {
  for (const BundledSource& file : bundled_sources) {
    if (!file.name.ends_with("/board.json")) continue;
    const std::string name(file.name.substr(0, file.name.find('/')));
    all.push_back(
        board_from(name, [&](const char* own) { return std::string(bundled_source(cat(name, "/", own))); }));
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

bool names_target(const std::string& name) {
  std::error_code ignored;
  return std::ranges::count(targets(), name, &Target::name) > 0 ||
         fs::exists(fs::path(name) / "board.json", ignored);
}

const Target& target_named(const std::string& name) {
  for (const Target& target : targets()) {
    if (target.name == name) return target;
  }
  if (!names_target(name)) throw UsageError("there is no target " + name);
  static std::map<std::string, Target> own;
  try {
    return own
        .emplace(name, board_from(name, [&](const char* file) { return read_file(fs::path(name) / file); }))
        .first->second;
  } catch (const nlohmann::json::exception& error) {
    throw Error(cat(name, "/board.json: ", printable(error.what())));
  }
}

}  // namespace ingot::tool
