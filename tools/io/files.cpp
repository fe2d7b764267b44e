#include "io/files.hpp"

#include <fcntl.h>

#include <system_error>

#include "error.hpp"
#include "format.hpp"
#include "io/descriptor.hpp"

namespace ingot::tool {
namespace {

// Files beside their targets, which are removed unless they were renamed.
struct Drafts {
  std::vector<std::pair<fs::path, fs::path>> renames;

  Drafts() = default;
  Drafts(const Drafts&) = delete;
  Drafts& operator=(const Drafts&) = delete;
  ~Drafts() {
    for (const auto& [draft, target] : renames) unlink(draft.c_str());
  }
};

[[noreturn]] void fail_to_write(const fs::path& path, const std::string& reason) {
  throw Error(cat(path.string(), ": cannot write it: ", reason));
}

}  // namespace

std::string system_reason() { return std::generic_category().message(errno); }

bool is_special(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(fs::status(path, ignored));
}

std::string read_file(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::error_code ignored;
  if (file.is_open() && fs::is_character_file(path, ignored))
    throw Error(cat(path.string(), ": it is a device, not a file"));
  std::optional<std::string> bytes = file.read_all();
  if (!bytes) throw Error(cat(path.string(), ": cannot read it: ", system_reason()));
  return std::move(*bytes);
}

void check_writable(const fs::path& path, const std::vector<fs::path>& inputs) {
  if (is_special(path)) return;
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fail_to_write(path, "it is a folder");
  for (const fs::path& input : inputs) {
    if (fs::equivalent(path, input, ignored)) fail_to_write(path, "it is also an input");
  }
  if (access((fs::absolute(path).parent_path() / ".").c_str(), W_OK) != 0)
    fail_to_write(path, system_reason());
}

void write_files(const std::vector<FileContent>& files, fs::perms permissions) {
  Drafts drafts;
  for (const auto& [path, bytes] : files) {
    if (is_special(path)) {
      if (!Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC)).write_all(bytes))
        fail_to_write(path, system_reason());
      continue;
    }
    const fs::path target = fs::weakly_canonical(fs::absolute(path));
    const fs::path draft =
        target.parent_path() / cat(".ingot-", getpid(), "-", drafts.renames.size(), ".part");
    unlink(draft.c_str());
    drafts.renames.emplace_back(draft, target);
    const Descriptor file(
        open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, static_cast<mode_t>(permissions)));
    if (!file.write_all(bytes) || fsync(file.number()) != 0) fail_to_write(path, system_reason());
  }
  for (const auto& [draft, target] : drafts.renames) {
    if (rename(draft.c_str(), target.c_str()) != 0) fail_to_write(target, system_reason());
  }
}

}  // namespace ingot::tool
