// Reading and writing whole files. Failures throw an Error that names the file.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace ingot::tool {

namespace fs = std::filesystem;

// In lower case, with its dot.
std::string extension_of(const fs::path& path);

// What the last failed system call has to say.
std::string system_reason();

// A device, a pipe, or a file that the shell opened for this program. It is written to as it is: a rename
// would replace it.
bool is_special(const fs::path& path);

// `look` sees the first bytes before the rest is read, and may throw.
std::string read_file(const fs::path& path, const std::function<void(std::string_view)>& look = {});

// Fails early for a path that `write_files` could not write, or that is one of `inputs`.
void check_writable(const fs::path& path, const std::vector<fs::path>& inputs);

struct FileContent {
  fs::path path;
  std::string bytes;
};

// No file changes until all of them have been written in full. A signal to end the program waits for that,
// or for the drafts to be removed.
void write_files(const std::vector<FileContent>& files, fs::perms permissions = fs::perms{0666});

// The same, and it makes the folders that are missing.
void write_tree(const std::vector<FileContent>& files);

}  // namespace ingot::tool
