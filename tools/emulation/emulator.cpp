#include "emulation/emulator.hpp"

#include <cmath>
#include <cstdlib>
#include <regex>

#include "compiler/build.hpp"
#include "error.hpp"
#include "format.hpp"

namespace ingot::tool {
namespace {

double patience_in_seconds() {
  const std::string text = environment("INGOT_TIMEOUT");
  if (text.empty()) return 300;
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !std::isfinite(seconds) || seconds <= 0)
    throw Error(cat("INGOT_TIMEOUT must be a positive number of seconds, not '", printable(text), "'"));
  return seconds;
}

}  // namespace

Emulator::Emulator(const Target& target) : target_(&target), patience_(patience_in_seconds()) {
  if (!find_program(target.emulator.program)) {
    throw Error(cat("--target ", target.name, " needs ", target.emulator.program, ": install the package ",
                    target.emulator.package));
  }
}

fs::path Emulator::counting_plugin() const {
  // QEMU 9 dropped version 1 of the interface, for changes that do not touch the plugin.
  const std::string banner = run_process({target_->emulator.program, "--version"}).output;
  std::smatch major;
  const bool old = std::regex_search(banner, major, std::regex(R"(version [0-8]\.)"));
  const Toolchain toolchain = Toolchain::for_host_library({cat("-DPLUGIN_API=", old ? 1 : 2)});
  return build_program(toolchain, {{"count_plugin.cpp"}}, "the instruction counter");
}

Finished Emulator::run(const fs::path& program, const std::vector<std::string>& arguments,
                       std::string_view input, bool counts, const Descriptor* weights) const {
  std::vector<std::string> command = {target_->emulator.program};
  const auto add = [&](const std::vector<std::string>& words) {
    command.insert(command.end(), words.begin(), words.end());
  };
  if (target_->is_board()) {
    add({"-M", target_->machine, "-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none",
         "-semihosting-config", "enable=on,target=native"});
    add(target_->emulator_options);
    if (counts) add({"-icount", cat("shift=", instruction_shift, ",align=off,sleep=off")});
    add({"-kernel", program});
  } else {
    add({"-cpu", target_->machine});
    // A comma within the value of one of QEMU's options is written twice.
    if (counts)
      add({"-plugin", "file=" + std::regex_replace(counting_plugin().string(), std::regex(","), ",,")});
    add({program});
    add(arguments);
  }
  Finished finished = run_process(command, input, {}, patience_, weights);
  // The boards have a network controller, which nothing here uses.
  finished.errors = std::regex_replace(finished.errors, std::regex(".*warning: nic .*\n"), "");
  if (finished.hung) {
    finished.errors = cat("no inference ended within ", patience_, " s under ", target_->emulator.program,
                          "; INGOT_TIMEOUT sets that limit");
  }
  return finished;
}

}  // namespace ingot::tool
