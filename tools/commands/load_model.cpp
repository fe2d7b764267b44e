#include "commands/commands.hpp"
#include "compiler/toolchain.hpp"
#include "emit/tuning_file.hpp"
#include "emit/weight_file.hpp"
#include "model/chain.hpp"
#include "model/model_file.hpp"
#include "onnx/importer.hpp"
#include "plan/ram_limit.hpp"
#include "rewrite/specialize.hpp"
#include "tflite/importer.hpp"

namespace ingot::tool {

namespace {

Model import_file(std::string_view bytes, const fs::path& path, ImportOptions options, int level) {
  options.level = level;
  Model model = about(path.string(), [&] {
    return is_tflite(bytes) ? tflite::import_model(bytes, options)
                            : onnx::import_model(bytes, fs::absolute(path).parent_path(), options);
  });
  model.source += cat(join(options.fixed), ";", join(options.ties), ";", join(options.custom_operators),
                      join(options.bounds));
  return model;
}

// A file that fits only an earlier level gets the graph of that level. That of the first level may be wrong,
// so its numbers move on to the corrected graph.
void take_weights(const std::string& file, Model& model, const std::function<Model(int)>& import_at) {
  for (int level = model.level - 1; level >= first_level && !is_weight_file_for(file, model); --level) {
    std::optional<Model> earlier;
    try {
      earlier = import_at(level);
    } catch (const Error&) {
      continue;
    }
    if (!is_weight_file_for(file, *earlier)) continue;
    if (level >= corrected_level) {
      model = std::move(*earlier);
      break;
    }
    if (Model corrected = import_at(corrected_level); architecture_of(corrected) != architecture_of(model))
      model = std::move(corrected);
    return migrate_weight_file(file, *earlier, model);
  }
  apply_weight_file(file, model);
}

}  // namespace

Model load_model(const Request& request, bool keeps_header_paths) {
  const ModelFile file(request.model);
  ImportOptions options = request.import;
  options.samples = request.input_files;
  options.samples_have_steps = request.reading.sequence;
  options.copied = [&] { file.release(); };
  if (request.streamed_samples > 0) {
    if (request.reading.sound.hop)
      throw UsageError("--hop and --stream would both make the frames overlap; give one");
    options.samples.clear();
  }
  const auto import_at = [&](int level) {
    Model model = import_file(file.bytes(), request.model, options, level);
    if (request.streamed_samples > 0) model = with_streamed_input(std::move(model), request.streamed_samples);
    if (request.second_model.empty()) return model;
    model.other_files.push_back(request.second_model);
    ImportOptions plain;
    plain.custom_operators = options.custom_operators;
    return chained(std::move(model),
                   import_file(ModelFile(request.second_model).bytes(), request.second_model, plain, level),
                   request.period);
  };
  Model model = import_at(options.level);
  if (!request.weights.empty()) {
    const std::string weights = read_file_of(Content::weights, request.weights);
    about(request.weights.string(), [&] { take_weights(weights, model, import_at); });
    model.other_files.push_back(request.weights);
  }
  if (!request.tuned.empty()) {
    const std::string file = read_file(request.tuned);
    model.tuned =
        about(request.tuned.string(), [&] { return parse_tuning_file(file, architecture_of(model)); });
    model.other_files.push_back(request.tuned);
    apply_tuning(model);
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

Model load_specialized_model(const Request& request) {
  Model model = load_model(request);
  specialize(model, request.print_layers || request.save_layers ? IdleChannels::kept : IdleChannels::removed);
  return model;
}

Placement within_ram_limit(const Request& request, const Model& model, const Placement& placement) {
  if (!request.ram_limit) return placement;
  return fitted_to_ram(model, placement, {machine_of(target_named(request.target))}, *request.ram_limit);
}

}  // namespace ingot::tool
