#include "commands/commands.hpp"
#include "emit/header.hpp"
#include "error.hpp"
#include "format.hpp"

namespace ingot::tool {

void compile_command(const Request& request) {
  const std::string name_space =
      namespace_name(request.name_space.empty() ? request.product.stem().string() : request.name_space);
  if (!request.name_space.empty() && name_space != request.name_space) {
    throw UsageError(cat("--namespace: '", printable(request.name_space), "' cannot name a namespace; '",
                         name_space, "' could"));
  }
  check_writable(request.product, {request.model});
  write_files({{request.product,
                emit_header(load_model(request, true), name_space, request.model.filename().string())}});
}

}  // namespace ingot::tool
