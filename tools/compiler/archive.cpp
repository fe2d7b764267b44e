#include "compiler/archive.hpp"

#include "compiler/build.hpp"
#include "compiler/cache.hpp"
#include "compiler/digest.hpp"
#include "compiler/progress.hpp"
#include "format.hpp"

namespace ingot::tool {

std::string build_archive(const Toolchain& toolchain, std::vector<FileContent> files,
                          const std::string& prefix) {
  Digest key = Digest().add(toolchain.fingerprint()).add(toolchain.users_code()).add(prefix);
  for (const FileContent& file : files) key.add(file.path.string()).add(file.bytes);
  Progress progress;
  const auto build = [&](const fs::path& folder) {
    for (FileContent& file : files) file.path = folder / file.path;
    write_tree(files);
    Toolchain::Words archiving = {toolchain.utility("ar"), "rcsD", folder / "program"};
    for (const FileContent& file : files) {
      if (file.path.extension() != ".cpp") continue;
      progress.show(cat("compiling ", file.path.filename().string(), " with ", toolchain.name()));
      const fs::path object = fs::path(file.path).replace_extension(".o");
      run_tool(toolchain, toolchain.compiling(file.path, folder / "grouped.o"));
      // A program's own copy of an inline function, built with other flags, must not replace the library's.
      run_tool(toolchain, toolchain.ungrouping(folder / "grouped.o", object));
      run_tool(toolchain, {toolchain.utility("objcopy"), "--wildcard",
                           cat("--keep-global-symbol=", prefix, "*"), object});
      archiving.push_back(object);
    }
    run_tool(toolchain, archiving);
    return folder / "program";
  };
  return read_file(cached_program(cache_folder(), key.hex(), build, [] {}));
}

}  // namespace ingot::tool
