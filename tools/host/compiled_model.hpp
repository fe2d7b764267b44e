// A model built into programs for a target. runner/ is the other end.
#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "host/toolchain.hpp"
#include "io/tensor_files.hpp"
#include "model/model.hpp"
#include "target/emulator.hpp"

namespace ingot::tool {

// Each method takes the programs that it needs from the cache, or builds them.
class CompiledModel {
 public:
  // `path` is for messages. `model` must outlive this.
  CompiledModel(const Model& model, fs::path path, const std::vector<std::string>& backends,
                const Target& target);

  [[nodiscard]] Samples run(const Samples& inputs);
  // The steps and the memory.
  [[nodiscard]] nlohmann::ordered_json describe();
  // On the host: times of whole inferences, and with `each_step` those of the steps too.
  [[nodiscard]] nlohmann::ordered_json time(const Samples& inputs, double seconds, bool each_step);
  // On any other target: the instructions of one inference, and a board's flash and RAM.
  [[nodiscard]] nlohmann::ordered_json count(const Samples& inputs);
  [[nodiscard]] std::vector<std::int64_t> count_steps(const Samples& inputs);

 private:
  // Under Linux one program does everything. A board has an image for each purpose, so that the one that
  // is measured holds nothing but the model.
  enum class Purpose : std::uint8_t { run, profile, describe, empty };

  const fs::path& program(Purpose purpose);
  [[nodiscard]] fs::path build_for_linux() const;
  [[nodiscard]] fs::path build_for_board(Purpose purpose) const;
  [[nodiscard]] std::string ask(Purpose purpose, bool measures, std::size_t amount,
                                std::string_view input = {});
  void check_fits();

  const Model* model_;
  fs::path path_;
  std::string model_and_backends_;  // as template arguments
  const Target* target_;
  Toolchain toolchain_;
  std::optional<Emulator> emulator_;
  std::map<Purpose, fs::path> programs_;
};

}  // namespace ingot::tool
