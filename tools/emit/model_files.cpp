#include "emit/model_files.hpp"

#include <optional>

#include "compiler/digest.hpp"
#include "compiler/machines.hpp"
#include "emit/linked_data.hpp"
#include "emit/weight_file.hpp"
#include "messages.hpp"
#include "plan/describe.hpp"
#include "plan/packing.hpp"
#include "rewrite/specialize.hpp"
#include "session/description.hpp"

namespace ingot::tool {
namespace {

// The compiler packs this many in a few seconds.
constexpr std::size_t most_literal_bytes = 1 << 20;

std::optional<Model> specialized_copy(const Model& model) {
  if (!can_specialize(model)) return std::nullopt;
  std::optional<Model> copy = model;
  specialize(*copy);
  return copy;
}

// A symbol is named after its contents, so that a header never links the data of another.
std::string symbol_for(const char* kind, const Digest& contents) {
  return cat("ingot_", kind, "_", contents.hex().substr(0, 16));
}

class DataFile {
 public:
  // The assembler finds it as `name`.
  DataFile(const fs::path& path, fs::path name) : file{path, {}}, name_(std::move(name)) {}

  // `write` appends to `file.bytes`, and returns the symbol of what it appended.
  std::string define(unsigned alignment, auto write) {
    const std::size_t offset = file.bytes.size();
    const std::string symbol = write();
    if (defined_.insert(symbol).second)
      return define_from_file(symbol, name_, offset, file.bytes.size() - offset, alignment);
    file.bytes.resize(offset);
    return "";
  }

  FileContent file;

 private:
  fs::path name_;
  std::set<std::string> defined_;
};

std::string link_numbers(const Model& model, const HeaderOptions& options, DataFile& data) {
  std::string text;
  for (const int id : declared_tensors(model)) {
    std::string symbol = linked_symbol(options, model, id);
    if (symbol.empty()) continue;
    text += data.define(16, [&] {
      data.file.bytes += model.tensor(id).values;
      return symbol;
    });
  }
  return text;
}

void warn_of_fallbacks(const ModelPlan& plan) {
  for (const Fallback& one : Description(describe(plan)).slow_paths())
    warn("on ", name_of(plan.machine), ", ", one.text());
}

// Returns a source that defines the code of a graph's steps, and lists that in `options`.
std::string optimized_steps(const ModelFiles& files, const fs::path& header, const Model& graph,
                            bool is_embedded, HeaderOptions& options) {
  const ModelPlan plan(graph, files.placement,
                       *files.unoptimized);  // NOLINT(bugprone-unchecked-optional-access)
  const Packing packing(plan, true);
  const auto serves = [&](const OptimizedBuild& other) {
    return other.key == packing.key && !other.needs_fixed_weights;
  };
  if (std::ranges::any_of(options.optimized, serves)) return "";
  const bool is_special = is_embedded && !packing.statistics.empty();
  const std::string symbol =
      symbol_for("steps", Digest().add(fs::absolute(header).string()).add(is_embedded ? "embedded" : ""));
  options.optimized.push_back({packing.key, symbol, is_special});
  return cat(
      "#include <ingot/ingot.hpp>\n", files.placement.includes(), "\n#include \"", header.filename().string(),
      "\"\n\nnamespace {\nusing namespace ingot;\nusing Own = detail::GraphFor<::", files.name_space,
      "::Model, ", is_embedded ? "true" : "false", ">::Type;\nusing List = ", files.placement.spelled(),
      ";\n}\n\nextern \"C\" const ingot::detail::StepCode* const ", symbol,
      " =\n    ingot::detail::CodeOfSteps<Own, List, 0x", std::hex, packing.key, ", ",
      is_special ? "ingot::detail::EmbeddedSource<Own, List>" : "void", ">::list;\n");
}

}  // namespace

std::string packed_weight_file(const ModelPlan& plan, const Model& model) {
  for (const Diagnostic& fallback : plan.diagnostics) warn(fallback.text().data());
  const Packing packing(plan, false);
  return format_weight_file(
      model, std::string(reinterpret_cast<const char*>(&packing.key), sizeof packing.key) + packing.bytes());
}

std::vector<FileContent> header_with_linked_numbers(const Model& model, const std::string& name) {
  const HeaderOptions options{.numbers = NumbersAre::linked,
                              .numbers_symbol = cat("ingot_", name, "_numbers")};
  DataFile data(name + "_numbers.bin", name + "_numbers.bin");
  std::vector<FileContent> files;
  files.push_back({name + ".hpp", emit_header(model, name, "a model", options)});
  files.push_back({name + "_numbers.cpp", link_numbers(model, options, data)});
  files.push_back(std::move(data.file));
  return files;
}

std::vector<FileContent> ModelFiles::for_header(const fs::path& header) const {
  const std::optional<Model> specialized = specialized_copy(*model);
  const Model& embedded = specialized ? *specialized : *model;
  HeaderOptions options{.specialized = specialized ? &*specialized : nullptr};
  const auto beside = [&](const char* ending) {
    return header.parent_path() / cat(header.stem().string(), ending);
  };
  DataFile data(beside(".bin"), fs::absolute(beside(".bin")));
  std::string packed = "// Written by `ingot compile`.\n";
  std::string numbers = packed;
  std::string steps = packed;
  std::string loadable_steps = packed;

  // Firmware has no RAM to pack in, so its compiler must always be able to.
  const auto is_small = [](const detail::Machine& machine) {
    return machine.family == detail::Family::small;
  };
  if (!machines.empty() && weight_bytes(*model) > most_literal_bytes &&
      std::ranges::none_of(machines, is_small)) {
    Digest contents;
    for (const int id : declared_tensors(*model)) contents.add(model->tensor(id).values);
    options.numbers = NumbersAre::linked;
    options.numbers_symbol = symbol_for("numbers", contents);
    numbers += link_numbers(*model, options, data);
    numbers += link_numbers(embedded, options, data);
  }
  for (const detail::Machine& machine :
       ModelPlan::can_plan(*model) ? machines : std::vector<detail::Machine>{}) {
    const ModelPlan plan(embedded, placement, machine);
    warn_of_fallbacks(plan);
    const Packing packing(plan, true);
    if (std::ranges::count(options.packed, packing.key, &PackedBuild::key) > 0) continue;
    packed += data.define(machine.alignment, [&] {
      const std::size_t offset = data.file.bytes.size();
      data.file.bytes.reserve(offset + packing.size());
      packing.write_to([&](std::string_view bytes) { data.file.bytes += bytes; });
      const Digest contents =
          Digest().add(std::string_view(data.file.bytes).substr(offset)).add(cat(machine.alignment));
      return options.packed
          .emplace_back(PackedBuild{packing.key, packing.statistics, symbol_for("packed", contents)})
          .symbol;
    });
  }

  if (unoptimized && ModelPlan::can_plan(*model) && !placement.names_gpu()) {
    steps += optimized_steps(*this, header, embedded, true, options);
    loadable_steps += optimized_steps(*this, header, *model, false, options);
  } else if (unoptimized) {
    warn(
        "a model with custom layers or GpuAcc is compiled with its target's flags, and those do not "
        "optimize");
  }

  std::vector<FileContent> files;  // a braced list would copy the text
  files.push_back({header, emit_header(*model, name_space, source, options)});
  if (machines.empty()) return files;
  files.push_back({beside("_packed.cpp"), packed});
  files.push_back({beside("_numbers.cpp"), numbers});
  if (writes_steps) {
    files.push_back({beside("_steps.cpp"), steps});
    files.push_back({beside("_loadable_steps.cpp"), loadable_steps});
  }
  files.push_back(std::move(data.file));
  return files;
}

std::string ModelFiles::packed_header(const detail::Machine& machine) const {
  const std::optional<Model> specialized = specialized_copy(*model);
  const Model& embedded = specialized ? *specialized : *model;
  HeaderOptions options{.numbers = NumbersAre::left_out, .takes_weight_files = false};
  const auto pack_for = [&](const Placement& own, const std::string& symbol) {
    const ModelPlan plan(embedded, own, machine);
    warn_of_fallbacks(plan);
    const Packing packing(plan, true);
    if (std::ranges::count(options.packed, packing.key, &PackedBuild::key) == 0)
      options.packed.push_back({packing.key, packing.statistics, symbol,
                                define_by_literal(symbol, packing.bytes(), machine.alignment)});
  };
  pack_for(placement, name_space + "_packed");
  if (placement.names_gpu()) pack_for(placement.without_gpu(), name_space + "_packed_for_cpu");
  return emit_header(embedded, name_space, source, options);
}

}  // namespace ingot::tool
