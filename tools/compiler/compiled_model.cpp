#include "compiler/compiled_model.hpp"

#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "compiler/build.hpp"
#include "compiler/cache.hpp"
#include "compiler/process.hpp"
#include "emit/weight_file.hpp"
#include "emulation/board_memory.hpp"
#include "emulation/counts.hpp"
#include "emulation/footprint.hpp"
#include "error.hpp"
#include "format.hpp"
#include "plan/describe.hpp"
#include "runner/protocol.hpp"

namespace ingot::tool {
namespace {

using Json = nlohmann::ordered_json;

fs::path folder_for_kernels() {
  fs::path folder = cache_folder() / "opencl";
  if (fs::create_directory(folder)) fs::permissions(folder, fs::perms::owner_all);
  return folder;
}

}  // namespace

void check_threads(const Placement& placement, const Target& target) {
  if (placement.threads > 1 && target.is_board())
    throw UsageError(cat("--threads needs Linux, which --target ", target.name, " lacks"));
}

CompiledModel::CompiledModel(const Model& model, const fs::path& path, const Placement& placement,
                             const Target& target, const std::optional<GpuFlags>& gpu)
    : Engine(path.string(), ports_of(model)),
      model_(&model),
      name_(printable(path.filename().string())),
      placement_(placement),
      target_(&target),
      toolchain_(Toolchain::find(target).with_headers(model.headers)) {
  check_pins(placement, model);
  if (!model.tuned.instruction_set.empty()) check_tuned_for(model, {toolchain_.machine()});
  if (placement.names_gpu()) {
    gpu_ = gpu.value_or(GpuFlags{});
    toolchain_ = toolchain_.with_opencl();
  }
  check_threads(placement, target);
  if (placement.threads > 1) toolchain_ = toolchain_.with_library("-pthread");
  if (!target.is_host()) emulator_.emplace(target);
  if (ModelPlan::can_plan(model)) {
    about(path.string(), [&] {
      packing_.emplace(plan_.emplace(model, placement, toolchain_.machine()), target.is_board());
    });
  }
  if (gpu && target.is_board()) about(path.string(), [&] { check_weights_fit(target, model); });
}

const fs::path& CompiledModel::program(Purpose purpose) {
  const std::scoped_lock lock(building_);
  fs::path& built = programs_[purpose];
  if (!built.empty()) return built;
  const ProgramSources sources{model_, &placement_, plan_ ? &*plan_ : nullptr,
                               packing_ ? &*packing_ : nullptr};
  const std::map<Purpose, std::string> labels = {{Purpose::describe, "the plan of " + name_},
                                                 {Purpose::pack, "the packer of " + name_},
                                                 {Purpose::mark_steps, name_ + " with a hook"},
                                                 {Purpose::empty, "an empty image"}};
  const std::string& label = labels.contains(purpose) ? labels.at(purpose) : name_;
  try {
    return built = build_program(
               purpose == Purpose::library ? toolchain_.for_loading() : toolchain_,
               target_->is_board() ? sources.for_board(purpose) : sources.for_linux(purpose), label);
  } catch (const BuildError& error) {
    if (target_->is_board()) check_no_overflow(*target_, error.diagnostics);
    throw;
  }
}

void CompiledModel::write_weights(const Descriptor& file) const {
  const auto write = [&](std::string_view bytes) {
    if (!file.write_all(bytes)) throw Error("cannot write a temporary file: " + system_reason());
  };
  if (packing_)
    packing_->write_to(write);
  else
    write(format_weight_file(*model_));
}

const Descriptor& CompiledModel::weights() {
  const std::scoped_lock lock(building_);
  if (!weights_) write_weights(weights_.emplace(anonymous_file()));
  return *weights_;
}

fs::path CompiledModel::library(const fs::path& weights_file) {
  write_weights(Descriptor(open(weights_file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
  return program(Purpose::library);
}

std::vector<std::string> CompiledModel::device_words() const {
  if (!gpu_) return {};
  return gpu_->words(gpu_->cache_file.empty() ? folder_for_kernels() : fs::path());
}

std::string CompiledModel::ask(Purpose purpose, const std::string& mode, std::size_t amount,
                               std::string_view input) {
  const fs::path& built = program(purpose);
  Finished finished;
  if (!emulator_) {
    std::vector<std::string> command = {built, mode, std::to_string(amount)};
    std::ranges::move(device_words(), std::back_inserter(command));
    finished = run_process(command, input, {}, 0, &weights());
  } else if (!target_->is_board()) {
    finished = emulator_->run(built, {mode, std::to_string(amount)}, input, mode == "count", &weights());
  } else {
    const runner::BoardRequest request{mode == "count" ? 1U : 0U, static_cast<std::uint32_t>(amount)};
    const std::string header(reinterpret_cast<const char*>(&request), sizeof request);
    finished = emulator_->run(built, {}, cat(header, input), mode == "count", nullptr);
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

std::string CompiledModel::ask_description() {
  return plan_ ? describe(*plan_) : ask(Purpose::describe, "run", 1);
}

std::string CompiledModel::ask_run(std::size_t count, std::string_view request, bool observed) {
  check_arena();
  return ask(observed ? Purpose::observe : Purpose::run, "run", count, request);
}

Json CompiledModel::plan() { return Json::parse(description().plan); }

Json CompiledModel::ask_times(Purpose purpose, std::string_view inputs, double seconds) {
  return about(path(), [&] {
    return Json::parse(ask(purpose, "time", static_cast<std::size_t>(seconds * 1e6), inputs));
  });
}

Json CompiledModel::time(std::string_view inputs, double seconds) {
  return ask_times(Purpose::run, inputs, seconds);
}

Json CompiledModel::time_steps(std::string_view inputs, double seconds) {
  const Json times = ask_times(Purpose::observe, inputs, seconds)["step_min_us"];
  Json steps = plan()["steps"];
  for (std::size_t index = 0; Json & step : steps) step["min_us"] = times[index++];
  return steps;
}

Json CompiledModel::count(std::string_view inputs) {
  return about(path(), [&] {
    check_arena();
    const Counts counts = read_counts(*target_, ask(Purpose::run, "count", 1, inputs), 0);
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
  return about(path(), [&] {
    return read_counts(*target_, ask(Purpose::mark_steps, "count", 1, inputs), steps).steps;
  });
}

std::string CompiledModel::packed_weights() {
  return about(path(), [&] { return ask(Purpose::pack, "run", 1); });
}

}  // namespace ingot::tool
