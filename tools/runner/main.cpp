// The program that the command builds around a model under Linux. It reads the weights from
// `weights_descriptor`.
//
//   run COUNT             that many observed inferences
//   time MICROSECONDS     prints how long inferences take
//   count 0               marks one inference
#include <sys/mman.h>
#include <sys/stat.h>
#include <cstdlib>
#include <string_view>

#include "runnable.hpp"

namespace ingot::runner {
namespace {

// The weights stay mapped as long as the program runs.
Status map_weights(std::span<const std::byte>& weights) {
  struct stat file{};
  if (fstat(weights_descriptor, &file) != 0) return "the ingot command runs this program";
  const auto size = static_cast<std::size_t>(file.st_size);
  const void* bytes = mmap(nullptr, size + 1, PROT_READ, MAP_PRIVATE | MAP_POPULATE, weights_descriptor, 0);
  if (bytes == MAP_FAILED) return "there is not enough memory for the weights";
  weights = {static_cast<const std::byte*>(bytes), size};
  return {};
}

Status answer(Runnable& model, std::string_view mode, long long amount, DeviceWords words) {
  const std::uint64_t start = Streams::now();
  std::span<const std::byte> weights;
  if (const Status status = map_weights(weights); !status.ok()) return status;
  if (const Status status = model.prepare(weights, words); !status.ok()) return status;
  if (mode == "run") return run_observed(model, {stdin, stdout}, amount);
  return mode == "time" ? print_times(model, amount, start) : count_instructions(model);
}

}  // namespace

}  // namespace ingot::runner

int main(int argc, char** argv) {
  const std::unique_ptr<ingot::runner::Runnable> model(ingot::runner::make_model());
  const ingot::Status status =
      argc < 3 ? "the ingot command runs this program"
      : !model ? "there is not enough memory for the model"
               : ingot::runner::answer(*model, argv[1], std::strtoll(argv[2], nullptr, 10),
                                       {argv + 3, argv + argc});
  if (status.ok()) return 0;
  std::fprintf(stderr, "%s%s%s\n", status.subject(), *status.subject() == '\0' ? "" : ": ", status.reason());
  return 1;
}
