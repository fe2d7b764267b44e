#include "session/inputs.hpp"

#include <cmath>

#include "io/real_lengths.hpp"
#include "messages.hpp"

namespace ingot::tool {
namespace {

struct Loaded {
  const fs::path* path = nullptr;
  TensorData data;
  Shape shape;  // of one step

  [[nodiscard]] std::size_t steps() const { return data.size() / std::max(shape.elements(), 1); }
};

std::vector<std::string> interleave(const std::vector<Loaded>& set, const std::vector<PortInfo>& ports) {
  const auto first = std::ranges::find_if(set, [](const Loaded& one) { return one.shape.elements() > 0; });
  const std::size_t steps = first == set.end() ? 1 : first->steps();
  std::vector<Shape> shapes;
  shapes.reserve(set.size());
  for (const Loaded& one : set) shapes.push_back(one.shape);
  const std::string lengths = lengths_for(ports, shapes);
  std::vector<std::string> inputs(steps);
  for (std::size_t port = 0; port < set.size(); ++port) {
    const Loaded& own = set[port];
    if (own.shape.elements() > 0 && own.steps() != steps)
      throw Error(cat(own.path->string(), ": it has ", counted(own.steps(), "step"), ", but ",
                      first->path->string(), " has ", steps));
    const std::size_t size = own.data.bytes.size() / steps;
    for (std::size_t step = 0; step < steps; ++step)
      inputs[step] += padded_to_bounds(ports[port],
                                       std::string_view(own.data.bytes).substr(step * size, size), own.shape);
  }
  for (std::string& one : inputs) one += lengths;
  return inputs;
}

std::string seeded_inputs(const std::vector<PortInfo>& ports) {
  std::string bytes;
  std::uint32_t state = 1;  // every run measures the same values
  for (const PortInfo& port : ports) {
    TensorData data{port.info.type};
    const Range range = range_of(data.type);
    for (std::size_t i = 0; i < port.elements(); ++i) {
      state = 1664525 * state + 1013904223;
      const Exact noise = static_cast<std::int32_t>(state) * Exact{0x1p-31};
      // Wide integers may be indices or divisors.
      data.append(port.range.is_length()                            ? port.range.most
                  : is_floating(data.type)                          ? noise
                  : is_integer(data.type) && size_of(data.type) > 1 ? 1
                  : data.type == ElementType::boolean
                      ? state >> 31
                      : range.low + std::floor((noise + 1) / 2 * (range.high - range.low + 1)));
    }
    bytes += data.bytes;
  }
  return bytes;
}

}  // namespace

void check_file_count(std::size_t files, std::size_t ports, const char* flag, const char* kind,
                      const RunOptions& options) {
  if (files == 0 || files == ports) return;
  const bool chosen = kind == std::string_view("output") && !options.output_names.empty();
  const std::string counts = cat(chosen ? "-o names " : "the model has ", counted(ports, kind), ", but ",
                                 flag, " names ", counted(files, "file"));
  if (ports == 0 || files % ports != 0) throw Error(counts);
  if (options.reading.sequence) throw Error(counts + "; --sequence takes one set");
  if (options.reuse_buffers) throw UsageError(counts + "; --reuse-buffers (-R) takes one set");
  if (files / ports > options.iterations && options.tolerance)
    throw UsageError(cat(flag, " names ", files / ports, " sets of files; give -I ", files / ports,
                         ", or --tolerance would leave some unchecked"));
  if (files / ports > options.iterations) {
    warn(flag, " names ", files / ports, " sets of files, but only ", options.iterations,
         " will be used: the iterations (-I) are fewer");
  }
}

std::vector<std::string> read_inputs(const std::vector<PortInfo>& all, const RunOptions& options) {
  const std::vector<PortInfo> ports = without_lengths(all);
  const std::vector<std::size_t> order = options.import.input_order(names_of(ports));
  std::vector<fs::path> files = options.input_files;
  ReadOptions reading = options.reading;
  reading.shares_archive = is_shared_archive(files, ports.size());
  if (reading.shares_archive) files.assign(ports.size(), options.input_files.front());
  check_file_count(files.size(), ports.size(), "-d", "input", options);

  std::vector<std::string> inputs;
  bool has_image = false;
  bool has_sound = false;
  for (std::size_t first = 0; first < files.size(); first += ports.size()) {
    std::vector<Loaded> set(ports.size());
    for (std::size_t i = 0; i < ports.size(); ++i) {
      InputFile file = read_input(files[first + i], ports[order[i]], reading);
      has_image = has_image || file.is_image;
      has_sound = has_sound || file.is_sound;
      set[order[i]] = {&files[first + i], std::move(file.data), file.shape};
    }
    for (std::string& one : interleave(set, all)) inputs.push_back(std::move(one));
  }
  if (options.reading.image.any() && !has_image) throw UsageError("the --image options need an image in -d");
  if ((reading.sound.hop || reading.sound.sample_rate) && !has_sound)
    throw UsageError("--hop and --sample-rate need a WAV file in -d");
  if (!files.empty()) return inputs;

  if (!ports.empty()) note("the inputs are zeros; -d names input files");
  std::string zeros;
  for (const PortInfo& port : all) zeros += zero_input(port, options.reading.quantize).bytes;
  return {zeros};
}

std::string given_or_seeded_inputs(const std::vector<PortInfo>& ports, const RunOptions& options) {
  if (options.input_files.empty()) return seeded_inputs(ports);
  const std::size_t count = without_lengths(ports).size();
  if (options.input_files.size() != count && !is_shared_archive(options.input_files, count))
    throw Error(cat("the model has ", counted(count, "input"), ", but -d names ",
                    counted(options.input_files.size(), "file")));
  return read_inputs(ports, options).front();
}

}  // namespace ingot::tool
