#include "session/layer_outputs.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "messages.hpp"
#include "session/printing.hpp"

namespace ingot::tool {
namespace {

// Its name is fixed, so someone else may have made it, and put links in it.
fs::path own_temporary_folder(const char* name) {
  fs::path folder = fs::temp_directory_path() / name;
  struct stat status{};
  if ((mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) || lstat(folder.c_str(), &status) != 0)
    throw Error(cat("-F: cannot make ", folder.string(), ": ", system_reason()));
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
    throw Error(cat("-F: ", folder.string(), " is not a folder of yours; TMPDIR chooses another place"));
  return folder;
}

}  // namespace

LayerOutputs::LayerOutputs(const RunOptions& options)
    : prints_(options.print_layers),
      folder_(options.save_layers ? own_temporary_folder("ArmNNIntermediateLayerOutputs") : "") {}

void LayerOutputs::add(const Description& description, const Outcome& outcome, std::ostream& stream) {
  if (!prints_ && folder_.empty()) return;
  for (std::size_t step = 0; const StepResult& result : description.results) {
    for (std::size_t slot = 0; slot < result.tensors.size(); ++slot) {
      const std::string line =
          layer_output_line(description.network.steps()[step], slot, result.tensors[slot].shape,
                            outcome.step_outputs[step][slot]);
      if (prints_) stream << line;
      if (!folder_.empty()) lines_[result.node] += line;
    }
    ++step;
  }
}

void LayerOutputs::finish(std::vector<FileContent>& files) {
  if (folder_.empty()) return;
  for (auto& [node, lines] : lines_) files.push_back({folder_ / (node + ".txt"), std::move(lines)});
  note("the layers' outputs go to ", folder_.string());
}

}  // namespace ingot::tool
