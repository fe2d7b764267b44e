#include "host/compiled_model.hpp"

#include <nlohmann/json.hpp>

#include "configuration.hpp"
#include "emit/header.hpp"
#include "error.hpp"
#include "format.hpp"
#include "host/cache.hpp"
#include "host/digest.hpp"
#include "host/process.hpp"
#include "host/progress.hpp"
#include "host/toolchain.hpp"

namespace ingot::tool {
namespace {

std::string main_source(const std::vector<std::string>& backends) {
  return cat("#include \"runner.hpp\"\n#include \"model.hpp\"\n\nint main(int argc, char** argv) {\n",
             "  return ingot::runner::serve<model::Model, ingot::Backends<ingot::",
             join(backends, ", ingot::"), ">>(argc, argv);\n}\n");
}

// The compiler's first few errors: what follows them rarely helps.
std::string explain(const Finished& compiler) {
  if (compiler.errors.find("xsimd/xsimd.hpp") != std::string::npos &&
      compiler.errors.find("xsimd::") == std::string::npos) {
    return "\nxsimd's headers are missing: install the package libxsimd-dev";
  }
  const bool has_errors = compiler.errors.find("error") != std::string::npos;
  std::istringstream lines(compiler.errors);
  std::string shown;
  int count = 0;
  for (std::string line; count < 5 && std::getline(lines, line);) {
    if (has_errors && line.find("error") == std::string::npos) continue;
    shown += "\n  " + line.substr(0, 300);
    ++count;
  }
  return shown + "\ningot needs g++ 12, clang 19 or later; CXX chooses the compiler";
}

}  // namespace

CompiledModel::CompiledModel(const Model& model, const fs::path& path,
                             const std::vector<std::string>& backends)
    : path_(path) {
  for (const Port& port : model.outputs) output_bytes_ += model.tensor(port.tensor).info.bytes();
  const Toolchain toolchain = Toolchain::find();
  std::vector<FileContent> sources = {{"main.cpp", main_source(backends)},
                                      {"runner.hpp", configuration::runner_source}};
  sources.push_back({"model.hpp", emit_header(model, "model", "a model")});
  Digest key;
  key.add(toolchain.fingerprint());
  for (const FileContent& source : sources) key.add(source.bytes);

  Progress progress;
  const std::string name = printable(path.filename().string());
  const auto build = [&](const fs::path& folder) {
    const auto tick = [&] { progress.show(cat("compiling ", name, " with ", toolchain.name())); };
    tick();
    for (FileContent& source : sources) source.path = folder / source.path;
    write_files(sources);
    const Finished compiler =
        run_process(toolchain.command(folder / "main.cpp", folder / "program"), {}, tick);
    if (!compiler.failure.empty())
      throw Error(cat(path.string(), ": ", toolchain.name(), " ", compiler.failure, explain(compiler)));
    return folder / "program";
  };
  program_ = cached_program(cache_folder(), key.hex(), build,
                            [&] { progress.show("waiting for another ingot that is compiling " + name); });
}

std::string CompiledModel::ask(std::vector<std::string> request, std::string_view input) const {
  request.insert(request.begin(), program_.string());
  Finished program = run_process(std::move(request), input);
  if (program.failure.empty()) return std::move(program.output);
  while (program.errors.ends_with('\n')) program.errors.pop_back();
  throw Error(cat(path_.string(), ": ",
                  program.errors.empty() ? "the compiled model " + program.failure : program.errors));
}

Samples CompiledModel::run(const Samples& inputs) const {
  Samples outputs{inputs.steps, ask({"run", std::to_string(inputs.steps)}, inputs.bytes)};
  if (outputs.bytes.size() != output_bytes_ * inputs.steps)
    throw Error(cat(path_.string(), ": the compiled model's output is incomplete"));
  return outputs;
}

nlohmann::ordered_json CompiledModel::describe() const {
  return nlohmann::ordered_json::parse(ask({"describe", "0"}));
}

nlohmann::ordered_json CompiledModel::time(const Samples& inputs, double seconds, bool each_step) const {
  const auto microseconds = static_cast<long long>(seconds * 1e6);
  return nlohmann::ordered_json::parse(
      ask({each_step ? "profile" : "time", std::to_string(microseconds)}, inputs.bytes));
}

}  // namespace ingot::tool
