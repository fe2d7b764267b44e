// A model built into programs for a target.
#pragma once

#include <map>
#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "compiler/programs.hpp"
#include "compiler/toolchain.hpp"
#include "emulation/emulator.hpp"
#include "session/engine.hpp"
#include "session/gpu_flags.hpp"

namespace ingot::tool {

// Throws a UsageError if the placement has threads, and the target has none.
void check_threads(const Placement& placement, const Target& target);

// Each method takes the programs that it needs from the cache, or builds them.
class CompiledModel final : public Engine {
 public:
  // `path` is for messages. `model` must outlive this. Without `gpu` only its plan is wanted, which a model
  // has even if its weights cannot fit the board.
  CompiledModel(const Model& model, const fs::path& path, const Placement& placement, const Target& target,
                const std::optional<GpuFlags>& gpu = GpuFlags{});

  // The steps and the memory.
  [[nodiscard]] nlohmann::ordered_json plan();
  // On the host: the times of whole inferences, and the plan's steps with the fastest time of each.
  [[nodiscard]] nlohmann::ordered_json time(std::string_view inputs, double seconds);
  [[nodiscard]] nlohmann::ordered_json time_steps(std::string_view inputs, double seconds);
  // On any other target: the instructions of one inference, and a board's flash and RAM.
  [[nodiscard]] nlohmann::ordered_json count(std::string_view inputs);
  [[nodiscard]] std::vector<std::int64_t> count_steps(std::string_view inputs);
  // For a model that the command cannot plan: its packed weights, as runner/packing.hpp sends them.
  [[nodiscard]] std::string packed_weights();
  // On the host: writes the weights to a file, and returns the library of runner/library.cpp that reads them.
  [[nodiscard]] fs::path library(const fs::path& weights_file);
  // The options of GpuAcc, as runner/hosted.hpp reads them.
  [[nodiscard]] std::vector<std::string> device_words() const;

 private:
  std::string ask_description() override;
  std::string ask_run(std::size_t count, std::string_view request, bool observed) override;
  [[nodiscard]] bool can_run_unobserved() const override { return target_->is_board(); }

  const fs::path& program(Purpose purpose);
  void write_weights(const Descriptor& file) const;
  const Descriptor& weights();
  // `mode` is as runner/main.cpp takes it.
  [[nodiscard]] std::string ask(Purpose purpose, const std::string& mode, std::size_t amount,
                                std::string_view input = {});
  [[nodiscard]] nlohmann::ordered_json ask_times(Purpose purpose, std::string_view inputs, double seconds);
  void check_arena();

  const Model* model_;
  std::string name_;
  Placement placement_;
  const Target* target_;
  std::optional<GpuFlags> gpu_;  // if the placement names GpuAcc
  Toolchain toolchain_;
  std::optional<Emulator> emulator_;
  std::optional<ModelPlan> plan_;
  std::optional<Packing> packing_;
  std::optional<Descriptor> weights_;  // for the programs under Linux
  std::map<Purpose, fs::path> programs_;
  std::mutex building_;
};

}  // namespace ingot::tool
