// The program that the command builds around a model under Linux. It reads the weights from
// `weights_descriptor`.
//
//   run COUNT             that many observed inferences
//   time MICROSECONDS     prints how long inferences take
//   count 0               marks one inference
#include <sys/stat.h>
#include <unistd.h>
#include <cstdlib>
#include <string_view>

#include "runnable.hpp"

namespace ingot::runner {
namespace {

// The copy is aligned, and lives as long as the program.
Status read_weights(std::span<const std::byte>& weights) {
  struct stat file{};
  if (fstat(weights_descriptor, &file) != 0) return "the ingot command runs this program";
  const auto size = static_cast<std::size_t>(file.st_size);
  static void* copy = nullptr;
  if (posix_memalign(&copy, 64, size + 1) != 0) return "there is not enough memory for the weights";
  weights = {static_cast<const std::byte*>(copy), size};
  for (std::size_t done = 0; done < size;) {
    const ssize_t count =
        pread(weights_descriptor, static_cast<char*>(copy) + done, size - done, static_cast<off_t>(done));
    if (count <= 0) return "cannot read the weights";
    done += static_cast<std::size_t>(count);
  }
  return {};
}

Status answer(Runnable& model, std::string_view mode, long long amount, DeviceWords words) {
  const std::uint64_t start = Streams::now();
  std::span<const std::byte> weights;
  if (const Status status = read_weights(weights); !status.ok()) return status;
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
