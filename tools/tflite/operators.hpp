// The TFLite operators that ingot takes, and the layers that they become.
#pragma once

#include <string_view>

#include "tflite/context.hpp"

namespace ingot::tool::tflite {

struct Translator {
  std::string_view operator_name;
  const char* stem;  // of its nodes' names
  void (*translate)(Context&);
};

// Null for an operator that is not supported.
const Translator* find_translator(std::string_view operator_name);

}  // namespace ingot::tool::tflite
