#include "session/outputs.hpp"

#include "io/real_lengths.hpp"
#include "session/inputs.hpp"
#include "session/printing.hpp"

namespace ingot::tool {
namespace {

std::vector<std::size_t> chosen_order(const std::vector<PortInfo>& ports,
                                      const std::vector<std::string>& wanted) {
  const std::vector<std::string> names = names_of(ports);
  return places_of(wanted.empty() ? names : wanted, names, "-o", "output");
}

std::vector<PortInfo> in_order(const std::vector<PortInfo>& ports, const std::vector<std::size_t>& order) {
  std::vector<PortInfo> chosen;
  chosen.reserve(order.size());
  for (const std::size_t index : order) chosen.push_back(ports[index]);
  return chosen;
}

}  // namespace

Outputs::Outputs(const std::vector<PortInfo>& ports, const RunOptions& options, std::size_t inferences)
    : options_(&options),
      order_(chosen_order(without_lengths(ports), options.output_names)),
      ports_(in_order(ports, order_)),
      ranking_(options.top_k, options.labels, ports_),
      written_(options.output_files.size()),
      compared_(options.expected_files.size()),
      differences_(options.other_backends.empty() ? 0 : ports_.size()) {
  check_file_count(written_.size(), ports_.size(), "-w", "output", options);
  check_file_count(compared_.size(), ports_.size(), "-C", "output", options);
  for (const fs::path& path : options.output_files) check_output_format(path);
  for (const fs::path& path : options.expected_files) {
    const PortInfo& port = port_of_file(expected_.size());
    if (!port.lengths.empty()) {  // only a run tells its shape
      expected_.emplace_back();
      continue;
    }
    expected_.push_back(read_output(path, port, options.reading.sequence, options.dequantize));
    if (const std::size_t steps = expected_.back().size() / port.elements();
        options.reading.sequence && steps != inferences)
      throw Error(
          cat(path.string(), ": it has ", counted(steps, "step"), ", but the inputs have ", inferences));
  }
}

TensorData Outputs::shown(const Outcome& outcome, std::size_t chosen) const {
  const TensorData data = real_part(ports_[chosen], outcome.outputs[order_[chosen]], outcome.outputs);
  return options_->dequantize ? ports_[chosen].dequantized(data) : data;
}

void Outputs::keep(std::vector<Kept>& slots, std::size_t chosen, const Kept& own) const {
  if (slots.empty()) return;
  Kept& slot = slots[(inference_ % slots.size() * ports_.size() + chosen) % slots.size()];
  if (!options_->reading.sequence || inference_ == 0) slot = {own.port, {own.data.type}};
  if (slot.port.info != own.port.info)
    throw Error(cat(own.port.subject(), " changes its length from step to step, which one file cannot hold"));
  slot.data.bytes += own.data.bytes;
}

void Outputs::add(const Outcome& outcome, std::ostream& stream) {
  for (std::size_t chosen = 0; chosen < ports_.size(); ++chosen) {
    const TensorData data = shown(outcome, chosen);
    const PortInfo port = real_port(ports_[chosen], outcome.outputs);
    if (options_->top_k > 0)
      ranking_.print(port, data, stream);
    else if (!options_->quiet)
      print_output(ports_[chosen].name, data, stream);
    keep(written_, chosen, {port, data});
    keep(compared_, chosen, {port, data});
  }
  ++inference_;
}

void Outputs::compare(const Outcome& own, const Outcome& other) {
  for (std::size_t chosen = 0; chosen < ports_.size(); ++chosen) {
    if (real_port(ports_[chosen], own.outputs).info != real_port(ports_[chosen], other.outputs).info)
      throw Error(cat("-B: ", ports_[chosen].subject(), " has another length on those backends"));
    differences_[chosen].add(shown(own, chosen), shown(other, chosen));
  }
}

std::vector<std::string> Outputs::finish(std::ostream& stream, std::vector<FileContent>& files) const {
  for (std::size_t file = 0; file < written_.size() && !written_[file].port.kind.empty(); ++file)
    files.push_back(output_file(options_->output_files[file], written_[file].port, written_[file].data,
                                options_->reading.sequence));

  std::vector<std::string> excesses;
  const auto report = [&](const std::string& other, const PortInfo& port, const Difference& difference) {
    const std::string line = cat("Against ", other, ", ", port.subject(), ": ", difference.text());
    stream << line << '\n';
    if (options_->tolerance && difference.exceeds(*options_->tolerance)) excesses.push_back(line);
  };
  for (std::size_t file = 0; file < compared_.size() && !compared_[file].port.kind.empty(); ++file) {
    const auto& [port, data] = compared_[file];
    const fs::path& path = options_->expected_files[file];
    const TensorData expected =
        port_of_file(file).lengths.empty()
            ? expected_[file]
            : read_output(path, port, options_->reading.sequence, options_->dequantize);
    if (expected.size() != data.size())
      throw Error(cat(path.string(), ": it has another number of steps than the inputs"));
    Difference difference;
    difference.add(expected.type == data.type ? data : port.dequantized(data), expected);
    report(path.string(), port, difference);
  }
  for (std::size_t chosen = 0; const Difference& difference : differences_)
    report(join(options_->other_backends, ","), ports_[chosen++], difference);
  return excesses;
}

}  // namespace ingot::tool
