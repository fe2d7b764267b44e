#include "host/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "error.hpp"
#include "format.hpp"
#include "host/digest.hpp"
#include "host/process.hpp"
#include "io/descriptor.hpp"

namespace ingot::tool {
namespace {

// An entry is a folder with the program, its checksum and a lock file.
bool is_complete(const fs::path& entry) {
  try {
    return access((entry / "program").c_str(), X_OK) == 0 &&
           Digest().add(read_file(entry / "program")).hex() == read_file(entry / "checksum");
  } catch (const Error&) {
    return false;
  }
}

// With the lock held, anything else in an entry is left over from a build.
void remove_leftovers(const fs::path& entry) {
  std::error_code ignored;
  for (const auto& item : fs::directory_iterator(entry, ignored)) {
    const fs::path name = item.path().filename();
    if (name != "program" && name != "checksum" && name != "lock") fs::remove_all(item.path(), ignored);
  }
}

[[noreturn]] void fail(const fs::path& cache, const std::string& reason) {
  throw Error(
      cat("cannot use the cache folder ", cache.string(), ": ", reason, "; INGOT_CACHE chooses another"));
}

}  // namespace

fs::path cache_folder() {
  if (const std::string chosen = environment("INGOT_CACHE"); !chosen.empty()) return fs::absolute(chosen);
  if (const fs::path shared = environment("XDG_CACHE_HOME"); shared.is_absolute()) return shared / "ingot";
  if (const fs::path home = environment("HOME"); home.is_absolute()) return home / ".cache/ingot";
  throw Error("there is no cache folder: set INGOT_CACHE or HOME");
}

fs::path cached_program(const fs::path& cache, const std::string& key,
                        const std::function<fs::path(const fs::path&)>& build,
                        const std::function<void()>& waiting) {
  const fs::path entry = cache / key;
  if (is_complete(entry)) return entry / "program";

  std::error_code failure;
  fs::create_directories(cache, failure);
  if (failure) fail(cache, failure.message());
  if (mkdir(entry.c_str(), 0700) != 0 && errno != EEXIST) fail(cache, system_reason());

  // The system releases the lock when its holder ends, however it ends.
  const Descriptor lock(open((entry / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock.is_open()) fail(cache, system_reason());
  while (flock(lock.number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK && errno != EINTR) fail(cache, system_reason());
    waiting();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  if (is_complete(entry)) return entry / "program";

  // A fresh name, because the compiler of an interrupted build may still be writing to the old folder.
  remove_leftovers(entry);
  std::string folder = (entry / "build-XXXXXX").string();
  if (mkdtemp(folder.data()) == nullptr) fail(cache, system_reason());
  try {
    const std::string program = read_file(build(folder));
    write_files({{entry / "program", program}, {entry / "checksum", Digest().add(program).hex()}},
                fs::perms::owner_all);
  } catch (...) {
    remove_leftovers(entry);
    throw;
  }
  remove_leftovers(entry);
  return entry / "program";
}

}  // namespace ingot::tool
