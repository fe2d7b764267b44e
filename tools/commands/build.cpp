#include "host/build.hpp"
#include "commands/commands.hpp"
#include "emit/header.hpp"
#include "host/compiled_model.hpp"
#include "messages.hpp"
#include "model/spelling.hpp"
#include "run/standalone.hpp"

namespace ingot::tool {
namespace {

// The chosen one, and those that -p, -c CpuRef and -B CpuRef ask for.
std::vector<Placement> variants_of(const Placement& chosen) {
  std::vector<Placement> variants = {chosen};
  if (const Placement reference{{"CpuRef"}}; reference.flags() != chosen.flags())
    variants.push_back(reference);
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
                float_literal(port.scale), ", ", port.zero_point, "},\n");
  }
  return cat("{", text, "}");
}

std::string spell_variant(Placement placement) {
  std::string text = cat("{{{\"", join(placement.backends, "\", \""), "\"}, {");
  for (const auto& [node, backend] : placement.pins) text += cat("{\"", node, "\", \"", backend, "\"}, ");
  text += cat("}, ", std::boolalpha, placement.unfused, ", ", placement.threads, ", ", placement.row_by_row,
              ", ", placement.reuse_inputs, "}, ");
  const std::string policies = placement.policies();
  if (placement.backends.front() == "CpuRef" && placement.pins.empty())
    placement.unfused = false;  // it fuses nothing
  return text + cat("&answer<", placement.spelled(), policies, ">},\n");
}

std::string model_source(const Request& request, const Model& model, const Placement& chosen) {
  const Ports ports = ports_of(model);
  std::string variants;
  for (const Placement& variant : variants_of(chosen)) variants += spell_variant(variant);
  const std::string name = string_literal(printable(request.model.filename().string()));
  return cat(chosen.includes(), R"(#include "runner.hpp"
#include "run/standalone.hpp"
#include "model.hpp"

namespace ingot::tool {

template <class List, class... Policies>
Status answer(std::string_view mode, long long amount, std::FILE* input, std::FILE* output) {
  return runner::answer<void, model::Model, List, Policies...>(mode, amount, {input, output});
}

using Chosen = detail::Schedule<model::Model, )",
             chosen.spelled(), R"(>;
[[gnu::used]] constexpr Text<512> verdict = Text<512>{} << "\001verdict:" << Chosen::message().data();

BuiltModel built_model() {
  return {)",
             name, ", \"", file_checksum(read_file(request.model)), "\", ", request.import.subgraph, ", {",
             spell_ports(ports.inputs), ", ", spell_ports(ports.outputs), "}, {\n", variants, "}};\n}\n}\n");
}

// All but the model, as one object that every runner for this target shares.
std::string front_end(const Toolchain& toolchain) {
  // One unit compiles fastest. stb's headers would be read only once in it, without their definitions.
  const std::string stb = "./io/stb.cpp";
  std::string source;
  for (const std::string& unit : front_end_units())
    source += unit == stb ? "" : cat("#include \"", unit, "\"\n");
  return read_file(build_program(toolchain.for_front_end(), {{"front_end.cpp", source}},
                                 {"front_end.cpp", stb}, "the runner's command line"));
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
  const Placement placement = placement_of(request.placement, no_gpu_in_a_runner);
  const Model model = load_model(request);
  check_writable(request.product, request.sources(model.other_files));
  check_pins(placement, model);
  const Toolchain toolchain = Toolchain::find(target).for_runner();
  const std::string program = about(request.model.string(), [&] {
    std::string built =
        read_file(build_program(toolchain.with_headers(model.headers),
                                {{"model.cpp", model_source(request, model, placement)},
                                 {"model.hpp", emit_header(model, "model", "a model")},
                                 {"front_end.o", front_end(toolchain)}},
                                {"model.cpp", "front_end.o"}, printable(request.model.filename().string())));
    check_verdict(built);
    return built;
  });
  write_files({{request.product, program}}, fs::perms{0777});
}

}  // namespace ingot::tool
