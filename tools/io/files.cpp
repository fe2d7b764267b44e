#include "io/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <system_error>

#include "error.hpp"
#include "format.hpp"
#include "io/descriptor.hpp"
#include "io/signals.hpp"
#include "limits.hpp"

namespace ingot::tool {
namespace {

[[noreturn]] void fail_to_write(const fs::path& path, const std::string& reason) {
  throw Error(cat(path.string(), ": cannot write it: ", reason));
}

// The descriptor that the shell opened on this file for us to write to, as for `-w /dev/stdout >> log`, or
// -1.
int inherited_descriptor(const fs::path& path) {
  std::error_code ignored;
  struct stat named{};
  if (stat(path.c_str(), &named) != 0) return -1;
  for (const auto& entry : fs::directory_iterator("/proc/self/fd", ignored)) {
    const int number = std::stoi(entry.path().filename());
    if (struct stat opened{}; fstat(number, &opened) == 0 && opened.st_dev == named.st_dev &&
                              opened.st_ino == named.st_ino && fcntl(number, F_GETFD) == 0 &&
                              (fcntl(number, F_GETFL) & O_ACCMODE) != O_RDONLY)
      return number;
  }
  return -1;
}

void write_to_stream(const FileContent& file) {
  const int inherited = inherited_descriptor(file.path);
  const Descriptor stream(inherited >= 0 ? fcntl(inherited, F_DUPFD_CLOEXEC, 0)
                                         : open(file.path.c_str(), O_WRONLY | O_CLOEXEC));
  // A reader that has left is no reason to drop the other files.
  if (!stream.write_all(file.bytes) && errno != EPIPE) fail_to_write(file.path, system_reason());
}

// Files beside their targets, and the folders made for them. All are removed unless they were committed.
class Drafts {
 public:
  Drafts() = default;
  Drafts(const Drafts&) = delete;
  Drafts& operator=(const Drafts&) = delete;
  ~Drafts() {
    for (const auto& [draft, target] : renames_) unlink(draft.c_str());
    for (; !folders_.empty(); folders_.pop_back()) rmdir(folders_.back().c_str());
  }

  void make_folders(const fs::path& folder) {
    fs::path part;
    for (const fs::path& name : folder) {
      part /= name;
      if (mkdir(part.c_str(), 0777) == 0)
        folders_.push_back(part);
      else if (errno != EEXIST)
        fail_to_write(part, system_reason());
    }
  }

  void add(const FileContent& content, fs::perms permissions) {
    const fs::path target = fs::weakly_canonical(fs::absolute(content.path));
    if (std::error_code ignored; fs::is_directory(target, ignored))
      fail_to_write(content.path, "it is a folder");
    const fs::path draft = target.parent_path() / cat(".ingot-", getpid(), "-", renames_.size(), ".part");
    unlink(draft.c_str());
    renames_.emplace_back(draft, target);
    const Descriptor file(
        open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, static_cast<mode_t>(permissions)));
    // A private file stays private, and a new program executable.
    if (struct stat old{}; stat(target.c_str(), &old) == 0)
      fchmod(file.number(), (old.st_mode & 0777) | (static_cast<mode_t>(permissions) & S_IXUSR));
    if (!file.write_all(content.bytes) || fsync(file.number()) != 0)
      fail_to_write(content.path, system_reason());
    if (signals_.any_came()) fail_to_write(content.path, "interrupted");
  }

  void commit() {
    for (const auto& [draft, target] : renames_) {
      if (rename(draft.c_str(), target.c_str()) != 0) fail_to_write(target, system_reason());
    }
    renames_.clear();
    folders_.clear();
  }

 private:
  HeldSignals signals_{{SIGINT, SIGTERM, SIGHUP, SIGQUIT}};
  std::vector<std::pair<fs::path, fs::path>> renames_;
  std::vector<fs::path> folders_;
};

}  // namespace

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

std::string system_reason() { return std::generic_category().message(errno); }

bool is_special(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(fs::status(path, ignored)) || inherited_descriptor(path) >= 0;
}

std::string read_file(const fs::path& path, const std::function<void(std::string_view)>& look) {
  const auto require = [&](bool succeeded) {
    if (!succeeded) throw Error(cat(path.string(), ": cannot read it: ", system_reason()));
  };
  const auto check_size = [&](std::size_t size) {
    if (size > limits::file_bytes) throw Error(cat(path.string(), ": it is larger than the limit of 2 GiB"));
  };
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  require(file.is_open() && fstat(file.number(), &status) == 0);
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
    throw Error(cat(path.string(), ": it is a device, not a file"));
  std::string bytes;
  require(file.read_into(bytes, 1 << 16));
  check_size(static_cast<std::size_t>(status.st_size));
  if (look) look(bytes);
  bytes.reserve(static_cast<std::size_t>(status.st_size));
  require(file.read_into(bytes, limits::file_bytes + 1));
  check_size(bytes.size());
  return bytes;
}

void check_writable(const fs::path& path, const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  if (fs::is_other(fs::status(path, ignored))) return;
  if (fs::is_directory(path, ignored)) fail_to_write(path, "it is a folder");
  for (const fs::path& input : inputs) {
    if (fs::equivalent(path, input, ignored)) fail_to_write(path, "it is also an input");
  }
  if (is_special(path)) return;
  if (access((fs::absolute(path).parent_path() / ".").c_str(), W_OK) != 0 ||
      (fs::exists(path, ignored) && access(path.c_str(), W_OK) != 0))
    fail_to_write(path, system_reason());
}

void write_files(const std::vector<FileContent>& files, fs::perms permissions) {
  // These come first, because a pipe may wait for ever.
  for (const FileContent& file : files) {
    if (is_special(file.path)) write_to_stream(file);
  }
  Drafts drafts;
  for (const FileContent& file : files) {
    if (!is_special(file.path)) drafts.add(file, permissions);
  }
  drafts.commit();
}

void write_tree(const std::vector<FileContent>& files) {
  Drafts drafts;
  for (const FileContent& file : files) {
    drafts.make_folders(file.path.parent_path());
    drafts.add(file, fs::perms{0666});
  }
  drafts.commit();
}

}  // namespace ingot::tool
