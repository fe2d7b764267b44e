#include "session/outputs.hpp"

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
      order_(chosen_order(ports, options.output_names)),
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
    expected_.push_back(read_output(path, port, options.reading.sequence, options.dequantize));
    if (const std::size_t steps = expected_.back().size() / port.elements();
        options.reading.sequence && steps != inferences)
      throw Error(
          cat(path.string(), ": it has ", counted(steps, "step"), ", but the inputs have ", inferences));
  }
}

TensorData Outputs::shown(const Outcome& outcome, std::size_t chosen) const {
  const TensorData& data = outcome.outputs[order_[chosen]];
  return options_->dequantize ? ports_[chosen].dequantized(data) : data;
}

void Outputs::keep(std::vector<TensorData>& slots, std::size_t chosen, const TensorData& data) const {
  if (slots.empty()) return;
  TensorData& slot = slots[(inference_ % slots.size() * ports_.size() + chosen) % slots.size()];
  if (!options_->reading.sequence) slot.bytes.clear();
  slot.type = data.type;
  slot.bytes += data.bytes;
}

void Outputs::add(const Outcome& outcome, std::ostream& stream) {
  for (std::size_t chosen = 0; chosen < ports_.size(); ++chosen) {
    const TensorData data = shown(outcome, chosen);
    if (options_->top_k > 0)
      ranking_.print(ports_[chosen], data, stream);
    else if (!options_->quiet)
      print_output(ports_[chosen].name, data, stream);
    keep(written_, chosen, data);
    keep(compared_, chosen, data);
  }
  ++inference_;
}

void Outputs::compare(const Outcome& own, const Outcome& other) {
  for (std::size_t chosen = 0; chosen < ports_.size(); ++chosen)
    differences_[chosen].add(shown(own, chosen), shown(other, chosen));
}

void Outputs::finish(std::ostream& stream, std::vector<FileContent>& files) const {
  for (std::size_t file = 0; file < written_.size() && !written_[file].bytes.empty(); ++file)
    files.push_back(output_file(options_->output_files[file], port_of_file(file), written_[file],
                                options_->reading.sequence));

  for (std::size_t file = 0; file < compared_.size() && !compared_[file].bytes.empty(); ++file) {
    const PortInfo& port = port_of_file(file);
    Difference difference;
    difference.add(
        expected_[file].type == compared_[file].type ? compared_[file] : port.dequantized(compared_[file]),
        expected_[file]);
    stream << "Against " << options_->expected_files[file].string() << ", " << port.subject() << ": "
           << difference.text() << '\n';
  }
  for (std::size_t chosen = 0; const Difference& difference : differences_)
    stream << "Against " << join(options_->other_backends, ",") << ", " << ports_[chosen++].subject() << ": "
           << difference.text() << '\n';
}

}  // namespace ingot::tool
