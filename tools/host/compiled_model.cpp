#include "host/compiled_model.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "emit/header.hpp"
#include "error.hpp"
#include "format.hpp"
#include "host/build.hpp"
#include "host/cache.hpp"
#include "host/process.hpp"
#include "runner/protocol.hpp"
#include "target/board_memory.hpp"
#include "target/counts.hpp"
#include "target/footprint.hpp"

namespace ingot::tool {
namespace {

using Json = nlohmann::ordered_json;

std::vector<PortInfo> ports_of(const Model& model, const std::vector<Port>& ports, const char* kind) {
  std::vector<PortInfo> list;
  for (const Port& port : ports) {
    const ModelTensor& tensor = model.tensor(port.tensor);
    list.push_back(
        {kind, port.label.empty() ? tensor.name : port.label, tensor.info, tensor.scale, tensor.zero_point});
  }
  return list;
}

// As runner/device.hpp reads them.
void append_device_words(const GpuFlags& flags, std::vector<std::string>& command) {
  fs::path cache = flags.cache_file;
  if (cache.empty()) {
    cache = cache_folder() / "opencl";
    if (fs::create_directory(cache)) fs::permissions(cache, fs::perms::owner_all);
  }
  const bool is_read_only = !flags.cache_file.empty() && !flags.saves_cache_file;
  command.insert(command.end(),
                 {std::to_string(flags.device), flags.half ? "1" : "0", cache, is_read_only ? "1" : "0",
                  flags.tuning_path, std::to_string(flags.tuning_level)});
}

}  // namespace

Ports ports_of(const Model& model) {
  return {ports_of(model, model.inputs, "input"), ports_of(model, model.outputs, "output")};
}

void check_pins(const Placement& placement, const Model& model) {
  for (const auto& [node, backend] : placement.pins) {
    if (std::ranges::count(model.nodes, node, &ModelNode::name) == 0)
      throw Error(
          cat("--pin: the model has no layer '", printable(node), "'; `ingot inspect` lists the layers"));
  }
}

CompiledModel::CompiledModel(const Model& model, const fs::path& path, const Placement& placement,
                             const Target& target, const std::optional<GpuFlags>& gpu)
    : Engine(path.string(), ports_of(model)),
      model_(&model),
      name_(printable(path.filename().string())),
      includes_(placement.includes()),
      model_and_backends_("model::Model, " + placement.spelled()),
      policies_(placement.policies()),
      target_(&target),
      toolchain_(Toolchain::find(target).with_headers(model.headers)) {
  check_pins(placement, model);
  if (placement.names_gpu()) {
    gpu_ = gpu.value_or(GpuFlags{});
    toolchain_ = toolchain_.with_library("-lOpenCL");
  }
  if (placement.threads > 1) {
    if (target.is_board())
      throw UsageError(cat("--threads needs Linux, which --target ", target.name, " lacks"));
    toolchain_ = toolchain_.with_library("-pthread");
  }
  if (!target.is_host()) emulator_.emplace(target);
  if (gpu && target.is_board()) about(path.string(), [&] { check_weights_fit(target, model); });
}

fs::path CompiledModel::build_for_linux(Purpose purpose) const {
  const auto serving = [&](const char* meter) {
    return cat("serve<ingot::runner::", meter, ", ", model_and_backends_, policies_, ">(argc, argv)");
  };
  const auto [header, call] = purpose == Purpose::pack
                                  ? std::pair("packing", cat("serve_packed<", model_and_backends_, ">()"))
                              : target_->is_host() ? std::pair("timing", serving("Timing"))
                                                   : std::pair("counting", serving("Counting"));
  const std::string main = cat(includes_, "#include \"", header, R"(.hpp"
#include "model.hpp"

int main([[maybe_unused]] int argc, [[maybe_unused]] char** argv) {
  return ingot::runner::)",
                               call, ";\n}\n");
  return build_program(toolchain_,
                       {{"main.cpp", main}, {"model.hpp", emit_header(*model_, "model", "a model")}},
                       {"main.cpp"}, name_);
}

fs::path CompiledModel::build_for_board(Purpose purpose) const {
  const std::string arguments = model_and_backends_ + policies_;
  const std::string network = "Running<ingot::Network<" + arguments;
  const std::map<Purpose, std::pair<std::string, std::string>> images = {
      {Purpose::run, {network + ">>", name_}},
      {Purpose::observe, {cat("Observing<", arguments, ">"), name_ + " with an observer"}},
      {Purpose::profile, {network + ", ingot::Hooked<MarkSteps>>>", name_ + " with a hook"}},
      {Purpose::describe, {cat("Describing<", arguments, ">"), "the plan of " + name_}},
      {Purpose::pack,
       {cat("Packing<Empty, send, stop, ", model_and_backends_, ">"), "the packer of " + name_}},
      {Purpose::empty, {"Empty", "an empty image"}}};
  const auto& [type, label] = images.at(purpose);
  std::string source = cat(includes_, purpose == Purpose::pack ? "#include \"packing.hpp\"\n" : "",
                           "#include \"on_board.hpp\"\n#include \"model.hpp\"\n\nnamespace ingot::runner {\n",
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
  const std::scoped_lock lock(building_);
  fs::path& built = programs_[target_->is_board() || purpose == Purpose::pack ? purpose : Purpose::run];
  if (built.empty()) built = target_->is_board() ? build_for_board(purpose) : build_for_linux(purpose);
  return built;
}

std::string CompiledModel::ask(Purpose purpose, bool measures, std::size_t amount, std::string_view input) {
  const std::string mode = purpose == Purpose::describe  ? "describe"
                           : purpose == Purpose::profile ? "profile"
                           : measures                    ? "measure"
                                                         : "run";
  Finished finished;
  if (!emulator_) {
    std::vector<std::string> command = {program(purpose), mode, std::to_string(amount)};
    if (gpu_) append_device_words(*gpu_, command);
    finished = run_process(command, input);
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

void CompiledModel::check_arena() {
  if (target_->is_board()) {
    const Json sizes = plan();
    check_arena_fits(*target_,
                     sizes["arena_bytes"].get<std::size_t>() + sizes["state_bytes"].get<std::size_t>());
  }
}

std::string CompiledModel::ask_description() { return ask(Purpose::describe, false, 1); }

std::string CompiledModel::ask_run(std::size_t count, std::string_view request, bool observed) {
  check_arena();
  return ask(observed ? Purpose::observe : Purpose::run, false, count, request);
}

Json CompiledModel::plan() { return Json::parse(description().plan); }

Json CompiledModel::time(std::string_view inputs, double seconds, bool each_step) {
  const auto microseconds = static_cast<std::size_t>(seconds * 1e6);
  return about(path(), [&] {
    return Json::parse(ask(each_step ? Purpose::profile : Purpose::run, true, microseconds, inputs));
  });
}

Json CompiledModel::count(std::string_view inputs) {
  return about(path(), [&] {
    check_arena();
    const Counts counts = read_counts(*target_, ask(Purpose::run, true, 1, inputs), 0);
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

std::vector<std::int64_t> CompiledModel::count_steps(std::string_view inputs) {
  const std::size_t steps = description().results.size();
  return about(path(),
               [&] { return read_counts(*target_, ask(Purpose::profile, true, 1, inputs), steps).steps; });
}

std::string CompiledModel::packed_weights() {
  return about(path(), [&] { return ask(Purpose::pack, false, 1); });
}

}  // namespace ingot::tool
