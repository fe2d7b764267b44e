#include "emit/c_interface.hpp"

#include <cmath>
#include <initializer_list>

#include "emit/c_patterns.hpp"
#include "emit/literals.hpp"
#include "emit/pattern.hpp"
#include "io/real_lengths.hpp"
#include "model/spelling.hpp"

namespace ingot::tool {
namespace {

// C has no 16-bit float, so it gets the bits.
std::string c_type(const PortInfo& port) {
  const ElementType type = detail::stored_as(port.info.type);
  return cat(port.kind == "output" ? "const " : "",
             is_floating(type) && size_of(type) == 2 ? "uint16_t" : name_of(type));
}

// `visit` gets each port, its index, and a name such as "input0".
void each_port(const Ports& ports, auto visit) {
  for (const std::vector<PortInfo>* list : {&ports.inputs, &ports.outputs}) {
    for (std::size_t index = 0; index < list->size(); ++index)
      visit((*list)[index], index, cat((*list)[index].kind, index));
  }
}

// The bounds of the project's own tests, with a 16-bit float's last place.
float allowed_error(const PortInfo& port, const TensorData& data, bool rough) {
  const ElementType type = port.info.type;
  if (!is_floating(type) && !(rough && is_quantized(type))) return 0;
  double largest = 0;
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (std::isfinite(data.at(i))) largest = std::max(largest, std::abs(data.at(i) - port.zero_point));
  }
  const double share = rough                           ? 0.1
                       : type == ElementType::bfloat16 ? 0x1p-7
                       : type == ElementType::float16  ? 0x1p-9
                                                       : 1e-4;
  return static_cast<float>(std::max(share * largest, is_floating(type) ? 1e-30 : 1.5));
}

}  // namespace

std::string CInterface::header() const {
  std::string text = cat(loadable ? load_declaration : "", in_place ? attach_declaration : "",
                         shared_arena_bytes > 0 ? arena_declaration : "", has_hook ? hook_declaration : "",
                         uses_gpu() ? device_declaration : "");
  each_port(ports, [&](const PortInfo& port, std::size_t /*index*/, const std::string& own) {
    text += cat("\n/* ", describe(port.info), " ", plain_text(port.name, "-.:;"),
                is_quantized(port.info.type) ? ": an element q stands for scale * (q - zero_point)" : "",
                describe_lengths(port.kind, port.lengths, port.range), " */\n#define $NAME_", upper_case(own),
                "_SIZE ", port.elements(), "\n", c_type(port), "* $name_", own, "(void);\n");
    if (is_quantized(port.info.type))
      text += cat("float $name_", own, "_scale(void);\nint32_t $name_", own, "_zero_point(void);\n");
  });
  const char* sharing =
      reuses_inputs ? "They share memory: a run uses up the inputs, and writing an input spoils the outputs."
                    : "The inputs keep their values, and the outputs keep theirs until the next run.";
  const bool is_source = prebuilt_for.empty();
  std::string placing =
      is_source ? " * Define $NAME_MEMORY as an attribute to place that memory, for example in a section.\n"
                : " * That memory is the section .bss.$name_memory.\n";
  if (fast_bytes > 0)
    placing += cat(" * Its ", fast_bytes, " busiest bytes lie apart, ",
                   is_source ? "and $NAME_FAST_MEMORY places them.\n" : "in .bss.$name_fast_memory.\n");
  return filled_in(
      header_pattern, name,
      {{"$building", cat(is_source ? source_building : prebuilt_building, uses_gpu() ? device_building : "")},
       {"$flags", plain_text(prebuilt_for, " -=+.")},
       {"$sharing", sharing},
       {"$placing", placing},
       {"$ports", text},
       {"$arena_bytes", cat(shared_arena_bytes)},
       {"$alignment", cat(alignment)}});
}

std::string CInterface::source() const {
  std::string text;
  each_port(ports, [&](const PortInfo& port, std::size_t index, const std::string& own) {
    text += cat("\n", c_type(port), "* $name_", own, "(void) {\n  return is_set_up() ? reinterpret_cast<",
                c_type(port), "*>(the_net->", port.kind, "<", index, ">().data()) : nullptr;\n}\n");
    if (!is_quantized(port.info.type)) return;
    for (const auto& [type, field] : {std::pair("float", "scale"), std::pair("int32_t", "zero_point")})
      text += cat(type, " $name_", own, "_", field, "(void) { return is_set_up() ? the_net->", port.kind,
                  "_quantization<", index, ">().", field, " : 0; }\n");
  });
  std::string includes = loadable || in_place ? "#include \"ingot/weight_file.hpp\"\n" : "";
  if (uses_gpu()) includes += device_includes;
  if (!machines.empty())
    includes += "\n// The weights are packed for these processors. For any other, the compiler packs them.\n";
  if (!machines.empty()) includes += "#pragma GCC diagnostic ignored \"-Wundef\"\n";
  for (const std::string& machine : machines) {
    includes += cat("#define $NAME_IS_FOR_", machine,
                    " 1\n#if INGOT_MACHINE_AFTER($NAME_IS_FOR_) && !defined($NAME_IS_PACKED)\n",
                    "#define $NAME_IS_PACKED\n#include \"$name_model_for_", machine, ".hpp\"\n#endif\n");
  }
  if (prebuilt_for.empty() || machines.empty())
    includes += "#ifndef $NAME_IS_PACKED\n#include \"$name_model.hpp\"\n#endif\n";

  std::string objects(uses_gpu() ? device_objects : "");
  std::string all_policies = uses_gpu() ? cat(", ", backends_without_gpu, policies) : policies;
  if (uses_gpu()) text += device_function;
  std::vector<std::string> arguments;
  const auto add = [&](bool is_wanted, const char* policy, std::string_view object,
                       const std::string& functions, const char* argument) {
    if (!is_wanted) return;
    all_policies += cat(", ingot::", policy);
    objects += object;
    text += functions;
    if (*argument != '\0') arguments.emplace_back(argument);
  };
  add(loadable, "Loadable", "constinit ingot::Weights<$name_model::Model, List> the_weights;\n",
      filled_in(weights_function, name,
                {{"$verb", "load"}, {"$call", "ingot::load_weight_file(the_weights, "}}),
      "the_weights");
  add(in_place, "InPlace", "constinit ingot::WeightsInPlace<$name_model::Model, List> the_weights;\n",
      filled_in(weights_function, name, {{"$verb", "attach"}, {"$call", "the_weights.attach("}}),
      "the_weights");
  add(shared_arena_bytes > 0, "SharedArena", "void* the_arena = nullptr;\n", std::string(arena_function),
      "*static_cast<ingot::ArenaFor<Net>*>(the_arena)");
  add(fast_bytes > 0, "FastMemory<fast_memory>", fast_object, "", "");
  add(has_hook, "Hooked<Caller>", hook_objects, std::string(hook_functions), "");
  return filled_in(
      source_pattern, name,
      {{"$kernels", std::string(lacks_kernels.empty() ? "" : missing_kernels)},
       {"$condition", lacks_kernels},
       {"$includes", includes},
       {"$backends", backends},
       {"$objects", objects},
       {"$fast_bytes", cat(fast_bytes)},
       {"$policies", all_policies},
       {"$check", shared_arena_bytes > 0
                      ? "  if (the_arena == nullptr) return report(\"call $name_use_arena first\");\n"
                      : std::string(uses_gpu() ? device_check : "")},
       {"$network", uses_gpu() ? "GpuOrCpu" : "Network"},
       {"$arguments", arguments.empty() ? "" : cat("(", join(arguments), ")")},
       {"$loading", loadable
                        ? "the_weights.loaded() ? 0 : "
                          "report(the_weights.load(ingot::detail::embedded_numbers<$name_model::Model>()))"
                    : uses_gpu() ? "prepare(*the_net, report)"
                                 : "0"},
       {"$functions", text},
       {"$step_count", uses_gpu() ? "is_set_up() ? the_net->step_count() : 0" : "Net::step_count"}});
}

std::string CInterface::set_up() const {
  return cat(
      shared_arena_bytes > 0
          ? "  static char arena[$NAME_ARENA_BYTES] __attribute__((aligned($NAME_ARENA_ALIGNMENT)));\n  "
            "$name_use_arena(arena, sizeof arena);\n"
          : "",
      in_place ? "  /* Define these two from the weight file. */\n  extern const unsigned char "
                 "$name_weights[];\n  extern const size_t $name_weights_bytes;\n"
                 "  $name_attach_weights($name_weights, $name_weights_bytes);\n"
               : "");
}

std::vector<FileContent> CInterface::examples(bool has_self_test) const {
  const auto text = [&](std::string_view pattern) {
    return filled_in(
        pattern, name,
        {{"$set_up", set_up()}, {"$check", has_self_test ? "$name_self_test()" : "$name_init()"}});
  };
  return {{cat("examples/", name, ".c"), text(example_pattern)},
          {cat("examples/", name, "/", name, ".ino"), text(sketch_pattern)}};
}

std::string CInterface::self_test(std::string_view inputs, const std::vector<TensorData>& outputs,
                                  bool rough) const {
  std::string data;
  std::string fill;
  std::string check;
  each_port(ports, [&](const PortInfo& port, std::size_t index, const std::string& own) {
    const bool is_input = port.kind == "input";
    const std::size_t bytes = port.info.bytes();
    data += cat("\nconst char known_", own, "[] =");
    append_literal(data,
                   is_input ? std::exchange(inputs, inputs.substr(bytes)).substr(0, bytes)
                            : std::string_view(outputs[index].bytes),
                   1);
    data += ";\n";
    if (is_input) {
      fill += cat("  std::memcpy($name_", own, "(), known_", own, ", ", bytes, ");\n");
      return;
    }
    const ElementType type = detail::stored_as(port.info.type);
    check += cat("  if (!output_matches<", is_floating(type) && size_of(type) == 2 ? "ingot::" : "",
                 name_of(type), ">($name_", own, "(), known_", own, ", ", real_prefix(port, outputs), ", ",
                 float_literal(allowed_error(port, real_part(port, outputs[index], outputs), rough)),
                 "))\n    return $name_detail_fail(\"", own, "\", \"it differs from the known one\");\n");
  });
  return filled_in(self_test_pattern, name,
                   {{"$fill", fill}, {"$check", check}, {"$data", data}, {"$set_up", set_up()}});
}

}  // namespace ingot::tool
