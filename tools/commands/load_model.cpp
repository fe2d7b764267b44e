#include "commands/commands.hpp"
#include "host/compiled_model.hpp"
#include "tflite/importer.hpp"

namespace ingot::tool {

Model load_model(const Request& request) {
  const fs::path& path = request.model;
  const std::string bytes = read_file(path);
  return about(path.string(), [&] {
    if (path.extension() == ".onnx") throw Error("ONNX models are not supported; ingot reads .tflite files");
    if (path.extension() == ".armnn")
      throw Error("Arm NN's .armnn files are not supported; use the model that this one was made from");
    Model model = tflite::import_model(bytes, request.import);
    static_cast<void>(request.import.input_order(names_of(ports_of(model).inputs)));  // checks -i
    return model;
  });
}

}  // namespace ingot::tool
