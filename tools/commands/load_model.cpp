#include "commands/commands.hpp"
#include "onnx/importer.hpp"
#include "tflite/importer.hpp"

namespace ingot::tool {

Model load_model(const Request& request, bool keeps_header_paths) {
  const fs::path& path = request.model;
  const std::string bytes = read_file(path);
  ImportOptions options = request.import;
  options.samples = request.input_files;
  options.samples_have_steps = request.reading.sequence;
  Model model = about(path.string(), [&] {
    if (path.extension() == ".armnn")
      throw Error("Arm NN's .armnn files are not supported; use the model that this one was made from");
    const bool is_onnx =
        path.extension() == ".onnx" || (path.extension() != ".tflite" && bytes.starts_with('\x08'));
    const bool is_tflite = bytes.size() >= 8 && bytes.compare(4, 4, "TFL3") == 0;
    return is_onnx && !is_tflite ? onnx::import_model(bytes, path.parent_path(), options)
                                 : tflite::import_model(bytes, options);
  });
  for (const std::string& header : options.headers) {
    if (!keeps_header_paths) read_file(header);  // says why it cannot be read
    const std::string& named =
        model.headers.emplace_back(keeps_header_paths ? header : fs::absolute(header).string());
    if (named.find_first_of("\"\n") != std::string::npos)
      throw UsageError("--include: a header's path cannot hold a quote or a line break");
  }
  return model;
}

}  // namespace ingot::tool
