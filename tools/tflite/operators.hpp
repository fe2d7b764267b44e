// The TFLite operators that ingot takes, and the layers that they become.
#pragma once

#include <span>
#include <string_view>

#include "tflite/context.hpp"

namespace ingot::tool::tflite {

struct Translator {
  std::string_view operator_name;
  const char* stem;  // of its nodes' names
  void (*translate)(Context&);
};

std::span<const Translator> elementwise_translators();
std::span<const Translator> movement_translators();
std::span<const Translator> network_translators();
std::span<const Translator> recurrent_translators();
std::span<const Translator> control_translators();
std::span<const Translator> signal_translators();
std::span<const Translator> complex_translators();

// Returns whether it translated the operator, which it does if that is an ordinary one on complex tensors.
bool translate_complex(Context& c, const Translator& translator, const wire::Operator& op);

// Null for an operator that is not supported.
const Translator* find_translator(std::string_view operator_name);

}  // namespace ingot::tool::tflite
