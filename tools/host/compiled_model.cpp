#include "host/compiled_model.hpp"

#include <nlohmann/json.hpp>

#include "emit/header.hpp"
#include "error.hpp"
#include "format.hpp"
#include "host/build.hpp"
#include "host/process.hpp"
#include "runner/protocol.hpp"
#include "target/board_memory.hpp"
#include "target/counts.hpp"
#include "target/footprint.hpp"

namespace ingot::tool {
namespace {

using Json = nlohmann::ordered_json;

// Puts the model's path before the message of any Error.
template <class Action>
auto about(const fs::path& path, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(cat(path.string(), ": ", error.what()));
  }
}

}  // namespace

CompiledModel::CompiledModel(const Model& model, fs::path path, const std::vector<std::string>& backends,
                             const Target& target)
    : model_(&model),
      path_(std::move(path)),
      model_and_backends_(cat("model::Model, ingot::Backends<ingot::", join(backends, ", ingot::"), ">")),
      target_(&target),
      toolchain_(Toolchain::find(target)) {
  if (!target.is_host()) emulator_.emplace(target);
}

fs::path CompiledModel::build_for_linux() const {
  const bool timed = target_->is_host();
  const std::string main =
      cat("#include \"", timed ? "timing" : "counting", ".hpp\"\n#include \"model.hpp\"\n\n",
          "int main(int argc, char** argv) {\n  return ingot::runner::serve<", model_and_backends_,
          ", ingot::runner::", timed ? "Timing" : "Counting", ">(argc, argv);\n}\n");
  return build_program(toolchain_,
                       {{"main.cpp", main}, {"model.hpp", emit_header(*model_, "model", "a model")}},
                       {"main.cpp"}, printable(path_.filename().string()));
}

fs::path CompiledModel::build_for_board(Purpose purpose) const {
  const std::string name = printable(path_.filename().string());
  const std::string network = "Running<ingot::Network<" + model_and_backends_;
  const std::map<Purpose, std::pair<std::string, std::string>> images = {
      {Purpose::run, {network + ">>", name}},
      {Purpose::profile, {network + ", ingot::Hooked<MarkSteps>>>", name + " with a hook"}},
      {Purpose::describe, {cat("Describing<", model_and_backends_, ">"), "the plan of " + name}},
      {Purpose::empty, {"Empty", "an empty image"}}};
  const auto& [type, label] = images.at(purpose);
  std::string source = cat("#include \"on_board.hpp\"\n#include \"model.hpp\"\n\nnamespace ingot::runner {\n",
                           "using Image = ", type, ";\n");
  for (const char* function : {"receive_inputs", "infer", "send_outputs"})
    source += cat("void ", function, "() { Image::", function, "(); }\n");
  source += "}\n";
  const std::string header = purpose == Purpose::empty ? "" : emit_header(*model_, "model", "a model");
  try {
    return build_program(toolchain_, {{"model.cpp", source}, {"model.hpp", header}},
                         {"startup.cpp", "harness.cpp", "model.cpp"}, label);
  } catch (const BuildError& error) {
    check_no_overflow(*target_, error.diagnostics);
    throw;
  }
}

const fs::path& CompiledModel::program(Purpose purpose) {
  fs::path& built = programs_[target_->is_board() ? purpose : Purpose::run];
  if (built.empty()) built = target_->is_board() ? build_for_board(purpose) : build_for_linux();
  return built;
}

std::string CompiledModel::ask(Purpose purpose, bool measures, std::size_t amount, std::string_view input) {
  const std::string mode = purpose == Purpose::describe  ? "describe"
                           : purpose == Purpose::profile ? "profile"
                           : measures                    ? "measure"
                                                         : "run";
  Finished finished;
  if (!emulator_) {
    finished = run_process({program(purpose), mode, std::to_string(amount)}, input);
  } else if (!target_->is_board()) {
    finished = emulator_->run(program(purpose), {mode, std::to_string(amount)}, input, measures);
  } else {
    const runner::BoardRequest request{measures ? 1U : 0U, static_cast<std::uint32_t>(amount)};
    const std::string header(reinterpret_cast<const char*>(&request), sizeof request);
    finished = emulator_->run(program(purpose), {}, cat(header, input), measures);
  }
  if (finished.failure.empty()) return std::move(finished.output);
  while (finished.errors.ends_with('\n')) finished.errors.pop_back();
  throw Error(finished.errors.empty() ? "the compiled model " + finished.failure : finished.errors);
}

void CompiledModel::check_fits() {
  if (!target_->is_board()) return;
  check_weights_fit(*target_, *model_);
  check_arena_fits(*target_, Json::parse(ask(Purpose::describe, false, 1))["arena_bytes"]);
}

Samples CompiledModel::run(const Samples& inputs) {
  return about(path_, [&] {
    check_fits();
    Samples outputs{inputs.steps, ask(Purpose::run, false, inputs.steps, inputs.bytes)};
    std::size_t step_bytes = 0;
    for (const Port& port : model_->outputs) step_bytes += model_->tensor(port.tensor).info.bytes();
    if (outputs.bytes.size() != step_bytes * inputs.steps)
      throw Error("the compiled model's output is incomplete");
    return outputs;
  });
}

Json CompiledModel::describe() {
  return about(path_, [&] { return Json::parse(ask(Purpose::describe, false, 1)); });
}

Json CompiledModel::time(const Samples& inputs, double seconds, bool each_step) {
  const auto microseconds = static_cast<std::size_t>(seconds * 1e6);
  return about(path_, [&] {
    return Json::parse(ask(each_step ? Purpose::profile : Purpose::run, true, microseconds, inputs.bytes));
  });
}

Json CompiledModel::count(const Samples& inputs) {
  return about(path_, [&] {
    check_fits();
    const Counts counts = read_counts(*target_, ask(Purpose::run, true, 1, inputs.bytes), 0);
    Json report = {{"instructions", counts.instructions}};
    if (!target_->is_board()) return report;
    const Footprint image = footprint_of(program(Purpose::run), *model_);
    const Footprint empty = footprint_of(program(Purpose::empty), {});
    report["flash_code_bytes"] = image.flash_bytes - image.model_bytes - empty.flash_bytes;
    report["flash_model_bytes"] = image.model_bytes;
    report["ram_bytes"] = image.static_ram_bytes - empty.static_ram_bytes + counts.stack_bytes;
    report["stack_bytes"] = counts.stack_bytes;
    return report;
  });
}

std::vector<std::int64_t> CompiledModel::count_steps(const Samples& inputs) {
  const std::size_t steps = describe()["steps"].size();
  return about(path_, [&] {
    return read_counts(*target_, ask(Purpose::profile, true, 1, inputs.bytes), steps).steps;
  });
}

}  // namespace ingot::tool
