#include "commands/commands.hpp"
#include "emit/header.hpp"
#include "error.hpp"
#include "format.hpp"

namespace ingot::tool {

std::string Request::chosen_name(const char* flag, const std::string& otherwise) const {
  std::string name = namespace_name(name_space.empty() ? otherwise : name_space);
  if (!name_space.empty() && name != name_space)
    throw UsageError(
        cat(flag, ": '", printable(name_space), "' cannot name a namespace; '", name, "' could"));
  return name;
}

void compile_command(const Request& request) {
  const std::string name_space = request.chosen_name("--namespace", request.product.stem().string());
  const Model model = load_model(request, true);
  check_writable(request.product, request.sources(model.other_files));
  std::vector<FileContent> files;  // a braced list would copy the text
  files.push_back({request.product, emit_header(model, name_space, request.model.filename().string())});
  write_files(files);
}

}  // namespace ingot::tool
