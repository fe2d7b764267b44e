#include <iostream>
#include <set>

#include "commands/commands.hpp"
#include "error.hpp"
#include "format.hpp"
#include "host/compiled_model.hpp"

namespace ingot::tool {
namespace {

// Before the build, so that a slip does not cost a compilation.
void check_outputs(const Request& request, const Model& model) {
  check_tensor_paths(request.outputs, model.outputs.size(), "-w", "output");
  std::vector<fs::path> read = request.inputs;
  read.push_back(request.model);
  std::set<fs::path> targets;
  for (const fs::path& path : request.outputs) {
    check_writable(path, read);
    if (!targets.insert(fs::weakly_canonical(fs::absolute(path))).second)
      throw Error(cat(path.string(), ": -w names it twice"));
  }
}

}  // namespace

void run_command(const Request& request) {
  const Model model = load_model(request.model);
  if (!request.outputs.empty()) check_outputs(request, model);
  const Samples inputs =
      request.inputs.empty() ? zero_inputs(model) : read_inputs(model, request.inputs, request.sequence);
  const Samples outputs =
      CompiledModel(model, request.model, request.backends, target_named(request.target)).run(inputs);
  if (request.inputs.empty() && !model.inputs.empty())
    std::cerr << "ingot: the inputs are zeros; -d names input files\n";
  if (request.outputs.empty())
    print_outputs(model, outputs, std::cout);
  else
    write_outputs(model, outputs, request.outputs, request.sequence);
}

}  // namespace ingot::tool
