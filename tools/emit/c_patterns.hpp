// The texts of an export's header, source, self-test and examples. c_interface.cpp fills them in.
#pragma once

#include <string_view>

namespace ingot::tool {

inline constexpr std::string_view header_pattern =
    R"(/* Written by `ingot export`: the C interface of one model.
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

inline constexpr std::string_view load_declaration = R"(
/* Copies the weights from a file of `ingot weights`, at a multiple of 8 bytes. A refused one changes nothing. */
int $name_load_weights(const void* file, size_t bytes);
)";

inline constexpr std::string_view attach_declaration = R"(
/* Reads the weights where they lie, from now on. The file is one of this folder's, or comes from `ingot weights --target`.
 * It must start at a multiple of 64 bytes. A refused one changes nothing. */
int $name_attach_weights(const void* file, size_t bytes);
)";

inline constexpr std::string_view arena_declaration = R"(
/* Gives the model its working memory, which holds the inputs and the outputs too, and resets its state. Until then each
 * port is NULL. Several models may take turns in one arena, and each then spoils the others' ports. */
#define $NAME_ARENA_BYTES $arena_bytes
#define $NAME_ARENA_ALIGNMENT $alignment
int $name_use_arena(void* memory, size_t bytes);
)";

inline constexpr std::string_view hook_declaration = R"(
/* Has `hook` called before and after each step, with the name of its first layer. NULL turns that off. */
typedef void (*$name_hook)(void* context, int step, const char* name, bool is_done);
void $name_set_hook($name_hook hook, void* context);
int $name_step_count(void);
)";

inline constexpr std::string_view device_declaration = R"(
/* The model runs on OpenCL. $name_init loads the driver and builds the kernels. Where there is no device it warns on
 * standard error, and takes the CPU. This gives the device's name, or NULL for the CPU. */
const char* $name_device(void);
)";

inline constexpr std::string_view device_building =
    R"( * For OpenCL it does need the heap and the C++ library, so link with -lstdc++ -ldl, and not statically.
)";

inline constexpr std::string_view source_building =
    R"( * Add $name.cpp to your build as C++20, with optimization and your processor's flags. It needs no include
 * path, heap, constructors or C++ run-time library. The self-test is in $name_self_test.cpp.
 *
 *   c++ -std=c++20 -O2 -fno-exceptions -fno-rtti -c $name.cpp
)";
inline constexpr std::string_view prebuilt_building =
    R"( * Link lib$name.a and the C library's mathematics. It needs no heap, constructors or C++ run-time library, and
 * was compiled with $flags
)";

inline constexpr std::string_view source_pattern = R"(// Written by `ingot export`.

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
$objectsusing Net = ingot::$network<$name_model::Model, List$policies>;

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

inline constexpr std::string_view missing_kernels = R"(
#if !defined(INGOT_NO_SIMD) && ($condition)
#pragma message("$name was exported for another processor, so this one gets plain C++ kernels")
#define INGOT_NO_SIMD
#endif
)";

inline constexpr std::string_view fast_object = R"(#ifndef $NAME_FAST_MEMORY
#define $NAME_FAST_MEMORY
#endif
$NAME_FAST_MEMORY ingot::Arena<$fast_bytes> fast_memory;
)";

inline constexpr std::string_view hook_objects = R"($name_hook the_hook = nullptr;
void* hook_context = nullptr;
struct Caller {
  [[gnu::always_inline]] static void tell(const ingot::StepInfo& step, bool is_done) {
    if (the_hook != nullptr) the_hook(hook_context, step.index, step.layers[0].node, is_done);
  }
  [[gnu::always_inline]] static void before(const ingot::StepInfo& step) { tell(step, false); }
  [[gnu::always_inline]] static void after(const ingot::StepInfo& step) { tell(step, true); }
};
)";
inline constexpr std::string_view hook_functions = R"(
void $name_set_hook($name_hook hook, void* context) {
  the_hook = hook;
  hook_context = context;
}
int $name_step_count(void) { return $step_count; }
)";

inline constexpr std::string_view device_includes = R"(
// Define $NAME_GPU_OPTIONS as the members of an ingot::GpuOptions, such as: .half = true, .cache = "/var/cache/app"
#ifndef $NAME_GPU_OPTIONS
#define $NAME_GPU_OPTIONS
#endif
#define INGOT_LOAD_OPENCL
#include "ingot/gpu_or_cpu.hpp"
)";
inline constexpr std::string_view device_check = R"(  if (the_net != nullptr && the_net->is_prepared()) {
    the_net->reset();
    return 0;
  }
  if (the_net != nullptr) the_net->~Net();
)";
inline constexpr std::string_view device_objects = R"(int prepare(auto& net, int (*report)(ingot::Status)) {
  const int status = report(net.prepare(ingot::GpuOptions{$NAME_GPU_OPTIONS}));
  if (!net.obstacle().empty()) std::fprintf(stderr, "warning: $name runs on the CPU: %s\n", net.obstacle().c_str());
  return status;
}
)";
inline constexpr std::string_view device_function = R"(
const char* $name_device(void) {
  return is_set_up() && the_net->device() != nullptr ? the_net->device()->name.c_str() : nullptr;
}
)";

inline constexpr std::string_view arena_function = R"(
int $name_use_arena(void* memory, size_t bytes) {
  if (bytes < Net::arena_bytes) return report("the arena is too small");
  if (memory == nullptr || reinterpret_cast<uintptr_t>(memory) % ingot::tensor_alignment != 0)
    return report("the arena is not aligned");
  the_arena = memory;
  return $name_init();
}
)";

inline constexpr std::string_view weights_function = R"(
int $name_$verb_weights(const void* file, size_t bytes) {
  return report($call{static_cast<const std::byte*>(file), bytes}));
}
)";

inline constexpr std::string_view example_pattern = R"(/* Written by `ingot export`. It runs $name once. */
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

inline constexpr std::string_view sketch_pattern =
    R"(// Written by `ingot export`. It runs $name once a second.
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

inline constexpr std::string_view self_test_pattern =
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

}  // namespace ingot::tool
