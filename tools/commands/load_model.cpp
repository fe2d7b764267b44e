#include "commands/commands.hpp"
#include "emit/weight_file.hpp"
#include "io/formats.hpp"
#include "onnx/importer.hpp"
#include "tflite/importer.hpp"

namespace ingot::tool {

namespace {

Model import_file(const std::string& bytes, const fs::path& path, const ImportOptions& options) {
  return about(path.string(), [&] {
    return is_tflite(bytes) ? tflite::import_model(bytes, options)
                            : onnx::import_model(bytes, fs::absolute(path).parent_path(), options);
  });
}

// The graph that release 0.1.0 made of the file, if that differs and it made one.
std::optional<Model> uncorrected(const std::string& bytes, const fs::path& path, ImportOptions options) {
  if (!options.corrections.were_needed) return std::nullopt;
  options.corrections.enabled = false;
  try {
    return import_file(bytes, path, options);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Model load_model(const Request& request, bool keeps_header_paths) {
  const std::string bytes = read_file_of(Content::model, request.model);
  ImportOptions options = request.import;
  options.samples = request.input_files;
  options.samples_have_steps = request.reading.sequence;
  Model model = import_file(bytes, request.model, options);
  if (!request.weights.empty()) {
    const std::string file = read_file_of(Content::weights, request.weights);
    const std::optional<Model> earlier = uncorrected(bytes, request.model, options);
    about(request.weights.string(), [&] {
      if (earlier && is_weight_file_for(file, *earlier))
        migrate_weight_file(file, *earlier, model);
      else
        apply_weight_file(file, model);
    });
    model.other_files.push_back(request.weights);
  }
  for (const std::string& word : options.fixed)
    model.other_files.emplace_back(split_at_equals(word, "--fix", "INPUT=VALUES").second);
  for (const std::string& header : options.headers) {
    model.other_files.emplace_back(header);
    if (!keeps_header_paths) read_file(header);  // says why it cannot be read
    const std::string& named =
        model.headers.emplace_back(keeps_header_paths ? header : fs::absolute(header).string());
    if (named.find_first_of("\"\n") != std::string::npos)
      throw UsageError("--include: a header's path cannot hold a quote or a line break");
  }
  return model;
}

}  // namespace ingot::tool
