// A model built into programs for a target. runner/ is the other end.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "host/toolchain.hpp"
#include "model/model.hpp"
#include "run/engine.hpp"
#include "run/gpu_flags.hpp"
#include "run/placement.hpp"
#include "target/emulator.hpp"

namespace ingot::tool {

Ports ports_of(const Model& model);

// Throws an Error for a pin that names no layer of the model.
void check_pins(const Placement& placement, const Model& model);

// Each method takes the programs that it needs from the cache, or builds them.
class CompiledModel final : public Engine {
 public:
  // `path` is for messages. `model` must outlive this. Without `gpu` only its plan is wanted, which a model
  // has even if its weights cannot fit the board.
  CompiledModel(const Model& model, const fs::path& path, const Placement& placement, const Target& target,
                const std::optional<GpuFlags>& gpu = GpuFlags{});

  // The steps and the memory.
  [[nodiscard]] nlohmann::ordered_json plan();
  // On the host: times of whole inferences, and with `each_step` those of the steps too.
  [[nodiscard]] nlohmann::ordered_json time(std::string_view inputs, double seconds, bool each_step);
  // On any other target: the instructions of one inference, and a board's flash and RAM.
  [[nodiscard]] nlohmann::ordered_json count(std::string_view inputs);
  [[nodiscard]] std::vector<std::int64_t> count_steps(std::string_view inputs);
  // As runner/packing.hpp sends them.
  [[nodiscard]] std::string packed_weights();

 private:
  // Under Linux one program does everything but `pack`. A board has an image for each purpose, so that the
  // one that is measured holds nothing but the model.
  enum class Purpose : std::uint8_t { run, observe, profile, describe, pack, empty };

  std::string ask_description() override;
  std::string ask_run(std::size_t count, std::string_view request, bool observed) override;
  [[nodiscard]] bool can_run_unobserved() const override { return target_->is_board(); }

  const fs::path& program(Purpose purpose);
  [[nodiscard]] fs::path build_for_linux(Purpose purpose) const;
  [[nodiscard]] fs::path build_for_board(Purpose purpose) const;
  [[nodiscard]] std::string ask(Purpose purpose, bool measures, std::size_t amount,
                                std::string_view input = {});
  void check_arena();

  const Model* model_;
  std::string name_;
  std::string includes_;
  std::string model_and_backends_;  // as template arguments
  std::string policies_;
  const Target* target_;
  std::optional<GpuFlags> gpu_;  // if the placement names GpuAcc
  Toolchain toolchain_;
  std::optional<Emulator> emulator_;
  std::map<Purpose, fs::path> programs_;
  std::mutex building_;
};

}  // namespace ingot::tool
