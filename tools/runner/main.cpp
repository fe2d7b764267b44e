// The program that the command builds around a model under Linux. It reads the weights from
// `weights_descriptor`.
//
//   run COUNT             that many observed inferences
//   time MICROSECONDS     prints how long inferences take
//   count 0               marks one inference
#include <cstdlib>
#include <string_view>

#include "loading.hpp"
#include "runnable.hpp"

namespace ingot::runner {
namespace {

Status answer(Runnable& model, std::string_view mode, long long amount, DeviceWords words) {
  const std::uint64_t start = Streams::now();
  static MappedWeights weights;  // they outlive the model
  if (const Status status = weights.map(weights_descriptor); !status.ok()) return status;
  if (const Status status = model.prepare(weights.bytes(), words); !status.ok()) return status;
  if (mode == "run") return run_observed(model, {stdin, stdout}, amount);
  return mode == "time" ? print_times(model, amount, start) : count_instructions(model);
}

}  // namespace

}  // namespace ingot::runner

int main(int argc, char** argv) {
  const std::unique_ptr<ingot::runner::Runnable> model(ingot::runner::make_model());
  const ingot::Status status =
      argc < 3 ? "the ingot command runs this program"
      : !model ? ingot::runner::no_memory_for_model
               : ingot::runner::answer(*model, argv[1], std::strtoll(argv[2], nullptr, 10),
                                       {argv + 3, argv + argc});
  if (status.ok()) return 0;
  std::fprintf(stderr, "%s\n", ingot::runner::message_of(status).c_str());
  return 1;
}
