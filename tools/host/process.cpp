#include "host/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "error.hpp"
#include "format.hpp"
#include "io/descriptor.hpp"
#include "io/files.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc's headers have it

namespace ingot::tool {
namespace {

// A file with no name. Unlike a pipe, it never makes either side wait.
int anonymous_file() {
  std::string path = (fs::temp_directory_path() / "ingot-XXXXXX").string();
  const int number = mkostemp(path.data(), O_CLOEXEC);
  if (number < 0) throw Error(cat("cannot create a temporary file like ", path, ": ", system_reason()));
  unlink(path.c_str());
  return number;
}

std::string read_back(const Descriptor& file) {
  lseek(file.number(), 0, SEEK_SET);
  return file.read_all().value_or("");
}

std::string wait_for(pid_t child, const std::function<void()>& tick) {
  int status = 0;
  for (pid_t ended = 0; ended != child;) {
    ended = waitpid(child, &status, tick ? WNOHANG : 0);
    if (ended < 0 && errno != EINTR) return "could not be waited for: " + system_reason();
    if (ended == 0) {
      tick();
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }
  if (WIFSIGNALED(status))
    return cat("was ended by signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ")");
  return WEXITSTATUS(status) == 0 ? "" : cat("exited with status ", WEXITSTATUS(status));
}

}  // namespace

Finished run_process(std::vector<std::string> command, std::string_view input,
                     const std::function<void()>& tick) {
  const Descriptor streams[] = {Descriptor(anonymous_file()), Descriptor(anonymous_file()),
                                Descriptor(anonymous_file())};
  if (!streams[0].write_all(input)) throw Error("cannot write a temporary file: " + system_reason());
  lseek(streams[0].number(), 0, SEEK_SET);

  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams[i].number(), i);
  pid_t child = 0;
  const int refusal = posix_spawnp(&child, command.front().c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (refusal != 0)
    throw Error(cat("cannot run ", command.front(), ": ", std::generic_category().message(refusal)));

  std::string failure = wait_for(child, tick);
  return {std::move(failure), read_back(streams[1]), read_back(streams[2])};
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace ingot::tool
