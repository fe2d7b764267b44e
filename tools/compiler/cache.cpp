#include "compiler/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <fstream>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>

#include "compiler/digest.hpp"
#include "compiler/process.hpp"
#include "error.hpp"
#include "format.hpp"
#include "io/descriptor.hpp"

namespace ingot::tool {
namespace {

// A precompiled header is too large to be read at once.
std::string checksum_of(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Digest digest;
  for (std::string block; file.read_into(block, 1 << 20) && !block.empty(); block.clear()) digest.add(block);
  return digest.hex();
}

// An entry is a folder with the program, its checksum and a lock file. Objects and precompiled headers
// count as programs.
bool is_complete(const fs::path& entry) {
  std::string stored;
  std::ifstream(entry / "checksum") >> stored;
  return access((entry / "program").c_str(), X_OK) == 0 && checksum_of(entry / "program") == stored;
}

// With the lock held, anything else in an entry is left over from a build.
void remove_leftovers(const fs::path& entry) {
  std::error_code ignored;
  for (const auto& item : fs::directory_iterator(entry, ignored)) {
    const fs::path name = item.path().filename();
    if (name != "program" && name != "checksum" && name != "lock" && name != kept_source)
      fs::remove_all(item.path(), ignored);
  }
}

[[noreturn]] void fail(const fs::path& cache, const std::string& reason) {
  throw Error(
      cat("cannot use the cache folder ", cache.string(), ": ", reason, "; INGOT_CACHE chooses another"));
}

fs::path chosen_folder() {
  if (const std::string chosen = environment("INGOT_CACHE"); !chosen.empty()) return fs::absolute(chosen);
  if (const fs::path shared = environment("XDG_CACHE_HOME"); shared.is_absolute()) return shared / "ingot";
  if (const fs::path home = environment("HOME"); home.is_absolute()) return home / ".cache/ingot";
  throw Error("there is no cache folder: set INGOT_CACHE or HOME");
}

// Its programs are run, so nobody else may be able to put one there.
void make_private(const fs::path& cache, const fs::path& folder, bool may_be_roots) {
  struct stat status{};
  if ((mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) || stat(folder.c_str(), &status) != 0)
    fail(cache, system_reason());
  if (!S_ISDIR(status.st_mode)) fail(cache, "it is not a folder");
  if (status.st_uid != geteuid() && (status.st_uid != 0 || !may_be_roots))
    fail(cache, cat(folder.string(), " belongs to another user"));
  if ((status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
    fail(cache, cat("other users may write to ", folder.string()));
}

// Until this process ends, a shared lock keeps others from removing the entry.
void keep_in_use(const fs::path& cache, const fs::path& entry) {
  static std::mutex mutex;
  static std::list<Descriptor> locks;
  const std::scoped_lock guard(mutex);
  // Another process may remove it between any two of these calls.
  for (int attempt = 0; attempt < 100; ++attempt) {
    make_private(cache, entry, false);
    const Descriptor& lock = locks.emplace_back(open(entry.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!lock.is_open() && errno == ENOENT) continue;
    if (!lock.is_open()) fail(cache, system_reason());
    flock(lock.number(), LOCK_SH);
    struct stat locked{};
    struct stat named{};
    if (fstat(lock.number(), &locked) != 0) fail(cache, system_reason());
    if (stat(entry.c_str(), &named) != 0 || named.st_ino != locked.st_ino) continue;
    futimens(lock.number(), nullptr);
    return;
  }
  fail(cache, "another process keeps removing its entries");
}

struct Item {
  fs::path path;
  fs::file_time_type used;
  std::uintmax_t bytes = 0;
};

// Only what ingot put there, the longest unused first.
std::vector<Item> items_of(const fs::path& cache) {
  std::vector<Item> items;
  std::error_code ignored;
  const auto size_of_file = [&](const fs::directory_entry& file) {
    const std::uintmax_t bytes = file.file_size(ignored);
    return ignored ? 0 : bytes;
  };
  for (const auto& entry : fs::directory_iterator(cache, ignored)) {
    const std::string name = entry.path().filename();
    if (name.size() != Digest().hex().size() ||
        name.find_first_not_of("0123456789abcdef") != std::string::npos ||
        !fs::exists(entry.path() / "lock", ignored))
      continue;
    Item& item = items.emplace_back(Item{entry.path(), entry.last_write_time(ignored)});
    for (fs::recursive_directory_iterator file(entry, ignored); file != end(file); file.increment(ignored))
      item.bytes += size_of_file(*file);
  }
  for (const auto& file : fs::directory_iterator(cache / "opencl", ignored)) {
    if (file.path().extension() == ".clbin")
      items.push_back({file.path(), file.last_write_time(ignored), size_of_file(file)});
  }
  std::ranges::sort(items, {}, &Item::used);
  return items;
}

}  // namespace

fs::path cache_folder() {
  const fs::path chosen = chosen_folder();
  fs::path cache = chosen.has_filename() ? chosen : chosen.parent_path();
  std::error_code failure;
  if (!fs::exists(cache, failure)) fs::create_directories(cache.parent_path(), failure);
  if (failure) fail(cache, failure.message());
  make_private(cache, cache, true);
  return cache;
}

std::uintmax_t cache_limit() {
  const std::string text = environment("INGOT_CACHE_MIB");
  std::uint32_t mebibytes = 2048;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), mebibytes);
  if (!text.empty() && (failure != std::errc{} || end != text.data() + text.size()))
    throw Error(cat("INGOT_CACHE_MIB must be a whole number of MiB, not '", printable(text), "'"));
  return std::uintmax_t{mebibytes} << 20;
}

CacheUse trim_cache(const fs::path& cache, std::optional<std::uintmax_t> limit) {
  const std::vector<Item> items = items_of(cache);
  CacheUse use{items.size()};
  for (const Item& item : items) use.bytes += item.bytes;
  for (const Item& item : items) {
    if (!limit || (use.bytes <= *limit && *limit > 0)) break;
    const Descriptor lock(open(item.path.c_str(), O_RDONLY | O_CLOEXEC));
    std::error_code failure;
    if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0) continue;
    fs::remove_all(item.path, failure);
    if (!failure) use = {use.programs - 1, use.bytes - item.bytes};
  }
  return use;
}

fs::path cached_program(const fs::path& cache, const std::string& key,
                        const std::function<fs::path(const fs::path&)>& build,
                        const std::function<void()>& waiting) {
  const std::uintmax_t limit = cache_limit();
  const fs::path entry = cache / key;
  keep_in_use(cache, entry);
  if (is_complete(entry)) return entry / "program";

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
    const fs::path built = build(folder);
    std::ofstream(entry / "checksum") << checksum_of(built);
    fs::permissions(built, fs::perms::owner_all);
    fs::rename(built, entry / "program");
    if (!is_complete(entry)) fail(cache, "it cannot be written to");
  } catch (...) {
    remove_leftovers(entry);
    throw;
  }
  remove_leftovers(entry);
  trim_cache(cache, limit);
  return entry / "program";
}

}  // namespace ingot::tool
