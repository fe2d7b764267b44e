#include "compiler/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <utility>

#include "error.hpp"
#include "format.hpp"
#include "io/descriptor.hpp"
#include "io/files.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc's headers have it

namespace ingot::tool {
namespace {

std::string read_back(const Descriptor& file) {
  lseek(file.number(), 0, SEEK_SET);
  std::string bytes;
  return file.read_into(bytes) ? bytes : "";
}

// Tells when a file has not grown for some time.
class Silence {
 public:
  explicit Silence(const Descriptor& file) : file_(file.number()) {}

  bool longer_than(double seconds) {
    struct stat status{};
    const auto now = std::chrono::steady_clock::now();
    if (fstat(file_, &status) == 0 && std::exchange(size_, status.st_size) != status.st_size) since_ = now;
    return std::chrono::duration<double>(now - since_).count() > seconds;
  }

 private:
  int file_;
  off_t size_ = 0;
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
};

// A process that leads a group for a child and all that it starts. It ends them when the pipe closes, and so
// also when this program dies, by whatever signal.
class Warden {
 public:
  Warden() {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw Error("cannot start a process: " + system_reason());
    const Descriptor watched(ends[0]);
    lifeline_.emplace(ends[1]);
    id_ = fork();
    if (id_ < 0) throw Error("cannot start a process: " + system_reason());
    if (id_ == 0) watch(ends[0]);
    setpgid(id_, id_);
  }
  Warden(const Warden&) = delete;
  Warden& operator=(const Warden&) = delete;
  ~Warden() {
    lifeline_.reset();
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  [[nodiscard]] pid_t group() const { return id_; }

 private:
  // SIGTERM, so that a compiler removes its temporary files.
  [[noreturn]] static void watch(int pipe) {
    setpgid(0, 0);
    dup2(pipe, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    for (char byte = 0; read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR;) {
    }
    kill(-getpid(), SIGTERM);
    _exit(0);
  }

  std::optional<Descriptor> lifeline_;
  pid_t id_ = 0;
};

std::string wait_for(pid_t child, const std::function<void()>& tick) {
  int status = 0;
  for (pid_t ended = 0; ended != child;) {
    ended = waitpid(child, &status, tick ? WNOHANG : 0);
    if (ended < 0 && errno != EINTR) return "could not be waited for: " + system_reason();
    if (ended == 0) {
      tick();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
  if (WIFSIGNALED(status))
    return cat("was ended by signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ")");
  return WEXITSTATUS(status) == 0 ? "" : cat("exited with status ", WEXITSTATUS(status));
}

}  // namespace

int anonymous_file() {
  std::string path = (fs::temp_directory_path() / "ingot-XXXXXX").string();
  const int number = mkostemp(path.data(), O_CLOEXEC);
  if (number < 0) throw Error(cat("cannot create a temporary file like ", path, ": ", system_reason()));
  unlink(path.c_str());
  return number;
}

Finished run_process(std::vector<std::string> command, std::string_view input,
                     const std::function<void()>& tick, double patience, const Descriptor* third) {
  const Descriptor streams[] = {Descriptor(anonymous_file()), Descriptor(anonymous_file()),
                                Descriptor(anonymous_file())};
  if (!streams[0].write_all(input)) throw Error("cannot write a temporary file: " + system_reason());
  lseek(streams[0].number(), 0, SEEK_SET);

  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  const Warden warden;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams[i].number(), i);
  if (third != nullptr) posix_spawn_file_actions_adddup2(&actions, third->number(), 3);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGTERM);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setpgroup(&attributes, warden.group());
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int refusal =
      posix_spawnp(&child, command.front().c_str(), &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (refusal != 0)
    throw Error(cat("cannot run ", command.front(), ": ", std::generic_category().message(refusal)));

  Silence silence(streams[1]);
  bool killed = false;
  const std::function<void()> watch = [&] {
    if (tick) tick();
    if (!killed && silence.longer_than(patience)) killed = kill(child, SIGKILL) == 0;
  };
  std::string failure = wait_for(child, patience > 0 ? watch : tick);
  return {std::move(failure), read_back(streams[1]), read_back(streams[2]), killed};
}

std::optional<fs::path> find_program(const std::string& name) {
  std::error_code ignored;
  if (name.find('/') != std::string::npos)
    return fs::is_regular_file(name, ignored) ? std::optional(name) : std::nullopt;
  std::istringstream folders(environment("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (fs::is_regular_file(fs::path(folder) / name, ignored)) return fs::path(folder) / name;
  }
  return std::nullopt;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace ingot::tool
