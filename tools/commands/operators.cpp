#include <iostream>

#include "commands/commands.hpp"
#include "onnx/importer.hpp"
#include "tflite/importer.hpp"

namespace ingot::tool {

void operators_command() {
  std::cout << "TFLite: " << join(tflite::supported_operators(), " ")
            << "\n\nONNX: " << join(onnx::supported_operators(), " ") << '\n';
}

}  // namespace ingot::tool
