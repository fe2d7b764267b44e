#include "commands/commands.hpp"
#include "error.hpp"
#include "format.hpp"
#include "tflite/importer.hpp"

namespace ingot::tool {

Model load_model(const fs::path& path) {
  const std::string bytes = read_file(path);
  try {
    if (path.extension() == ".onnx") throw Error("ONNX models are not supported; ingot reads .tflite files");
    return tflite::import_model(bytes);
  } catch (const Error& error) {
    throw Error(cat(path.string(), ": ", error.what()));
  }
}

}  // namespace ingot::tool
