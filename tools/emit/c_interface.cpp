#include "emit/c_interface.hpp"

#include <cmath>
#include <initializer_list>

#include "emit/literals.hpp"
#include "emit/pattern.hpp"
#include "io/real_lengths.hpp"
#include "model/spelling.hpp"

namespace ingot::tool {
namespace {

constexpr std::string_view header_pattern = R"(/* Written by `ingot export`: the C interface of one model.
 *
$building *
 * Fill the inputs, call $name_run, and read the outputs. Call these functions from one thread at a time.
 * $sharing
$placing */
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

/* Runs a known input and checks the outputs. It resets the state. */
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

constexpr std::string_view attach_declaration = R"(
/* Reads the weights where they lie, from now on. The file is one of this folder's, or comes from `ingot weights --target`.
 * It must start at a multiple of 64 bytes. A refused one changes nothing. */
int $name_attach_weights(const void* file, size_t bytes);
)";

constexpr std::string_view arena_declaration = R"(
/* Gives the model its working memory, which holds the inputs and the outputs too, and resets its state. Until then each
 * port is NULL. Several models may take turns in one arena, and each then spoils the others' ports. */
#define $NAME_ARENA_BYTES $arena_bytes
#define $NAME_ARENA_ALIGNMENT $alignment
int $name_use_arena(void* memory, size_t bytes);
)";

constexpr std::string_view hook_declaration = R"(
/* Has `hook` called before and after each step, with the name of its first layer. NULL turns that off. */
typedef void (*$name_hook)(void* context, int step, const char* name, bool is_done);
void $name_set_hook($name_hook hook, void* context);
int $name_step_count(void);
)";

constexpr std::string_view source_building =
    R"( * Add $name.cpp to your build as C++20, with optimization and your processor's flags. It needs no include
 * path, heap, constructors or C++ run-time library. The self-test is in $name_self_test.cpp.
 *
 *   c++ -std=c++20 -O2 -fno-exceptions -fno-rtti -c $name.cpp
)";
constexpr std::string_view prebuilt_building =
    R"( * Link lib$name.a and the C library's mathematics. It needs no heap, constructors or C++ run-time library, and
 * was compiled with $flags
)";

constexpr std::string_view source_pattern = R"(// Written by `ingot export`.

// The model runs at full speed in a debug build too. Only g++ lets a source ask for that.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__OPTIMIZE_SIZE__) && !defined($NAME_DEBUG)
#pragma GCC optimize("O2,inline")
#ifndef INGOT_HAS_OPTIMIZED_STEPS
#define INGOT_HAS_OPTIMIZED_STEPS
#endif
#endif
$kernels
#include "$name.h"

#include <new>

#include "ingot/ingot.hpp"
$includes
#ifndef $NAME_MEMORY
#define $NAME_MEMORY
#endif

namespace {

using List = $backends;
$objectsusing Net = ingot::Network<$name_model::Model, List$policies>;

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

bool is_set_up() { return the_net != nullptr || ::$name_init() == 0; }

}  // namespace

extern "C" {

const char* $name_error(void) { return message.data(); }

int $name_detail_fail(const char* subject, const char* reason) { return report({reason, subject}); }

int $name_init(void) {
$check  the_net = ::new (net_memory) Net$arguments;
  return $loading;
}

int $name_run(void) { return is_set_up() ? report(the_net->run()) : 1; }
$functions}
)";

constexpr std::string_view missing_kernels = R"(
#if !defined(INGOT_NO_SIMD) && ($condition)
#pragma message("$name was exported for another processor, so this one gets plain C++ kernels")
#define INGOT_NO_SIMD
#endif
)";

constexpr std::string_view fast_object = R"(#ifndef $NAME_FAST_MEMORY
#define $NAME_FAST_MEMORY
#endif
$NAME_FAST_MEMORY ingot::Arena<$fast_bytes> fast_memory;
)";

constexpr std::string_view hook_objects = R"($name_hook the_hook = nullptr;
void* hook_context = nullptr;
struct Caller {
  [[gnu::always_inline]] static void tell(const ingot::StepInfo& step, bool is_done) {
    if (the_hook != nullptr) the_hook(hook_context, step.index, step.layers[0].node, is_done);
  }
  [[gnu::always_inline]] static void before(const ingot::StepInfo& step) { tell(step, false); }
  [[gnu::always_inline]] static void after(const ingot::StepInfo& step) { tell(step, true); }
};
)";
constexpr std::string_view hook_functions = R"(
void $name_set_hook($name_hook hook, void* context) {
  the_hook = hook;
  hook_context = context;
}
int $name_step_count(void) { return Net::step_count; }
)";

constexpr std::string_view arena_function = R"(
int $name_use_arena(void* memory, size_t bytes) {
  if (bytes < Net::arena_bytes) return report("the arena is too small");
  if (memory == nullptr || reinterpret_cast<uintptr_t>(memory) % ingot::tensor_alignment != 0)
    return report("the arena is not aligned");
  the_arena = memory;
  return $name_init();
}
)";

constexpr std::string_view weights_function = R"(
int $name_$verb_weights(const void* file, size_t bytes) {
  return report($call{static_cast<const std::byte*>(file), bytes}));
}
)";

constexpr std::string_view example_pattern = R"(/* Written by `ingot export`. It runs $name once. */
#include <stdio.h>

#include <$name.h>

int main(void) {
$set_up  if ($check != 0) {
    puts($name_error());
    return 1;
  }
  /* Fill the inputs here. */
  if ($name_run() != 0) return 1;
  printf("$name ran, and its first output starts with %ld\n", (long)$name_output0()[0]);
  return 0;
}
)";

constexpr std::string_view sketch_pattern = R"(// Written by `ingot export`. It runs $name once a second.
#include <$name.h>

void setup() {
  Serial.begin(9600);
$set_up  Serial.println($check == 0 ? "$name is ready" : $name_error());
}

void loop() {
  // Fill the inputs here.
  if ($name_run() == 0) Serial.println((long)$name_output0()[0]);
  delay(1000);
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
$set_up  const int status = $name_self_test();
  std::printf("$name: %s\n", status == 0 ? "the self-test passed" : $name_error());
  return status;
}
#endif
)";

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
                         shared_arena_bytes > 0 ? arena_declaration : "", has_hook ? hook_declaration : "");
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
  return filled_in(header_pattern, name,
                   {{"$building", std::string(is_source ? source_building : prebuilt_building)},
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

  std::string objects;
  std::string all_policies = policies;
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
                      : ""},
       {"$arguments", arguments.empty() ? "" : cat("(", join(arguments), ")")},
       {"$loading", loadable
                        ? "the_weights.loaded() ? 0 : "
                          "report(the_weights.load(ingot::detail::embedded_numbers<$name_model::Model>()))"
                        : "0"},
       {"$functions", text}});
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
