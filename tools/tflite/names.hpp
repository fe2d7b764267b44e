// The names that TFLite's documentation uses for the format's codes.
#pragma once

#include <string>

namespace ingot::tool::tflite {

std::string operator_name(int code);
std::string element_name(int code);

}  // namespace ingot::tool::tflite
