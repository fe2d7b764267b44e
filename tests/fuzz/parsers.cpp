// A libFuzzer target for each parser. INGOT_FUZZ names the one to run; scripts/fuzz.sh runs them all.
#include <sys/mman.h>

#include <cstdlib>
#include <ingot/array_file.hpp>
#include <ingot/backends/gpu_acc.hpp>
#include <ingot/ingot.hpp>
#include <ingot/profiling/capture_reports.hpp>
#include <ingot/profiling/decoder.hpp>
#include <ingot/weight_file.hpp>

#include "digits.hpp"
#include "emit/header.hpp"
#include "emit/weight_file.hpp"
#include "io/descriptor.hpp"
#include "io/image.hpp"
#include "io/npy.hpp"
#include "io/text_tensor.hpp"
#include "onnx/importer.hpp"
#include "plan/packing.hpp"
#include "support/array_graph.hpp"
#include "tflite/importer.hpp"

namespace ingot::tool {
namespace {

void expect(bool holds) {
  if (!holds) std::abort();
}

std::span<const std::byte> bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

void write_out(Model model) {
  std::size_t bytes = 0;
  for (const ModelTensor& tensor : model.tensors) bytes += tensor.values.size();
  if (bytes > 1 << 16) return;  // more of the same would only be slow
  emit_header(model, "model", "a model");
  apply_weight_file(format_weight_file(model), model);
  if (!ModelPlan::can_plan(model)) return;
  const detail::Machine& machine = detail::known_machines[bytes % std::size(detail::known_machines)];
  const ModelPlan plan(model, {.backends = {"CpuAcc", "CpuRef"}, .row_by_row = bytes % 3 == 0},
                       detail::Machine::named(machine.instruction_set));
  if (const Packing packing(plan, true); packing.size() < 1 << 20)
    expect(packing.bytes().size() == packing.size());
}

void tflite_model(std::string_view bytes) { write_out(tflite::import_model(bytes, {})); }
void onnx_model(std::string_view bytes) { write_out(onnx::import_model(bytes, "/no such folder", {})); }

void npy(std::string_view bytes) {
  const Array array = parse_npy(bytes);
  expect(parse_npy(format_npy(array)).data == array.data);
}

// The length chooses among the kinds of port.
void text(std::string_view bytes) {
  const auto type = static_cast<ElementType>(bytes.size() % detail::element_type_count);
  const PortInfo port{"input", "x", {type, {2}}};
  expect(parse_text_tensor("x.txt", bytes, port, {type, true, true}).size() % 2 == 0);
}

void image(std::string_view bytes) {
  const PortInfo port{"input", "x", {ElementType::float32, {1, 4, 5, bytes.size() % 2 == 0 ? 3 : 1}}};
  const ImageOptions options{{0, 1}, {}, {}, bytes.size() % 3 == 0 ? "crop" : "stretch"};
  expect(read_image(bytes, port, options).size() == port.elements());
}

void capture(std::string_view bytes) {
  CaptureDecoder decoder;
  if (!decoder.decode(bytes_of(bytes)).ok()) return;
  std::string reports;
  for (const auto write : {&write_entities, &write_report, &write_trace}) write(reports, decoder.capture);
}

// The checksum is made right, so that changes reach what lies behind it.
void weights(std::string_view bytes) {
  std::vector<std::byte> file(bytes_of(bytes).begin(), bytes_of(bytes).end());
  if (file.size() > detail::first_summed_byte) {
    const std::uint32_t sum = detail::crc32_of(std::span(file).subspan(detail::first_summed_byte));
    std::memcpy(&file[offsetof(detail::WeightHeader, checksum)], &sum, sizeof sum);
  }
  using List = Backends<CpuAcc, CpuRef>;
  static Weights<digits::Model, List> loaded;
  WeightsInPlace<digits::Model, List> attached;
  expect(attached.attach(file).ok() == attached.loaded());
  if (load_weight_file(loaded, file).ok()) expect(Network<digits::Model, List, Loadable>(loaded).run().ok());
}

void arrays(std::string_view bytes) {
  ArrayFile file;
  Weights<test::ArrayGraph, Backends<CpuRef>> loaded;
  if (file.read(bytes_of(bytes)).ok()) expect(file.load_into(loaded).ok() == loaded.loaded());
}

void tuning(std::string_view bytes) {
  const Descriptor file(memfd_create("tuning", 0));
  expect(file.write_all(bytes));
  detail::opencl::Failure failure;
  static const GpuDevice device = gpu_devices().at(0);
  detail::opencl::Tuning results({cl::Context(), device});
  expect(results.read(cat("/proc/self/fd/", file.number()), false, failure) == failure.ok());
}

using Parser = void (*)(std::string_view);

Parser chosen_parser() {
  const std::map<std::string_view, Parser> parsers = {
      {"tflite", tflite_model}, {"onnx", onnx_model}, {"npy", npy},         {"text", text},
      {"image", image},         {"capture", capture}, {"weights", weights}, {"npz", arrays},
      {"safetensors", arrays},  {"tuning", tuning}};
  const char* name = std::getenv("INGOT_FUZZ");
  return parsers.at(name == nullptr ? "" : name);
}

}  // namespace
}  // namespace ingot::tool

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const ingot::tool::Parser parser = ingot::tool::chosen_parser();
  try {
    parser({data, size});
  } catch (const ingot::tool::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is the right answer
  }
  return 0;
}
