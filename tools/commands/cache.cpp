#include "compiler/cache.hpp"

#include "commands/commands.hpp"
#include "messages.hpp"

namespace ingot::tool {

void cache_command(const Request& request) {
  const std::uintmax_t limit = cache_limit();
  const fs::path folder = cache_folder();
  const CacheUse use = trim_cache(folder, request.clear ? std::optional<std::uintmax_t>(0) : std::nullopt);
  std::cout << folder.string() << ": " << counted(use.programs, "program") << ", "
            << grouped(static_cast<std::int64_t>(use.bytes)) << " bytes; the limit is " << (limit >> 20)
            << " MiB\n";
  if (request.clear && use.programs > 0) warn("what is left is in use, or cannot be removed");
}

}  // namespace ingot::tool
