#include "compiler/build.hpp"
#include "commands/commands.hpp"
#include "compiler/compiled_model.hpp"
#include "compiler/opencl.hpp"
#include "emit/model_files.hpp"
#include "messages.hpp"
#include "model/spelling.hpp"
#include "rewrite/specialize.hpp"
#include "session/standalone.hpp"

namespace ingot::tool {
namespace {

// The chosen one, the one for a system without a device, and those that -p, -c CpuRef and -B CpuRef ask for.
std::vector<Placement> variants_of(const Placement& chosen) {
  std::vector<Placement> variants = {chosen};
  for (const Placement& other : {chosen.without_gpu(), Placement{{"CpuRef"}}}) {
    if (std::ranges::count(variants, other.flags(), &Placement::flags) == 0) variants.push_back(other);
  }
  for (Placement variant : std::vector(variants)) {
    variant.unfused = true;
    variants.push_back(variant);
  }
  return variants;
}

std::string spell_ports(const std::vector<PortInfo>& ports) {
  std::string text;
  for (const PortInfo& port : ports) {
    text += cat("{\"", port.kind, "\", ", string_literal(port.name), ", {ElementType{",
                static_cast<int>(port.info.type), "}, {", join(dims_of(port.info.shape)), "}}, ",
                float_literal(port.scale), ", ", port.zero_point, ", {");
    for (const PortLength& length : port.lengths)
      text += cat("{", length.axis, ", ", length.offset, ", {", join(length.ports), "}}, ");
    text += cat("}, {", port.range.least, ", ", port.range.most, "}},\n");
  }
  return cat("{", text, "}");
}

// `whole` names the model that has all its channels.
std::string spell_variant(Placement placement, const char* whole) {
  std::string text = cat("{{{\"", join(placement.backends, "\", \""), "\"}, {");
  for (const auto& [node, backend] : placement.pins) text += cat("{\"", node, "\", \"", backend, "\"}, ");
  text += cat("}, ", std::boolalpha, placement.unfused, ", ", placement.threads, ", ", placement.row_by_row,
              ", ", placement.reuse_inputs, "}, ");
  const std::string graph = cat(placement.unfused ? whole : "model", "::Model, ");
  const std::string policies = placement.policies();
  if (placement.backends.front() == "CpuRef" && placement.pins.empty())
    placement.unfused = false;  // it fuses nothing
  return text + cat("&describe_variant<", graph, placement.spelled(), policies, ">, &make_variant<", graph,
                    placement.spelled(), policies, ">},\n");
}

std::string model_source(const Request& request, const Model& model, const Placement& chosen,
                         bool is_pruned) {
  const Ports ports = ports_of(model);
  std::string variants;
  for (const Placement& variant : variants_of(chosen))
    variants += spell_variant(variant, is_pruned ? "whole" : "model");
  const std::string name = string_literal(printable(request.model.filename().string()));
  return cat(chosen.includes(), R"(#include "describe.hpp"
#include "hosted.hpp"
#include "session/standalone.hpp"
#include "model.hpp"
#include "model_numbers.cpp"
)",
             is_pruned ? "#include \"whole.hpp\"\n#include \"whole_numbers.cpp\"\n" : "", R"(
namespace ingot::tool {

template <class Model, class List, class... Policies>
void describe_variant(std::string& fields) {
  runner::describe<Model, List, Policies...>(fields);
}
template <class Model, class List, class... Policies>
runner::Runnable* make_variant() {
  return runner::make_hosted<Model, List, Loadable, Hooked<runner::Observer<runner::Streams>>, Policies...>();
}
using Chosen = detail::Schedule<model::Model, )",
             chosen.spelled(), R"(>;
[[gnu::used]] constexpr Text<512> verdict = Text<512>{} << "\001verdict:" << Chosen::message().data();

BuiltModel built_model() {
  return {)",
             name, ", \"", file_checksum(read_file(request.model)), "\", ", request.import.subgraph, ", {",
             spell_ports(ports.inputs), ", ", spell_ports(ports.outputs), "}, {\n", variants,
             chosen.names_gpu() ? "}, gpu_obstacle" : "}", "};\n}\n}\n");
}

// All but the model, which every runner for this target shares. One unit compiles fastest, but stb's headers
// would be read only once in it, without their definitions.
std::vector<Unit> front_end() {
  const std::string stb = "./io/stb.cpp";
  std::string source = "#include \"serve.cpp\"\n";
  for (const std::string& unit : front_end_units())
    source += unit == stb ? "" : cat("#include \"", unit, "\"\n");
  // -O1 compiles in half the time, and damaged images overflow stb's integers.
  return {{"front_end.cpp", {{"front_end.cpp", source}}, "", {"-O1"}},
          {"stb.cpp", {{"stb.cpp", cat("#include \"", stb, "\"\n")}}, "", {"-O1", "-fwrapv"}}};
}

// The runner cannot run here, so its verdict is read from its file. No name holds this control character.
void check_verdict(std::string_view program) {
  constexpr std::string_view marker = "\001verdict:";
  const std::size_t at = program.find(marker);
  if (at == std::string_view::npos) return;
  program.remove_prefix(at + marker.size());
  if (const std::string_view refusal = program.substr(0, program.find('\0')); !refusal.empty())
    throw Error(std::string(refusal));
}

}  // namespace

void build_command(const Request& request) {
  const Target& target = target_named(request.target);
  if (target.is_board()) {
    throw UsageError(cat("a runner needs Linux, which --target ", target.name,
                         " lacks; `ingot compile` writes a header for firmware"));
  }
  const Placement asked = placement_of(request.placement, gpu_obstacle_in_product(false));
  Model model = load_model(request);
  specialize(model, IdleChannels::kept);
  std::vector<FileContent> whole;
  if (can_specialize(model)) {
    whole = header_with_linked_numbers(model, "whole");
    specialize(model);
  }
  const Placement placement = within_ram_limit(request, model, asked);
  check_writable(request.product, request.sources(model.other_files));
  check_pins(placement, model);
  Toolchain toolchain = Toolchain::find(target).for_runner();
  if (placement.names_gpu()) toolchain = toolchain.with_opencl();
  check_tuned_for(model, {toolchain.machine()});
  const std::string program = about(request.model.string(), [&] {
    std::vector<Unit> units = front_end();
    Unit& own = units.emplace_back(Unit{"model.cpp", header_with_linked_numbers(model)});
    own.files.push_back({"model.cpp", model_source(request, model, placement, !whole.empty())});
    own.files.insert(own.files.end(), whole.begin(), whole.end());
    std::string built = read_file(build_program(toolchain.with_headers(model.headers), units,
                                                printable(request.model.filename().string())));
    check_verdict(built);
    return built;
  });
  write_files({{request.product, program}}, fs::perms{0777});
}

}  // namespace ingot::tool
