#include "emit/c_interface.hpp"

#include <cmath>
#include <initializer_list>

#include "emit/literals.hpp"
#include "io/real_lengths.hpp"
#include "model/spelling.hpp"

namespace ingot::tool {
namespace {

constexpr std::string_view header_pattern = R"(/* Written by `ingot export`: the C interface of one model.
 *
 * Add $name.cpp to your build as C++20, with optimization and your processor's flags. It needs no include
 * path, heap, constructors or C++ run-time library:
 *
 *   c++ -std=c++20 -O2 -fno-exceptions -fno-rtti -c $name.cpp
 *
 * Fill the inputs, call $name_run, and read the outputs. Call these functions from one thread at a time.
 * $sharing
 * Define $NAME_MEMORY as an attribute to place that memory, for example in a section.
 */
#ifndef INGOT_EXPORT_$NAME_H
#define INGOT_EXPORT_$NAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each `int` function gives 0 for success. After a failure, this says why. */
const char* $name_error(void);

/* Sets the model up, or returns its state to the start. The other functions call it if you have not. */
int $name_init(void);

/* One inference. */
int $name_run(void);

/* Runs a known input and checks the outputs. It resets the state, and needs $name_self_test.cpp. */
int $name_self_test(void);
$ports
#ifdef __cplusplus
}
#endif

#endif
)";

constexpr std::string_view load_declaration = R"(
/* Copies the weights from a file of `ingot weights`, at a multiple of 8 bytes. A refused one changes nothing. */
int $name_load_weights(const void* file, size_t bytes);
)";

constexpr std::string_view source_pattern = R"(// Written by `ingot export`.

// The model runs at full speed in a debug build too. Only g++ lets a source ask for that.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__OPTIMIZE_SIZE__) && !defined($NAME_DEBUG)
#pragma GCC optimize("O2,inline")
#ifndef INGOT_HAS_OPTIMIZED_STEPS
#define INGOT_HAS_OPTIMIZED_STEPS
#endif
#endif

#include "$name.h"

#include <new>

#include "ingot/ingot.hpp"
$includes
#ifndef $NAME_MEMORY
#define $NAME_MEMORY
#endif

namespace {

using List = $backends;
$types
// Not a plain static: a C program may run no constructors.
alignas(Net) $NAME_MEMORY std::byte net_memory[sizeof(Net)];
Net* the_net = nullptr;
ingot::Text<160> message;

int report(ingot::Status status) {
  if (status.ok()) return 0;
  message = {};
  message << status.subject() << (*status.subject() == '\0' ? "" : ": ") << status.reason();
  return 1;
}

Net& net() {
  if (the_net == nullptr) ::$name_init();
  return *the_net;
}

}  // namespace

extern "C" {

const char* $name_error(void) { return message.data(); }

int $name_detail_fail(const char* subject, const char* reason) { return report({reason, subject}); }

$init
int $name_run(void) { return report(net().run()); }
$ports}
)";

constexpr std::string_view embedded_types =
    "using Net = ingot::Network<$name_model::Model, List$policies>;\n";
constexpr std::string_view embedded_init = R"(int $name_init(void) {
  the_net = ::new (net_memory) Net;
  return 0;
}
)";

constexpr std::string_view loadable_types =
    R"(using Net = ingot::Network<$name_model::Model, List, ingot::Loadable$policies>;
constinit ingot::Weights<$name_model::Model, List> the_weights;
)";
constexpr std::string_view loadable_init = R"(int $name_init(void) {
  the_net = ::new (net_memory) Net(the_weights);
  return the_weights.loaded() ? 0 : report(the_weights.load(ingot::detail::embedded_numbers<$name_model::Model>()));
}

int $name_load_weights(const void* file, size_t bytes) {
  return report(ingot::load_weight_file(the_weights, {static_cast<const std::byte*>(file), bytes}));
}
)";

constexpr std::string_view self_test_pattern =
    R"(// Written by `ingot export`. Define $NAME_SELF_TEST_MAIN to make a program of it.
// It holds for the weights that were exported.
#include <cstring>

#include "$name.h"
#include "ingot/core/half.hpp"

#pragma GCC diagnostic ignored "-Woverlength-strings"

extern "C" int $name_detail_fail(const char* subject, const char* reason);

namespace {

template <class T>
bool output_matches(const void* actual, const char* expected, size_t count, float bound) {
  for (size_t i = 0; i < count; ++i) {
    T pair[2];
    std::memcpy(static_cast<void*>(pair), static_cast<const char*>(actual) + i * sizeof(T), sizeof(T));
    std::memcpy(static_cast<void*>(pair + 1), expected + i * sizeof(T), sizeof(T));
    if (std::memcmp(pair, pair + 1, sizeof(T)) == 0) continue;
    const float got = static_cast<float>(pair[0]);
    const float wanted = static_cast<float>(pair[1]);
    const bool both_nan = got != got && wanted != wanted;
    if (!both_nan && !(got - wanted < bound && wanted - got < bound)) return false;
  }
  return true;
}
$data
}  // namespace

extern "C" int $name_self_test(void) {
  if ($name_init() != 0) return 1;
$fill  if ($name_run() != 0) return 1;
$check  return $name_init();
}

#ifdef $NAME_SELF_TEST_MAIN
#include <cstdio>

int main() {
  const int status = $name_self_test();
  std::printf("$name: %s\n", status == 0 ? "the self-test passed" : $name_error());
  return status;
}
#endif
)";

// Replaces each key in turn, and then $name and $NAME. No value has a `$` from a model's file.
std::string filled_in(std::string_view pattern, const std::string& name,
                      std::vector<std::pair<std::string_view, std::string>> values) {
  values.insert(values.end(), {{"$name", name}, {"$NAME", upper_case(name)}});
  std::string text(pattern);
  for (const auto& [key, value] : values) {
    for (std::size_t at = text.find(key); at != std::string::npos; at = text.find(key, at + value.size()))
      text.replace(at, key.size(), value);
  }
  return text;
}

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
  std::string text(loadable ? load_declaration : "");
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
  return filled_in(header_pattern, name, {{"$sharing", sharing}, {"$ports", text}});
}

std::string CInterface::source() const {
  std::string text;
  each_port(ports, [&](const PortInfo& port, std::size_t index, const std::string& own) {
    text += cat("\n", c_type(port), "* $name_", own, "(void) { return reinterpret_cast<", c_type(port),
                "*>(net().", port.kind, "<", index, ">().data()); }\n");
    if (!is_quantized(port.info.type)) return;
    for (const auto& [type, field] : {std::pair("float", "scale"), std::pair("int32_t", "zero_point")})
      text += cat(type, " $name_", own, "_", field, "(void) { return net().", port.kind, "_quantization<",
                  index, ">().", field, "; }\n");
  });
  std::string includes = loadable ? "#include \"ingot/weight_file.hpp\"\n" : "";
  if (!machines.empty())
    includes += "\n// The weights are packed for these processors. For any other, the compiler packs them.\n";
  if (!machines.empty()) includes += "#pragma GCC diagnostic ignored \"-Wundef\"\n";
  for (const std::string& machine : machines) {
    includes += cat("#define $NAME_IS_FOR_", machine,
                    " 1\n#if INGOT_MACHINE_AFTER($NAME_IS_FOR_) && !defined($NAME_IS_PACKED)\n",
                    "#define $NAME_IS_PACKED\n#include \"$name_model_for_", machine, ".hpp\"\n#endif\n");
  }
  includes += "#ifndef $NAME_IS_PACKED\n#include \"$name_model.hpp\"\n#endif\n";
  return filled_in(source_pattern, name,
                   {{"$includes", includes},
                    {"$backends", backends},
                    {"$types", std::string(loadable ? loadable_types : embedded_types)},
                    {"$policies", policies},
                    {"$init", std::string(loadable ? loadable_init : embedded_init)},
                    {"$ports", text}});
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
  return filled_in(self_test_pattern, name, {{"$fill", fill}, {"$check", check}, {"$data", data}});
}

}  // namespace ingot::tool
